"""What a rule gives."""

from collections.abc import Iterator

Violations = Iterator[tuple[int, str]]
"""Each the position of an instruction, and what is wrong with it."""
