"""Corpora on disk and beyond memory: the saved store, Parquet exports, and scans on Dask."""
