"""What is true at each step of one invocation: its calls, its way, and its values.

"At a step" means just after its instruction, but for a call, whose callee is still to run.
One pass over the trace links each use to its definition, so no question replays anything.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators
from spvnb.execution.running import Execution
from spvnb.execution.tracing import History, operands_by_position, record
from spvnb.grammar import Op
from spvnb.ir.source_map import inferred_locations


class Known(NamedTuple):
    """A value, and the position that defines it. The value is None where there is none to show."""

    position: int
    value: Any


class Choice(NamedTuple):
    """One pair of operands of an `OpPhi`. Only the one that is taken has a value."""

    parent: int
    """The position of the block's label."""
    operand: Known
    is_taken: bool


class Held(NamedTuple):
    """A variable at a step."""

    history: History
    contents: Any
    is_set: bool
    """False for a local variable that this call has not written yet."""
    is_changed: bool
    """Was it written since the step before?"""


class Timeline:
    def __init__(self, execution: Execution, invocation: int) -> None:
        self.execution, self.invocation = execution, invocation
        self.batch = batch = execution.program.batch
        self.steps, self.lane, self._constants, self._histories = record(execution, invocation)
        self.last = len(self.steps) - 1
        self._operands = operands_by_position(execution.program)
        self._positions = np.array([step.position for step in self.steps])
        self._depths = np.array([step.depth for step in self.steps])
        self._opcodes = batch.opcodes[self._positions]
        self._pairs = {at: self._phi_pairs(at) for at in batch.rows_of(Op.Phi).tolist()}
        self._visits: dict[int, list[int]] = defaultdict(list)
        """By position: the steps that executed it."""
        self._callers: list[int] = []
        """By step: that of the call that it is in, or -1."""
        self._arrivals: dict[int, tuple[int, int]] = {}
        """For the step of an `OpPhi`: the step of its label, and the parent's position."""
        self._last_uses = self._link()
        self.locations = inferred_locations(batch)

    def _phi_pairs(self, position: int) -> dict[int, int]:
        start, end = self.batch.operand_starts[position : position + 2]
        named = self.batch.definitions[start + 2 : end].tolist()
        return dict(zip(named[1::2], named[::2], strict=False))

    def _link(self) -> NDArray[np.intp]:
        """By step: the last step that uses its result, or 0."""
        last_uses, visits = [0] * len(self.steps), self._visits
        calls, labels, parents = {-1: -1}, {0: 0}, {0: 0}  # each by depth
        is_label = (self._opcodes == Op.Label).tolist()
        for step, (position, depth, _, _) in enumerate(self.steps):
            calls[depth], before, operands = step, step, self._operands[position]
            self._callers.append(calls[depth - 1])
            if is_label[step]:
                parents[depth], labels[depth] = self.steps[labels.get(depth, 0)].position, step
            elif position in self._pairs:
                # All phis of a block read at once, on the edge, so one does not see another.
                before, parent = self._arrivals[step] = labels[depth], parents[depth]
                operands = (self._pairs[position][parent],)
            for operand in operands:
                if earlier := visits.get(operand):
                    last_uses[earlier[-1] if earlier[-1] < before else earlier[-2]] = step
            visits[position].append(step)
        return np.array(last_uses)

    # Where to go from a step. Each gives the last step if there is no such place.

    def over(self, step: int) -> int:
        """The next step that is in no call made by this one."""
        return self._first(step, self._depths <= self._depths[step])

    def out(self, step: int) -> int:
        """The caller's first step after this function has returned."""
        return self._first(step, self._depths < self._depths[step])

    def next_line(self, step: int) -> int:
        """The next step that comes from another line of the source."""
        files, lines = (column[self._positions] for column in self.locations[:2])
        return self._first(step, (lines > 0) & ((lines != lines[step]) | (files != files[step])))

    def next_visit(self, step: int, position: int) -> int | None:
        """The next step that executes an instruction, else the first; None if none does."""
        visits = self._visits.get(position)
        return visits[bisect_right(visits, step) % len(visits)] if visits else None

    def _first(self, step: int, wanted: NDArray[np.bool_]) -> int:
        later = wanted[step + 1 :]
        return step + 1 + int(later.argmax()) if later.any() else self.last

    # What is true at a step

    def stack(self, step: int) -> list[int]:
        """The steps of the calls that are under way, from the outermost, and then this step."""
        found = [step]
        while (caller := self._callers[found[0]]) >= 0:
            found.insert(0, caller)
        return found

    def way(self, step: int) -> NDArray[np.intp]:
        """The positions of the labels that this call of the function has passed, in order."""
        own = slice(self._callers[step] + 1, step + 1)
        is_passed = (self._opcodes[own] == Op.Label) & (self._depths[own] == self._depths[step])
        return np.asarray(self._positions[own][is_passed])

    def value(self, step: int, position: int) -> Any:
        """What an instruction last gave in this call of its function, or None."""
        latest = self._latest(position, step + 1)
        is_pending = latest == step and self._opcodes[step] == Op.FunctionCall
        return None if latest <= self._callers[step] or is_pending else self.steps[latest].value

    def is_stale(self, step: int, position: int) -> bool:
        """Has a loop gone round since an instruction gave its value?

        Then its block, or one that dominates it, has been entered again.
        """
        blocks, latest = cfg.blocks(self.batch), self._latest(position, step + 1)
        block = int(blocks.at(np.array([position]))[0])
        while block >= 0 and self._latest(int(blocks.rows[block]), step + 1) <= latest:
            block = int(dominators(self.batch).parents[block])
        return block >= 0

    def operands(self, step: int) -> list[Known]:
        """Those that have a value, each once."""
        positions = dict.fromkeys(self._operands[self.steps[step].position])
        known = (self._before(step, position) for position in positions)
        return [each for each in known if each.value is not None]

    def choices(self, step: int) -> list[Choice]:
        """Empty unless the step is an `OpPhi`."""
        if step not in self._arrivals:
            return []
        label, came_from = self._arrivals[step]
        return [
            Choice(parent, self._before(label, operand), True)
            if parent == came_from
            else Choice(parent, Known(operand, None), False)
            for parent, operand in self._pairs[self.steps[step].position].items()
        ]

    def live(self, step: int) -> list[Known]:
        """This call's earlier results that a later step uses, newest first, without variables."""
        own = slice(self._callers[step] + 1, step)
        is_live = (self._last_uses[own] > step) & (self._opcodes[own] != Op.Variable)
        found = (self.steps[each] for each in own.start + np.flatnonzero(is_live)[::-1])
        return [Known(each.position, each.value) for each in found if each.value is not None]

    def variables(self, step: int) -> list[Held]:
        """The local ones of the calls under way, from the innermost, and then the global ones."""
        functions = self.batch.scopes.function
        frames = {functions[self.steps[each].position]: each for each in self.stack(step)}
        found = []
        for history in self._histories:
            position = history.variable.declaration.position if history.variable else 0
            is_local = history.variable is not None and history.variable.argument is None
            made, rank = -1, 1
            if is_local and functions[position]:
                made, frame = self._latest(position, step + 1), frames.get(functions[position])
                if frame is None or made <= self._callers[frame]:
                    continue
                rank = -self.steps[frame].depth
            at = bisect_right(history.steps, step) - 1
            written = history.steps[at]
            held = Held(history, history.contents[at], written >= made, written == step)
            found.append(((rank, position), held))
        return [held for _, held in sorted(found, key=lambda pair: pair[0])]

    def _latest(self, position: int, before: int) -> int:
        visits = self._visits.get(position, [])
        return visits[count - 1] if (count := bisect_left(visits, before)) else -1

    def _before(self, step: int, position: int) -> Known:
        latest = self._latest(position, step)
        value = self.steps[latest].value if latest >= 0 else self._constants.get(position)
        return Known(position, value)
