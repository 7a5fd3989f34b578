"""The Policy page's sections."""
