"""The Segments page's sections."""
