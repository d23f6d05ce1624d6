"""How often loops run, where their tests depend only on counters that start at constants.

A loop's first test lets the body run as often as it passes, unless work comes before it. That one,
and any later test, lets it run once more: the last turn is begun before the test fails.
"""

from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg, straight
from spvnb.analysis.values.conditions import MAX_COUNTERS, NodeReader
from spvnb.analysis.values.counters import evaluate, passes, signed, state_after
from spvnb.analysis.values.dependence import dependence
from spvnb.analysis.values.liveness import needed_nodes
from spvnb.analysis.values.ssa.flow import flow
from spvnb.analysis.values.ssa.graph import ValueGraph
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.support.arrays import Mask, Rows
from spvnb.support.graphs import Adjacency, adjacency


class _Test(NamedTuple):
    block: int
    passes: int
    is_exact: bool
    """Does nothing else in its condition end the loop sooner?"""


class TripCounts(NamedTuple):
    """By block, for the headers of loops that may take a second turn; else -1."""

    exact: NDArray[np.int64]
    most: NDArray[np.int64]


def _exits(batch: Batch, taken: Rows) -> Adjacency:
    """By header: those of these edges that leave its loop, other than for an `OpUnreachable`."""
    blocks, edges, *_ = flow(batch)
    taken = taken[~batch.has_opcode(blocks.end_rows[edges.targets[taken]] - 1, Op.Unreachable)]
    sources, targets = edges.sources[taken], edges.targets[taken]
    loops = blocks.loops[sources]
    homes = np.where(targets > sources, blocks.outer[targets], targets)
    left = [np.empty((2, 0), np.int64)]
    while (leaves := loops > homes).any():
        taken, loops, homes = taken[leaves], loops[leaves], homes[leaves]
        left.append(np.stack([loops, taken]))
        loops = blocks.outer[loops]
    return adjacency(len(blocks.loops), *np.concatenate(left, axis=1))


class Counting:
    """The loops of a value graph."""

    def __init__(self, batch: Batch, values: ValueGraph) -> None:
        self._batch, self._values, self._flow = batch, values, flow(batch)
        self.reader, (blocks, edges, *_) = NodeReader(batch, values), self._flow
        taken = np.flatnonzero(values.reached_edges & (blocks.loops[edges.sources] >= 0))
        back = taken[edges.targets[taken] <= edges.sources[taken]]
        self._latches = adjacency(len(blocks.loops), edges.targets[back], edges.sources[back])
        self._exits = _exits(batch, taken)
        self._tests: dict[int, tuple[_Test | None, bool]] = {}

    @property
    def headers(self) -> Rows:
        """Of the loops that may take a second turn."""
        return np.flatnonzero(np.diff(self._latches.starts))

    @cached_property
    def _is_needed(self) -> Mask:
        return needed_nodes(self._batch, self._values, dependence(self._batch, self._values))

    def in_every_turn(self, block: int, header: int) -> bool:
        return all(self.reader.dominates(block, latch) for latch in self._latches.of(header))

    def _passes(self, header: int, node: int, wanted: bool) -> tuple[int, bool] | None:
        """For how many turns a condition holds at most, and whether for just so many."""
        counters: list[int] = []
        test = exact = self.reader.expression(node, counters)
        if test is None:
            test = self.reader.with_ceiling(node, wanted, counters := [])
        if test is None or (recurrence := self.reader.recurrence(header, counters)) is None:
            return None
        turns = passes(test, wanted, recurrence)
        return None if turns is None else (turns, exact is not None)

    def _test(self, header: int, edge: int) -> _Test | None:
        block, leaving = self._flow.edges.sources.item(edge), self.reader.condition(edge)
        is_own = self._flow.blocks.loops.item(block) == header
        if not (leaving and is_own and self.in_every_turn(block, header)):
            return None
        staying = self.reader.conjuncts(leaving[0], not leaving[1])
        found = [self._passes(header, *condition) for condition in staying]
        least = min(filter(None, found), default=None)
        return least and _Test(block, least[0], all(each and each[1] for each in found))

    def first_test(self, header: int) -> tuple[_Test | None, bool]:
        """The test that fails first, and whether no other way can end the loop before it."""
        if header not in self._tests:
            tests = [self._test(header, edge) for edge in self._exits.of(header)]
            first = min(
                filter(None, tests), key=lambda test: (test.passes, test.block), default=None
            )
            self._tests[header] = first, all(test and test.is_exact for test in tests)
        return self._tests[header]

    def _runs_body_first(self, header: int, block: int) -> bool:
        """Has the body begun when the test in this block is made?"""
        batch, (blocks, edges, *_), latches = self._batch, self._flow, self._latches.of(header)
        first_exit = min(self._exits.of(header), key=edges.sources.item)
        if block in latches or edges.sources[first_exit] < block:
            return True
        if (work := self.reader.work_before(header, block)) and self._is_needed[work].any():
            return True
        if batch.opcodes[blocks.end_rows[block] - 2] != Op.SelectionMerge:
            return False
        # A bare `if (...) break;` that opens an endless loop is how some compilers write a `for`.
        own, target = cfg.blocks(batch).at(blocks.first_rows[[header, edges.targets[first_exit]]])
        is_bare = cfg.merges(batch).merges[own] in (target, straight.steps(batch).idle[target])
        is_endless = (self._values.branches[latches] < 0).all()
        return not (is_bare and is_endless)

    def trip_counts(self, headers: Rows) -> TripCounts:
        out = TripCounts(*np.full((2, len(self._flow.blocks.loops)), -1, np.int64))
        for header in headers.tolist():
            test, is_certain = self.first_test(header)
            if test and test.passes < 1 << 62:
                has_begun = self._runs_body_first(header, test.block)
                out.most[header] = test.passes + has_begun
                out.exact[header] = out.most[header] if is_certain else -1
        return out

    def _last_value(self, node: int) -> list[int]:
        """What a node holds once its loop has ended, if that is certain."""
        counters: list[int] = []
        header = self._values.nodes["loop"].item(node)
        if header < 0 or (expression := self.reader.expression(node, counters)) is None:
            return []
        recurrence = self.reader.recurrence(header, counters)
        test, is_certain = self.first_test(header)
        if not (recurrence and test and is_certain) or len(self._exits.of(header)) > 1:
            return []
        bits = evaluate(expression, state_after(recurrence, test.passes))
        return [] if bits is None else [self._signed(node, bits)]

    def _signed(self, node: int, bits: int) -> int:
        return signed(bits, max(self._values.nodes["bit_width"].item(node), 1))

    def extremes(self, node: int, block: int) -> list[int]:
        """Signed values that a node is sure to have in a block, in loops' first and last turns."""
        if (inner := self.reader.left_value(node)) is not None:
            return self._last_value(inner)
        counters: list[int] = []
        if (expression := self.reader.expression(node, counters)) is None:
            return []
        blocks = self._flow.blocks
        homes = [self.reader.blocks[phi] for phi in counters]
        choices, header = [], blocks.loops.item(block)
        while homes and header >= min(homes):
            test, is_certain = self.first_test(header)
            if not (test and is_certain and self.in_every_turn(block, header)):
                return []
            last = test.passes - (block > test.block)
            own = [phi for phi, home in zip(counters, homes, strict=True) if home == header]
            if last < 0 or (recurrence := self.reader.recurrence(header, own)) is None:
                return []
            states = (state_after(recurrence, turn) for turn in (0, last))
            choices.append([dict(zip(own, state, strict=True)) for state in states])
            block, header = header, blocks.outer.item(header)
        found = []
        for corner in product(*choices[:MAX_COUNTERS]):
            state = {phi: bits for part in corner for phi, bits in part.items()}
            bits = evaluate(expression, tuple(map(state.get, counters)))
            if bits is not None:
                found.append(self._signed(node, bits))
        return found
