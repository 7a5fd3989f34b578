"""From a file, however it was saved, to typed columns."""
