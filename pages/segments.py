"""The Segments page."""

from pages.ui import layout

layout.header("segments")
