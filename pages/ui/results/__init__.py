"""The Results page's sections."""
