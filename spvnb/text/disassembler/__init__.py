"""A module as text, as spirv-dis writes it."""
