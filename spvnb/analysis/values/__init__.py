"""What each value is made from, and which values are equal."""
