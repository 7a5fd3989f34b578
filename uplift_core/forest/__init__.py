"""The uplift forest, on arrays alone."""
