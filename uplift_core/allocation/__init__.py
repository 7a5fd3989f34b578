"""Who gets which offer within a budget and caps, on arrays."""
