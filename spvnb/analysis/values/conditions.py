"""Reads a few nodes of the value graph at a time: as expressions, and as conditions that must hold.

A *condition* is a node with the truth that it must have. This works in Python, through memoryviews,
since the test of a loop is only a few nodes.
"""

from spvnb.analysis.values.counters import Counter, Expression, Recurrence, Term
from spvnb.analysis.values.ssa.actions import plan
from spvnb.analysis.values.ssa.arithmetic import COMPARISONS, FLOAT, GREATER, LESS, SIGNED
from spvnb.analysis.values.ssa.flow import flow
from spvnb.analysis.values.ssa.graph import ValueGraph
from spvnb.analysis.values.ssa.nodes import (
    BRANCH,
    EFFECT,
    EXIT,
    KNOWN,
    LOOP_PHI,
    NON_UNIFORM,
    PHI,
    SCALAR,
    WHOLE,
)
from spvnb.analysis.values.ssa.scalars import bit_widths
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir.operations import operations

MAX_COUNTERS, _MAX_DEPTH = 4, 6
_CEILINGS = {0: ("UMin", "UClamp"), SIGNED: ("SMin", "SClamp"), FLOAT: ("FMin", "FClamp")}
# Python's integers compare many times as fast as NumPy's.
_KNOWN, _SCALAR, _EFFECT, _BRANCH = map(int, (KNOWN, SCALAR, EFFECT, BRANCH))
_PHI, _LOOP_PHI, _EXIT, _NON_UNIFORM = map(int, (PHI, LOOP_PHI, EXIT, NON_UNIFORM))
_COMPUTED = (_SCALAR, int(WHOLE))

Condition = tuple[int, bool]


class NodeReader:
    def __init__(self, batch: Batch, values: ValueGraph) -> None:
        self._batch, self._flow, nodes = batch, flow(batch), values.nodes
        self._kinds, self._rows, self._bits = (nodes[name].data for name in ("kind", "row", "bits"))
        self.blocks, self._firsts, self._counts = (
            nodes[name].data for name in ("block", "first", "count")
        )
        self._operands, self._branches = values.operands.data, values.branches.data
        self._opcodes, self._widths = batch.opcodes.data, bit_widths(batch).data
        self._operand_starts, self._definitions = batch.operand_starts.data, batch.definitions.data
        self._sources, self._enter = self._flow.edges.sources.data, self._flow.tree.enter.data
        self._codes, self._loops = plan(batch).codes.data, nodes["loop"].data
        self._sizes = self._flow.tree.sizes.data

    def dominates(self, first: int, second: int) -> bool:
        return 0 <= self._enter[second] - self._enter[first] < self._sizes[first]

    def _operands_of(self, node: int) -> list[int]:
        return self._operands[self._firsts[node] : self._firsts[node] + self._counts[node]].tolist()

    def _opcode(self, node: int) -> int:
        return self._opcodes[self._rows[node]] if self._kinds[node] == _SCALAR else 0

    def _known(self, node: int) -> int | None:
        return self._bits[node] if self._kinds[node] == _KNOWN else None

    def arriving(self, phi: int) -> list[tuple[int, int]]:
        """Pairs of a predecessor and an operand."""
        pairs = zip(self._flow.incoming.of(self.blocks[phi]), self._operands_of(phi), strict=True)
        return [(self._sources[edge], operand) for edge, operand in pairs if operand >= 0]

    def expression(self, node: int, counters: list[int], depth: int = 0) -> Expression | None:
        """`counters` gains the phis that it depends on."""
        kind = self._kinds[node]
        if kind == _KNOWN:
            return self._bits[node]
        if kind == _LOOP_PHI:
            if node not in counters:
                counters.append(node)
            return Counter(counters.index(node))
        count, first = self._counts[node], self._firsts[node]
        if kind not in (_SCALAR, _NON_UNIFORM) or depth == _MAX_DEPTH or not 0 < count <= 2:
            return None
        b = self.expression(self._operands[first + count - 1], counters, depth + 1)
        if b is None or kind == _NON_UNIFORM:
            return b
        a = self.expression(self._operands[first], counters, depth + 1) if count == 2 else b
        return None if a is None else self._term(node, a, b)

    def _term(self, node: int, a: Expression, b: Expression) -> Term:
        row = self._rows[node]
        width = self._widths[self._definitions[self._operand_starts[row] + 2]]
        return Term(self._codes[row], a, b, width or max(self._widths[row], 1), self._widths[row])

    def recurrence(self, header: int, counters: list[int]) -> Recurrence | None:
        """None unless each is a phi of this loop that starts at a constant."""
        starts, steps = [], []
        for phi in counters:  # a step may add further ones
            if self.blocks[phi] != header or len(counters) > MAX_COUNTERS:
                return None
            arriving = self.arriving(phi)
            firsts = {self._known(operand) for source, operand in arriving if source < header}
            nexts = {operand for source, operand in arriving if source >= header}
            if len(firsts) != 1 or len(nexts) != 1 or (start := firsts.pop()) is None:
                return None
            if (step := self.expression(nexts.pop(), counters)) is None:
                return None
            starts.append(start)
            steps.append(step)
        return Recurrence(tuple(starts), tuple(steps))

    def _stripped(self, node: int, wanted: bool) -> Condition:
        while self._opcode(node) == Op.LogicalNot and self._counts[node]:
            node, wanted = self._operands[self._firsts[node]], not wanted
        return node, wanted

    def condition(self, edge: int) -> Condition | None:
        """On which a conditional branch takes this edge."""
        branch = self._branches[self._sources[edge]]
        if branch < 0 or self._opcodes[self._rows[branch]] != Op.BranchConditional:
            return None
        is_true = bool(self._flow.edges.labels.item(edge))
        return self._stripped(self._operands[self._firsts[branch]], is_true)

    def _short_circuit(self, phi: int, wanted: bool) -> list[Condition]:
        """What must hold for the phi of an `&&` or `||` to give what is wanted."""
        graph, arriving = self._flow, self.arriving(phi)
        fork = graph.blocks.parents.item(self.blocks[phi])
        for edge in range(*graph.edges.starts[fork : fork + 2]) if len(arriving) == 2 else ():
            side, condition = graph.edges.targets.item(edge), self.condition(edge)
            if not condition or len(graph.incoming.of(side)) != 1:
                continue
            for (source, operand), (other_source, other) in (arriving, arriving[::-1]):
                is_only_way = self.dominates(side, source) and not self.dominates(
                    side, other_source
                )
                is_decided = self._known(other) == (not wanted)
                is_decided |= other_source == fork and self._stripped(other, wanted) == condition
                if is_only_way and is_decided:
                    return [condition, (operand, wanted)]
        return []

    def conjuncts(self, node: int, wanted: bool, depth: int = 0) -> list[Condition]:
        """Conditions that all hold if this one does."""
        node, wanted = self._stripped(node, wanted)
        opcode, parts = self._opcode(node), []
        if opcode == (Op.LogicalAnd if wanted else Op.LogicalOr):
            parts = [(operand, wanted) for operand in self._operands_of(node)]
        elif opcode == Op.Select and self._counts[node] == 3:
            test, *choices = self._operands_of(node)
            for truth, (chosen, other) in ((True, choices), (False, choices[::-1])):
                is_same = self._stripped(other, wanted) == self._stripped(test, truth)
                if is_same or self._known(other) == (not wanted):
                    parts = [(test, truth), (chosen, wanted)]
        elif self._kinds[node] == _PHI:
            parts = self._short_circuit(node, wanted)
        if not parts or depth == _MAX_DEPTH:
            return [(node, wanted)]
        return [each for part in parts for each in self.conjuncts(*part, depth + 1)]

    def work_before(self, header: int, block: int) -> list[int]:
        """What a turn does up to this block's branch, beyond tests and the counters' steps."""
        last = first = self._branches[block]
        while self.blocks[first - 1] >= header or self._kinds[first - 1] == _EXIT:
            first -= 1
        nodes = range(first, last + 1)
        testing = {node for node in nodes if self._kinds[node] == _BRANCH}
        pending = list(testing)
        while pending:
            found = {each for each in self._operands_of(pending.pop()) if each in nodes} - testing
            testing |= found
            pending += found
        # The walk may have come to the header straight from code that runs after the loop.
        own = (node for node in nodes if self.blocks[node] <= block)
        return [node for node in own if node not in testing and self._is_work(node, header)]

    def _is_work(self, node: int, header: int) -> bool:
        if self._kinds[node] == _EFFECT:
            return self._opcodes[self._rows[node]] != Op.ReturnValue
        is_data = self._kinds[node] in _COMPUTED and self._widths[self._rows[node]] > 0
        return is_data and self._loops[node] >= header

    def left_value(self, node: int) -> int | None:
        """For a node that a loop has left behind, the node that it was in the loop."""
        return self._operands[self._firsts[node]] if self._kinds[node] == _EXIT else None

    def with_ceiling(self, node: int, wanted: bool, counters: list[int]) -> Term | None:
        """For `i < min(n, 8)` and the like, the test `i < 8`, which holds at least as long."""
        test = COMPARISONS.get(self._opcode(node), 0)
        order = (test if wanted else ~test) & (LESS | GREATER)
        if not test or order not in (LESS, GREATER) or self._counts[node] != 2:
            return None
        low, high = self._operands_of(node)[:: 1 if order == LESS else -1]
        if self._opcode(high) != Op.ExtInst:
            return None
        codes, names = operations(self._batch)
        name = names[codes[self._rows[high]]].removeprefix("GLSL.std.450:")
        (minimum, clamp), limits = _CEILINGS[test & (SIGNED | FLOAT)], self._operands_of(high)
        limits = limits if name == minimum else limits[2:] if name == clamp else []
        limit = next((bits for bits in map(self._known, limits) if bits is not None), None)
        if limit is None or (moving := self.expression(low, counters)) is None:
            return None
        return self._term(node, *((moving, limit) if order == LESS else (limit, moving)))
