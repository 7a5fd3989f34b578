"""The Compare page."""

from pages.ui import layout

layout.header("compare")
