"""Patterns over instructions and their operands."""
