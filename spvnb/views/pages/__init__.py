"""Cards, listings and pages, as HTML and as text."""
