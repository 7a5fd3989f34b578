"""The Train page."""

from pages.ui import layout

layout.header("train")
