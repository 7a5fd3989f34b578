"""The Policy page."""

from pages.ui import layout

layout.header("policy")
