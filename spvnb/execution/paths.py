"""The order in which invocations took their steps, without writing out any invocation's trace.

A *segment* is steps that the same lanes take one after another, within one block. A lane's
*history* is its last few steps. Lanes with equal histories that take a segment are counted
together, so the work grows with the number of different paths and not with that of invocations.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.execution.running import Execution
from spvnb.execution.wave import Observer, Wave
from spvnb.ir.semantics.values import Array
from spvnb.support.arrays import Indices
from spvnb.support.errors import SpirvError

MAX_PATH_STEPS = 1 << 23
"""Of all different paths together."""
_POSITION = np.dtype(np.int32)


class Paths(NamedTuple):
    """Pieces of traces. Each run of `length` steps of any trace lies in exactly one of them."""

    positions: Indices
    starts: NDArray[np.int64]
    """Where each path begins, then the number of positions."""
    counts: NDArray[np.int64]
    """How often an invocation took each path."""


def paths(execution: Execution, length: int) -> Paths:
    execution.replay(follower := _Follower(execution, length))
    follower.end_segment()
    sizes = [len(path) // _POSITION.itemsize for path in follower.counts]
    return Paths(
        np.frombuffer(b"".join(follower.counts), _POSITION),
        np.cumsum([0, *sizes], dtype=np.int64),
        np.array(list(follower.counts.values()), np.int64),
    )


class _Follower(Observer):
    """A path is a history and the segment after it. Both are kept as the bytes of positions."""

    def __init__(self, execution: Execution, length: int) -> None:
        self.counts: Counter[bytes] = Counter()
        self._batch, self._length, self._kept_bytes = execution.program.batch, length, 0
        self._terminators = set(cfg.blocks(self._batch).end_rows.tolist())
        self._histories, self._numbers = [b""], {b"": 0}
        self._segment: list[int] = []
        self._invocations: Array = np.empty(0, np.intp)
        """Of the current wave's lanes."""
        self._lanes: Array = np.empty(0, np.intp)
        self._lane_histories = np.empty(0, np.intp)

    def step(self, wave: Wave, position: int, value: Any) -> None:
        if wave.lanes is not self._lanes:
            self.end_segment()
            self._lanes = wave.lanes
        if wave.invocations is not self._invocations:
            self._invocations = wave.invocations
            self._lane_histories = np.zeros(wave.count, np.intp)
        self._segment.append(position)
        if position in self._terminators:
            self.end_segment()

    def end_segment(self) -> None:
        if not self._segment:
            return
        segment, self._segment = np.array(self._segment, _POSITION).tobytes(), []
        lanes = self._lanes[self._invocations[self._lanes] >= 0]
        before = self._lane_histories[lanes]
        takers = np.bincount(before)
        after = np.zeros(len(takers), np.intp)
        for number in np.flatnonzero(takers).tolist():
            after[number] = self._take(self._histories[number] + segment, int(takers[number]))
        self._lane_histories[lanes] = after[before]

    def _take(self, path: bytes, takers: int) -> int:
        """Gives the number of the history that the path leaves."""
        self._kept_bytes += len(path) * (path not in self.counts)
        if self._kept_bytes > MAX_PATH_STEPS * _POSITION.itemsize:
            cause = (
                f"the invocations took too many different paths of {self._length:,} steps to "
                "count; ask for a shorter sequence, or run fewer invocations"
            )
            raise SpirvError(cause, source=self._batch.names[0])
        self.counts[path] += takers
        history = path[max(len(path) - (self._length - 1) * _POSITION.itemsize, 0) :]
        if history not in self._numbers:
            self._numbers[history] = len(self._histories)
            self._histories.append(history)
        return self._numbers[history]
