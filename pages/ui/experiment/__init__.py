"""The sections of the Experiment page."""
