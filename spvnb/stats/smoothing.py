"""Witten-Bell smoothing: trust a context by its count, against the variety of what followed it.

The outcomes are the opcodes that followed anything in training, and one more that stands for all
other opcodes together. After any context their probabilities are above 0 and add up to 1.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]

UNSEEN = -1
"""The number, and the rank, of an opcode that is none of the known ones."""
_CELLS_AT_ONCE = 1 << 18
_TIE = 1e-12
"""Chances that are this close differ only by rounding."""


class _Level(NamedTuple):
    """The contexts of one length, numbered in order. A last row stands for any that is unknown."""

    keys: Numbers
    """The number of each context without its earliest opcode, and that opcode's number."""
    counts: sparse.csr_array
    totals: Floats
    varieties: Floats


class WittenBell:
    """Built from a table of transitions. `context` names its columns, the earliest first."""

    def __init__(self, counts: pd.DataFrame, context: list[str]) -> None:
        self._context = context
        self._numbers = {
            name: {opcode: number for number, opcode in enumerate(sorted(counts[name].unique()))}
            for name in (*context, "next_opcode")
        }
        following, times = self._numbered(counts, "next_opcode"), counts["count"].to_numpy(float)
        singles = np.bincount(following, times, len(self._numbers["next_opcode"]) + 1) + 1
        self._base = singles / singles.sum()
        self._levels = []
        rows = np.zeros(len(counts), np.int64)
        for name in reversed(context):
            keys, rows = np.unique(rows << 32 | self._numbered(counts, name), return_inverse=True)
            shape = len(keys) + 1, len(singles)
            # Built directly, a CSR array of SciPy 1.13 would keep repeated cells apart.
            joint = sparse.coo_array((times, (rows, following)), shape).tocsr()
            varieties = np.maximum(np.diff(joint.indptr), 1.0)
            self._levels.append(_Level(keys, joint, joint.sum(axis=1), varieties))

    def predict(self, steps: pd.DataFrame) -> tuple[Floats, Numbers]:
        """For each row, the chance of its `next_opcode`, and how many guesses come before that.

        Only known opcodes are guessed: the likeliest first, and equally likely ones by name.
        """
        following, contexts = self._numbered(steps, "next_opcode"), self._contexts(steps)
        chances, ranks = np.empty(len(steps)), np.empty(len(steps), np.int64)
        # Steps that end alike come together, so that they share the work on the shorter contexts.
        order = np.lexsort([following, *contexts[::-1]])
        size = max(_CELLS_AT_ONCE // len(self._base), 1)
        for start in range(0, len(order), size):
            piece = order[start : start + size]
            outcomes, true = self._distributions(contexts[:, piece]), following[piece]
            chances[piece] = own = outcomes[np.arange(len(piece)), true]
            is_earlier = np.arange(len(self._base) - 1) < true[:, None]
            bars = np.where(is_earlier, 1 - _TIE, 1 + _TIE) * own[:, None]
            ranks[piece] = np.count_nonzero(outcomes[:, :-1] > bars, axis=1)
        return chances, np.where(following == UNSEEN, UNSEEN, ranks)

    def _numbered(self, steps: pd.DataFrame, name: str) -> Numbers:
        codes, opcodes = pd.factorize(steps[name])
        known = self._numbers[name]
        return np.array([known.get(opcode, UNSEEN) for opcode in opcodes], np.int64)[codes]

    def _contexts(self, steps: pd.DataFrame) -> Numbers:
        """By level and step, the row of the step's context."""
        found = np.empty((len(self._levels), len(steps)), np.int64)
        rows = np.zeros(len(steps), np.int64)
        for depth, name in enumerate(reversed(self._context)):
            keys = self._levels[depth].keys
            wanted = rows << 32 | self._numbered(steps, name) & 0xFFFFFFFF
            rows = np.searchsorted(keys, wanted)
            rows[np.searchsorted(keys, wanted, "right") == rows] = len(keys)
            found[depth] = rows
        return found

    def _distributions(self, contexts: Numbers) -> Floats:
        """A row of every outcome's chance for each step. Equal neighbours are worked out once."""
        chances: NDArray[Any] = self._base[None]
        places = np.zeros(contexts.shape[1], np.int64)
        for level, rows in zip(self._levels, contexts, strict=True):
            is_new = np.diff(places << 32 | rows, prepend=-1) != 0
            own = rows[is_new]
            variety, total = level.varieties[own, None], level.totals[own, None]
            shorter = chances[places[is_new]]
            chances = (level.counts[own].toarray() + variety * shorter) / (total + variety)
            places = np.cumsum(is_new) - 1
        return chances[places]
