"""Modules from files and back: containers, loading, the saved store and scans."""
