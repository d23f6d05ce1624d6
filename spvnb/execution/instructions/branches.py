"""Which of a block's edges each lane takes. Edges are in the order of the terminator's operands."""

from functools import partial

import numpy as np

from spvnb.execution.code import Route
from spvnb.execution.wave import grouped
from spvnb.ir.semantics.values import Array

_Taken = list[tuple[int, Array | None]]


def unconditional(_: None) -> _Taken:
    return [(0, None)]


def conditional(condition: Array) -> _Taken:
    count = np.count_nonzero(condition)
    if count in (0, len(condition)):
        return [(int(not count), None)]
    return [(0, np.flatnonzero(condition)), (1, np.flatnonzero(~condition))]


def switch(cases: Array, targets: list[int]) -> Route:
    """`cases` has the bits of each literal, and `targets` the default's block and then theirs."""
    firsts = {target: place for place, target in reversed(list(enumerate(targets)))}
    return partial(_switch, cases, np.array([firsts[target] for target in targets]))


def _switch(cases: Array, edges: Array, selector: Array) -> _Taken:
    bits = selector.view(f"u{selector.itemsize}")
    distinct, codes = np.unique(bits, return_inverse=True)
    matches = distinct[:, None] == cases.astype(bits.dtype)
    chosen = edges[np.column_stack([~matches.any(axis=1), matches]).argmax(axis=1)]
    return [(int(chosen[0]), None)] if (chosen == chosen[0]).all() else [*grouped(chosen[codes])]
