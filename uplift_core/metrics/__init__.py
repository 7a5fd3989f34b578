"""Estimates, intervals and curves: all statistical inference."""
