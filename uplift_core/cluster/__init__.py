"""Training the forest, and scoring, on a Dask cluster that shares storage with this machine."""
