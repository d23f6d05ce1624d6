"""What the methods of `Module`, `Corpus` and `Scan` return, apart from plain tables."""
