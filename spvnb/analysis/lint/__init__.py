"""Mistakes that the validator lets pass, found from what a shader does."""
