"""Whether an experiment can be trusted, and what to do where it cannot."""
