"""The Data page."""

from pages.ui import layout

layout.header("data")
