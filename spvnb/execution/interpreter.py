"""Takes a wave through a function's blocks, parting its lanes at branches and joining them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from spvnb.execution.code import Block, Function
from spvnb.execution.composites import take
from spvnb.execution.memory import Memory, Setting
from spvnb.execution.record import Record
from spvnb.execution.registers import Register
from spvnb.execution.wave import Wave
from spvnb.ir.semantics.values import Array, Lanes
from spvnb.support.errors import SpirvError


class Interpreter(Wave):
    """A function's position also names the register of what it returns."""

    def __init__(
        self,
        setting: Setting,
        numbers: Lanes,
        memory: Memory,
        record: Record,
        functions: Mapping[int, Function],
        constants: list[Any],
    ) -> None:
        super().__init__(setting.launch, numbers, memory, record, setting.variables.offset_bits)
        self.functions = functions
        self.values = constants.copy()
        """By position. Those of the current blocks have entries for the active lanes."""
        self.patience = 0
        self.on_long_run: Callable[[], None] = lambda: None
        """Called when `steps` passes `patience`. It raises, or gives more."""
        self.steps = 0
        self._registers: dict[int, Register] = {}
        self._running: set[int] = set()
        is_real = self.invocations >= 0
        self._is_real = None if is_real.all() else is_real
        self._subgroups = self.slots // self.launch.subgroup_size
        self._subgroup_sizes = np.bincount(self._subgroups, is_real).astype(np.intp)
        self._counted: tuple[Lanes | None, int, int, int] = None, 0, 0, 0

    def call(self, function: int, arguments: tuple[Any, ...]) -> Any:
        """Afterwards the active lanes are those that returned."""
        if function in self._running:
            raise SpirvError("a function calls itself, which shaders and kernels may not do")
        position, entered, blocks = self.position, self.lanes, self.functions[function]
        if self.observer and self._running:
            self.observer.step(self, position, None)
        self._running.add(function)
        self.arguments, self.depth = arguments, len(self._running) - 1
        waiting = {-1: (next(iter(blocks)), [entered])}
        returned, has_result = list[Lanes](), False
        while waiting:
            number, arrivals = waiting.pop(min(waiting))
            self.lanes, block = _joined(arrivals, entered), blocks[number]
            value = self._run(block)
            if not len(self.lanes):
                continue
            if block.route:
                self._branch(block, block.route(value), waiting)
            elif block.ending == "return":
                returned.append(self.lanes)
                if has_result := value is not None:
                    self._write(function, self.lanes, value)
            elif block.ending == "discard":
                self.record.discarded.append(self.active_invocations())
            else:
                self.report("unreachable", None, "reaches OpUnreachable, and stops")
        self._running.remove(function)
        self.position, self.depth = position, len(self._running) - 1
        self.lanes = _joined(returned, entered) if returned else entered[:0]
        return self._registers.pop(function).read(self.lanes) if has_result else None

    def _run(self, block: Block) -> Any:
        """Gives the value of its terminator."""
        lanes, values, registers, observer = self.lanes, self.values, self._registers, self.observer
        self._count_entry(block)
        for position in block.imports:
            values[position] = registers[position].read(lanes)
        value = None
        for position, compute, operands in block.steps:
            self.position = position
            value = values[position] = compute(self, *[values[each] for each in operands])
            if self.lanes is not lanes:
                self._drop(block, lanes, position)
                if not len(lanes := self.lanes):
                    return None
            if observer:
                notify = observer.returned if position in block.calls else observer.step
                notify(self, position, value)
        for position in block.exports:
            self._write(position, lanes, values[position])
        return value

    def phi(self, register: int) -> Any:
        return self._registers[register].read(self.lanes)

    def _drop(self, block: Block, before: Lanes, call: int) -> None:
        """Some lanes did not return from a call, so the block's values lose their entries."""
        self.record.losses[call] += self._real(before) - self._real(self.lanes)
        entries = np.searchsorted(before, self.lanes)
        done = (step.position for step in block.steps if step.position < call)
        for position in (*block.imports, *done):
            if self.values[position] is not None and len(entries):
                self.values[position] = take(self.values[position], entries)

    def _branch(
        self,
        block: Block,
        taken: list[tuple[int, Array | None]],
        waiting: dict[int, tuple[int, list[Lanes]]],
    ) -> None:
        for place, entries in taken:
            target, turn, phis = block.edges[place]
            lanes = self.lanes if entries is None else self.lanes[entries]
            for register, operand in phis:
                value = self.values[operand]
                self._write(register, lanes, value if entries is None else take(value, entries))
            waiting.setdefault(turn, (target, []))[1].append(lanes)
            self.record.jumps[block.number, target] += self._real(lanes)

    def _write(self, register: int, lanes: Lanes, value: Any) -> None:
        if register in self._registers:
            self._registers[register].write(lanes, value)
        else:
            self._registers[register] = Register(self.count, lanes, value)

    def _real(self, lanes: Lanes) -> int:
        return len(lanes) if self._is_real is None else int(np.count_nonzero(self._is_real[lanes]))

    def _count_entry(self, block: Block) -> None:
        self.steps += len(block.steps)
        if self.steps > self.patience:
            self.position = block.steps[0].position
            self.on_long_run()
        lanes, record = self.lanes, self.record
        if self._counted[0] is not lanes:
            real = lanes if self._is_real is None else lanes[self._is_real[lanes]]
            is_visited = np.zeros(len(self._subgroup_sizes), np.bool_)
            is_visited[self._subgroups[real]] = True
            sizes = self._subgroup_sizes[is_visited]
            self._counted = lanes, len(real), len(sizes), int(sizes.sum())
        _, entries, visits, capacity = self._counted
        record.entries[block.number] += entries
        record.visits[block.number] += visits
        record.capacities[block.number] += capacity


def _joined(arrivals: list[Lanes], entered: Lanes) -> Lanes:
    """Equal sets of lanes are the same array where that is cheap to see, which spares copies."""
    if len(arrivals) == 1:
        return arrivals[0]
    if sum(map(len, arrivals)) == len(entered):
        return entered
    return np.sort(np.concatenate(arrivals), kind="stable")
