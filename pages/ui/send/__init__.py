"""The sections of the Send and Results pages."""
