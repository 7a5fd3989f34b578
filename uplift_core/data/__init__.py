"""From typed columns to a checked experiment, and audiences read to match."""
