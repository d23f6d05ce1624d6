"""Which instructions of a module a listing or word view shows, and which of them it marks."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.ir.debug import is_debug

Ordered = NDArray[np.intp]
"""Positions, ascending and without repeats."""


def listed_rows(batch: Batch, debug: bool) -> Ordered:
    """All rows, with or without the debug instructions."""
    return np.arange(len(batch.opcodes)) if debug else np.flatnonzero(~is_debug(batch))


@dataclass(frozen=True, eq=False)
class Selection:
    available: Ordered
    """All but those hidden for their kind, whose absence leaves no gap."""
    positions: Ordered
    marked: Ordered

    @classmethod
    def of(cls, positions: Ordered) -> Self:
        return cls(positions, positions, positions[:0])

    @property
    def is_whole(self) -> bool:
        return len(self.positions) == len(self.available)

    def between(self, start: int, stop: int) -> Self:
        first, end = np.searchsorted(self.positions, [start, stop])
        return replace(self, positions=self.positions[first:end])

    def among(self, wanted: Ordered) -> Self:
        return replace(self, positions=np.intersect1d(self.positions, wanted))

    def marking(self, marked: Ordered, context: int | None) -> Self:
        """With a `context`, only the marked are kept, and that many on either side of each."""
        if context is None:
            return replace(self, marked=marked)
        available, positions = np.union1d(self.available, marked), self.positions
        if len(positions):  # one that was asked for by name is shown even if its kind is hidden
            hidden = np.setdiff1d(marked, self.available)
            inside = self.is_whole | ((hidden > positions[0]) & (hidden < positions[-1]))
            positions = np.union1d(positions, hidden[inside])
        return type(self)(available, positions[_distances(positions, marked) <= context], marked)

    def nearest_to(self, focus: Ordered, limit: int) -> Self:
        """At most `limit` positions: those closest to the focus, or else the first."""
        if not np.isin(focus, self.positions).any():
            return replace(self, positions=self.positions[:limit])
        closest = np.argsort(_distances(self.positions, focus), kind="stable")[:limit]
        return replace(self, positions=self.positions[np.sort(closest)])

    def skipped(self) -> list[int]:
        """For each position, how many instructions are left out between it and the one before."""
        ranks = np.searchsorted(self.available, self.positions)
        gaps: list[int] = (np.diff(ranks, prepend=ranks[:1] - 1) - 1).tolist()
        return gaps


def _distances(positions: Ordered, targets: Ordered) -> NDArray[np.int64]:
    """How many steps along `positions` each of them is from the nearest of the targets."""
    far = 1 << 40
    hits = np.r_[-far, np.flatnonzero(np.isin(positions, targets)), far]
    steps = np.arange(len(positions))
    after = np.searchsorted(hits, steps)
    distances: NDArray[np.int64] = np.minimum(hits[after] - steps, steps - hits[after - 1])
    return distances
