"""Corpora on disk: the saved store and Parquet exports."""
