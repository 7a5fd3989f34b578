"""Learners of uplift, under one contract."""
