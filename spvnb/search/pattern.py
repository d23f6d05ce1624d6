"""What a search pattern means, as a tree that can be pickled. docs/searching.md has the language.

A match is a row of numbers. Each variable has a column in it for the operand that it is bound to,
and each step or named instruction has one, its `place`, for the row that it matched.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple


class Names(NamedTuple):
    """Everything in the grammar that one word of a pattern stands for."""

    opcodes: tuple[int, ...] = ()
    extended: tuple[tuple[int, int], ...] = ()
    """An index into `Grammar.sets`, and an instruction's number in that set."""
    enumerants: tuple[tuple[str, int], ...] = ()
    """A kind of operand, and a value."""


def union(several: Iterable[Names]) -> Names:
    return Names(*(tuple(dict.fromkeys(chain(*field))) for field in zip(*several, strict=True)))


@dataclass(frozen=True)
class Anything:
    pass


@dataclass(frozen=True)
class Value:
    """A constant or a literal. A string is given as its bytes."""

    value: bool | int | float | bytes


@dataclass(frozen=True)
class Variable:
    column: int
    term: "Term"


@dataclass(frozen=True)
class Choice:
    terms: tuple["Term", ...]


@dataclass(frozen=True)
class Instruction:
    names: Names | None
    """None for any instruction."""
    place: int
    operands: tuple["Term", ...] = ()
    is_open: bool = True
    """May a list of operands, such as an access chain's indices, go on after those given?"""


@dataclass(frozen=True)
class Every:
    """All of these terms match the same instruction or operand."""

    terms: tuple["Term", ...]


@dataclass(frozen=True)
class Not:
    term: "Term"


@dataclass(frozen=True)
class HasType:
    expression: str
    """A regular expression for the whole of the type's name."""


@dataclass(frozen=True)
class Decorated:
    kinds: tuple[int, ...]
    parameters: tuple["Term", ...]
    """The first ones; more may follow."""


@dataclass(frozen=True)
class Uniformity:
    levels: tuple[int, ...]
    of_control: bool
    """Is it the level of reaching the instruction, and not of its result?"""


Test = HasType | Decorated | Uniformity
Term = Anything | Value | Variable | Choice | Instruction | Every | Not | Test


class Step(NamedTuple):
    term: Term
    place: int


class Run(NamedTuple):
    """Steps that follow one another directly."""

    steps: tuple[Step, ...]
    variables: frozenset[int]


class Pattern(NamedTuple):
    runs: tuple[Run, ...]
    """Between each two lies a gap."""
    variables: dict[str, int]
    repeated: tuple[int, ...]
    """The variables that are written more than once."""
    width: int

    @property
    def places(self) -> list[int]:
        return [column for column in range(self.width) if column not in self.variables.values()]


def heads(term: Term) -> list[Names | None]:
    """The names that a term's own instruction may have; None stands for any."""
    match term:
        case Variable():
            return heads(term.term)
        case Choice():
            return [names for each in term.terms for names in heads(each)]
        case Every():
            return next((each for each in map(heads, term.terms) if None not in each), [None])
        case Instruction():
            return [term.names]
    return [None]


def always_bound(term: Term) -> set[int]:
    """The variables that a term binds whichever of its alternatives match."""
    match term:
        case Variable():
            return {term.column} | always_bound(term.term)
        case Choice():
            return set.intersection(*map(always_bound, term.terms))
        case Instruction():
            return set().union(*map(always_bound, term.operands))
        case Every():
            return set().union(*map(always_bound, term.terms))
        case Decorated():
            return set().union(*map(always_bound, term.parameters))
    return set()
