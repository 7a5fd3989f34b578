"""Training on folds, and everything that is worked out from held-out predictions."""
