"""Long tasks in worker processes."""
