"""Projects on disk: their data, runs, campaigns and the user's choices."""
