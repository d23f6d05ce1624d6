"""What a run leaves besides its memory: counts, problems and printed lines. Helpers leave none."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from spvnb.ir.semantics.values import Array


@dataclass
class Problem:
    invocation: int
    """The first that had it."""
    message: str
    count: int = 0


class Printing(NamedTuple):
    """One execution of a printing instruction."""

    position: int
    invocations: Array
    template: str
    arguments: list[Array | str]


@dataclass
class Record:
    """Blocks go by their numbers in `cfg.blocks`."""

    entries: Counter[int] = field(default_factory=Counter)
    """By block: how often an invocation entered it."""
    visits: Counter[int] = field(default_factory=Counter)
    """By block: how often a subgroup did."""
    capacities: Counter[int] = field(default_factory=Counter)
    """By block: how many invocations those subgroups have, active or not."""
    jumps: Counter[tuple[int, int]] = field(default_factory=Counter)
    """By source and target: how often an invocation went that way."""
    losses: Counter[int] = field(default_factory=Counter)
    """By the position of a call: how many invocations never came back from it."""
    problems: dict[tuple[int, str, str | None], Problem] = field(default_factory=dict)
    """By position, kind and variable."""
    printings: list[Printing] = field(default_factory=list)
    printed_lines: int = 0
    discarded: list[Array] = field(default_factory=list)
    """Of invocations."""
    wrote_to_device: bool = False
    """If not, what a workgroup or subgroup does cannot depend on the others."""
