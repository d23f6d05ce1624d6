"""Sources to batches: reading, assembling and decoding on threads."""
