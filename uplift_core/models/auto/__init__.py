"""The default learner, and the parts that it blends."""
