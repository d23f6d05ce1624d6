"""Functions as the interpreter takes them. Results are named by the position that defines them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from spvnb.ir.semantics.values import Array

Compute = Callable[..., Any]
"""Takes the wave and the values of the operands, and gives the result.

An instruction without a result may give what a trace should show, such as the value it stores."""
Route = Callable[[Any], list[tuple[int, Array | None]]]
"""From a terminator's value to the edges that are taken, each with the entries of the lanes that
take it, or None for all."""
Ending = Literal["branch", "return", "discard", "unreachable"]


class Step(NamedTuple):
    position: int
    compute: Compute
    operands: tuple[int, ...]


class Edge(NamedTuple):
    target: int
    """A block's number."""
    turn: int
    phis: list[tuple[int, int]]
    """The register of each `OpPhi` of the target, and the operand that it takes."""


@dataclass(eq=False)
class Block:
    number: int
    steps: list[Step]
    ending: Ending
    route: Route | None = None
    edges: list[Edge] = field(default_factory=list)
    imports: list[int] = field(default_factory=list)
    """The results of other blocks that it uses."""
    exports: list[int] = field(default_factory=list)
    calls: set[int] = field(default_factory=set)


Function = dict[int, Block]
"""By number, with the entry block first."""


def phi_register(position: int) -> int:
    """Where the edges to an `OpPhi` leave its value, apart from the result that it had before."""
    return -position
