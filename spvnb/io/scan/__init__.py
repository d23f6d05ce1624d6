"""Corpora beyond memory: partitions that are read when a Dask task needs them."""
