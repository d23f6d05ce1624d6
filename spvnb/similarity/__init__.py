"""Modules as vectors: features, neighbours, outliers and the map of a corpus."""
