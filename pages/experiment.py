"""The Experiment page."""

from pages.ui import layout

layout.header("experiment")
