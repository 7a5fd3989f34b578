"""What every page is made of: its frame, its widgets and the open project."""
