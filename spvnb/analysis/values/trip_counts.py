"""How often loops run, where their tests depend only on counters that start at constants.

A loop's first test lets the body run as often as it passes, unless it ends the body. That one, and
any later test, lets it run once more: the last turn is begun before the test fails.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg, straight
from spvnb.analysis.values.counters import (
    Counter,
    Expression,
    Recurrence,
    Term,
    evaluate,
    passes,
    signed,
    state_after,
)
from spvnb.analysis.values.ssa.arithmetic import COMPARISONS, FLOAT, GREATER, LESS, SIGNED
from spvnb.analysis.values.ssa.flow import flow
from spvnb.analysis.values.ssa.graph import ValueGraph
from spvnb.analysis.values.ssa.nodes import (
    BRANCH,
    KNOWN,
    LOOP_PHI,
    NON_UNIFORM,
    PHI,
    SCALAR,
)
from spvnb.analysis.values.ssa.scalars import bit_widths
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir.operations import operation_names
from spvnb.support.arrays import Rows
from spvnb.support.graphs import adjacency

_MAX_DEPTH, _MAX_COUNTERS = 6, 4
_CEILINGS = {0: ("UMin", "UClamp"), SIGNED: ("SMin", "SClamp"), FLOAT: ("FMin", "FClamp")}


class _Test(NamedTuple):
    block: int
    passes: int
    is_exact: bool
    """Does nothing else in its condition end the loop sooner?"""


class TripCounts(NamedTuple):
    """By block, for the headers of loops that may take a second turn; else -1."""

    exact: NDArray[np.int64]
    most: NDArray[np.int64]


class Counting:
    """Reads the loops of a value graph. It works in Python, as a loop's test is a few nodes."""

    def __init__(self, batch: Batch, values: ValueGraph) -> None:
        self._batch, self._values, self._flow = batch, values, flow(batch)
        self._kinds, self._rows = values.nodes["kind"], values.nodes["row"]
        blocks, edges = self._flow.blocks, self._flow.edges
        taken = np.flatnonzero(values.reached_edges & (blocks.loops[edges.sources] >= 0))
        sources, targets = edges.sources[taken], edges.targets[taken]
        is_back = targets <= sources
        self._latches = adjacency(len(blocks.loops), targets[is_back], sources[is_back])

        is_real = ~batch.has_opcode(blocks.end_rows[targets] - 1, Op.Unreachable)
        taken, loops, homes = (
            taken[is_real],
            blocks.loops[sources[is_real]],
            blocks.loops[targets[is_real]],
        )
        homes = np.where(
            (homes == targets[is_real]) & ~is_back[is_real], blocks.outer[homes], homes
        )
        left = [np.empty((2, 0), np.int64)]
        while (leaves := loops > homes).any():
            taken, loops, homes = taken[leaves], loops[leaves], homes[leaves]
            left.append(np.stack([loops, taken]))
            loops = blocks.outer[loops]
        self._exits = adjacency(len(blocks.loops), *np.concatenate(left, axis=1))
        self._tests: dict[int, tuple[_Test | None, bool]] = {}

    @property
    def headers(self) -> Rows:
        """Of the loops that may take a second turn."""
        return np.flatnonzero(np.diff(self._latches.starts))

    def in_every_turn(self, block: int, header: int) -> bool:
        enter, sizes = self._flow.tree.enter, self._flow.tree.sizes
        first = enter.item(block)
        return all(
            0 <= enter.item(each) - first < sizes.item(block) for each in self._latches.of(header)
        )

    def _opcode(self, node: int) -> int:
        is_operation = self._kinds.item(node) == SCALAR
        return self._batch.opcodes.item(self._rows.item(node)) if is_operation else 0

    def _known(self, node: int) -> int | None:
        bits: int = self._values.nodes["bits"].item(node)
        return bits if self._kinds.item(node) == KNOWN else None

    def arriving(self, phi: int) -> list[tuple[int, int]]:
        """Pairs of a predecessor and an operand."""
        edges = self._flow.incoming.of(self._values.nodes["block"].item(phi))
        sources = map(self._flow.edges.sources.item, edges)
        return [
            each
            for each in zip(sources, self._values.operands_of(phi), strict=True)
            if each[1] >= 0
        ]

    def _expression(self, node: int, counters: list[int], depth: int = 0) -> Expression | None:
        """`counters` gains the phis that it depends on."""
        kind = self._kinds.item(node)
        if kind == KNOWN:
            return self._known(node)
        if kind == LOOP_PHI:
            if node not in counters:
                counters.append(node)
            return Counter(counters.index(node))
        operands = self._values.operands_of(node)
        if kind not in (SCALAR, NON_UNIFORM) or depth == _MAX_DEPTH or not 0 < len(operands) <= 2:
            return None
        parts = [self._expression(operand, counters, depth + 1) for operand in operands]
        if kind == NON_UNIFORM or parts[0] is None or parts[-1] is None:
            return parts[0] if kind == NON_UNIFORM else None
        return self._term(node, parts[0], parts[-1])

    def _term(self, node: int, a: Expression, b: Expression) -> Term:
        batch, row, widths = self._batch, self._rows.item(node), bit_widths(self._batch)
        first = batch.definitions.item(batch.operand_starts.item(row) + 2)
        return Term(self._opcode(node), a, b, max(widths.item(first), 1), widths.item(row))

    def _recurrence(self, header: int, counters: list[int]) -> Recurrence | None:
        starts, steps = [], []
        for phi in counters:  # a step may add further ones
            if self._values.nodes["block"].item(phi) != header or len(counters) > _MAX_COUNTERS:
                return None
            arriving = self.arriving(phi)
            firsts = {self._known(operand) for source, operand in arriving if source < header}
            nexts = {operand for source, operand in arriving if source >= header}
            if len(firsts) != 1 or len(nexts) != 1 or (start := firsts.pop()) is None:
                return None
            if (step := self._expression(nexts.pop(), counters)) is None:
                return None
            starts.append(start)
            steps.append(step)
        return Recurrence(tuple(starts), tuple(steps))

    def _stripped(self, node: int, wanted: bool) -> tuple[int, bool]:
        while self._opcode(node) == Op.LogicalNot:
            node, wanted = self._values.operands_of(node)[0], not wanted
        return node, wanted

    def _condition(self, block: int, edge: int) -> tuple[int, bool] | None:
        """The node that has a certain value where a conditional branch takes this edge."""
        branch = self._values.branches.item(block)
        if branch < 0 or self._batch.opcodes.item(self._rows.item(branch)) != Op.BranchConditional:
            return None
        return self._stripped(
            self._values.operands_of(branch)[0], bool(self._flow.edges.labels.item(edge))
        )

    def _short_circuit(self, phi: int, wanted: bool) -> list[tuple[int, bool]]:
        """What must hold for the phi of an `&&` or `||` to give what is wanted."""
        graph, arriving = self._flow, self.arriving(phi)
        fork = graph.blocks.parents.item(self._values.nodes["block"].item(phi))
        for edge in range(*graph.edges.starts[fork : fork + 2]) if len(arriving) == 2 else ():
            side, condition = graph.edges.targets.item(edge), self._condition(fork, edge)
            for (source, operand), (other_source, other) in (arriving, arriving[::-1]):
                is_beyond = graph.tree.dominates(side, np.array([source, other_source])).tolist()
                is_decided = self._known(other) == (not wanted)
                is_decided |= other_source == fork and self._stripped(other, wanted) == condition
                is_only_way = is_beyond == [True, False] and len(graph.incoming.of(side)) == 1
                if condition and is_only_way and is_decided:
                    return [condition, (operand, wanted)]
        return []

    def _conjuncts(self, node: int, wanted: bool, depth: int = 0) -> list[tuple[int, bool]]:
        node, wanted = self._stripped(node, wanted)
        opcode, operands, parts = self._opcode(node), self._values.operands_of(node), []
        if opcode == (Op.LogicalAnd if wanted else Op.LogicalOr):
            parts = [(operand, wanted) for operand in operands]
        elif opcode == Op.Select and len(operands) == 3:
            for truth in (True, False):
                chosen, other = operands[1:] if truth else operands[:0:-1]
                is_same = self._stripped(other, wanted) == self._stripped(operands[0], truth)
                if is_same or self._known(other) == (not wanted):
                    parts = [(operands[0], truth), (chosen, wanted)]
        elif self._kinds.item(node) == PHI:
            parts = self._short_circuit(node, wanted)
        if not parts or depth == _MAX_DEPTH:
            return [(node, wanted)]
        return [each for part in parts for each in self._conjuncts(*part, depth + 1)]

    def _with_ceiling(self, node: int, wanted: bool, counters: list[int]) -> Term | None:
        """For `i < min(n, 8)` and the like, the test `i < 8`, which holds at least as long."""
        test, operands = COMPARISONS.get(self._opcode(node), 0), self._values.operands_of(node)
        order = (test if wanted else ~test) & (LESS | GREATER)
        if not test or order not in (LESS, GREATER) or len(operands) != 2:
            return None
        low, high = operands if order == LESS else operands[::-1]
        names = _CEILINGS[test & (SIGNED | FLOAT)]
        if self._opcode(high) != Op.ExtInst:
            return None
        name, limits = (
            operation_names(self._batch, self._rows[[high]])[0],
            self._values.operands_of(high),
        )
        known = [self._known(each) for each in (limits if name == names[0] else limits[2:])]
        limit, moving = (
            next((each for each in known if each is not None), None),
            self._expression(low, counters),
        )
        if name not in names or limit is None or moving is None:
            return None
        return self._term(node, *((moving, limit) if order == LESS else (limit, moving)))

    def _test(self, header: int, edge: int) -> _Test | None:
        block = self._flow.edges.sources.item(edge)
        leaving = self._condition(block, edge)
        if (
            not leaving
            or self._flow.blocks.loops.item(block) != header
            or not self.in_every_turn(block, header)
        ):
            return None
        found, conjuncts = [], self._conjuncts(leaving[0], not leaving[1])
        for node, wanted in conjuncts:
            for is_exact in (True, False):
                counters: list[int] = []
                test = (
                    self._expression(node, counters)
                    if is_exact
                    else self._with_ceiling(node, wanted, counters)
                )
                recurrence = None if test is None else self._recurrence(header, counters)
                turns = (
                    None if test is None or recurrence is None else passes(test, wanted, recurrence)
                )
                if turns is not None:
                    found.append((turns, is_exact))
                    break
        is_exact = len(found) == len(conjuncts) and all(each for _, each in found)
        return _Test(block, min(found)[0], is_exact) if found else None

    def first_test(self, header: int) -> tuple[_Test | None, bool]:
        """The test that fails first, and whether no other way can end the loop before it."""
        if header not in self._tests:
            tests = [self._test(header, edge) for edge in self._exits.of(header)]
            first = min(
                filter(None, tests), key=lambda test: (test.passes, test.block), default=None
            )
            self._tests[header] = first, all(test and test.is_exact for test in tests)
        return self._tests[header]

    def _runs_body_first(self, header: int, block: int, last_work: Rows) -> bool:
        """Has the body begun when the test in this block is made?"""
        batch, (blocks, edges, *_), latches = self._batch, self._flow, self._latches.of(header)
        first_exit = min(self._exits.of(header), key=edges.sources.item)
        if block in latches or edges.sources[first_exit] < block:
            return True
        if batch.opcodes[blocks.end_rows[block] - 2] != Op.SelectionMerge:
            return False
        # A bare `if (...) break;` that opens an endless loop is how some compilers write a `for`.
        own, target = cfg.blocks(batch).at(blocks.first_rows[[header, edges.targets[first_exit]]])
        is_bare = cfg.merges(batch).merges[own] in (target, straight.steps(batch).idle[target])
        is_endless = (batch.opcodes[blocks.end_rows[latches] - 1] == Op.Branch).all()
        return not (is_bare and is_endless and last_work[header] > block)

    def trip_counts(self) -> TripCounts:
        blocks, nodes = self._flow.blocks, self._values.nodes
        out = TripCounts(*np.full((2, len(blocks.loops)), -1, np.int64))
        working = nodes["block"][(self._kinds >= SCALAR) & (self._kinds <= BRANCH)]
        working = working[blocks.loops[working] >= 0]
        last_work = np.zeros(len(blocks.loops), np.int32)
        np.maximum.at(last_work, blocks.loops[working], working)
        nested = np.flatnonzero(blocks.outer >= 0)
        nested = nested[blocks.loops[nested] == nested]
        np.maximum.at(last_work, blocks.outer[nested], nested)
        for header in self.headers.tolist():
            test, is_certain = self.first_test(header)
            if test and test.passes < 1 << 62:
                out.most[header] = test.passes + self._runs_body_first(
                    header, test.block, last_work
                )
                out.exact[header] = out.most[header] if is_certain else -1
        return out

    def extremes(self, node: int, block: int) -> list[int]:
        """Signed values that a node is sure to have in a block, in loops' first and last turns."""
        counters: list[int] = []
        if (expression := self._expression(node, counters)) is None:
            return []
        blocks, homes = (
            self._flow.blocks,
            [self._values.nodes["block"].item(phi) for phi in counters],
        )
        choices, header = [], blocks.loops.item(block)
        while homes and header >= min(homes):
            test, is_certain = self.first_test(header)
            if not (test and is_certain and self.in_every_turn(block, header)):
                return []
            last = test.passes - (block > test.block)
            own = [phi for phi, home in zip(counters, homes, strict=True) if home == header]
            if last < 0 or (recurrence := self._recurrence(header, own)) is None:
                return []
            states = (state_after(recurrence, turn) for turn in (0, last))
            choices.append([dict(zip(own, state, strict=True)) for state in states])
            block, header = header, blocks.outer.item(header)
        found, width = [], self._values.nodes["bit_width"].item(node)
        for corner in product(*choices[:_MAX_COUNTERS]):
            state = {phi: bits for part in corner for phi, bits in part.items()}
            bits = evaluate(expression, tuple(map(state.get, counters)))
            if bits is not None:
                found.append(signed(bits, max(width, 1)))
        return found
