"""The Send page."""

from pages.ui import layout

layout.header("send")
