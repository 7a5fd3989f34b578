"""The Results page."""

from pages.ui import layout

layout.header("results")
