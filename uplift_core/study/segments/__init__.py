"""Who responds: rules in words, and how uplift depends on each feature."""
