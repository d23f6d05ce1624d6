"""One run of a program, wave after wave.

A run is deterministic, so what is too large to keep, such as a trace, is had by running again.
"""

from functools import partial
from typing import Any

import numpy as np

from spvnb.execution.interpreter import Interpreter
from spvnb.execution.layout import ADDRESS
from spvnb.execution.limits import StepLimitError, check_bytes
from spvnb.execution.memory import Memory, Setting
from spvnb.execution.program import Program
from spvnb.execution.record import Record
from spvnb.execution.variables import FIRST_REFERENCE, Variable, handle_of
from spvnb.execution.wave import Access, Observer, Wave
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.ir.semantics.values import Array
from spvnb.support.errors import NotFoundError, SpirvError
from spvnb.support.progress import with_progress

_WAVE_LANES = 1 << 16
_WAVE_BYTES = 1 << 28
_FIRST_PROBE = 10_000


class Execution:
    """A finished run. It keeps the device's memory, the outputs, and the last wave's variables."""

    def __init__(self, program: Program, setting: Setting, max_steps: int) -> None:
        self.program, self.setting, self.launch = program, setting, setting.launch
        self._max_steps, together = max_steps, setting.launch.together
        shared = (each.type.size or 0 for each in program.variables if each.scope == "workgroup")
        group_bytes = program.bytes_per_lane * min(together, self.launch.lanes) + sum(shared)
        with program.placing_errors(program):
            check_bytes(group_bytes, "the values of the invocations that must run together")
        groups = min(_WAVE_LANES // together, _WAVE_BYTES // max(group_bytes, 1))
        self._wave_lanes = max(groups, 1) * together
        self.record, self.memory = Record(), Memory(setting)
        outputs = [each for each in program.variables if each.storage == Storage.Output]
        self._kept: dict[Variable, Array] = {}
        self._collect(
            [each for each in outputs if program.variables.is_named(each)], self.memory, self.record
        )

    def replay(self, observer: Observer, invocation: int | None = None) -> None:
        """Runs again for an observer: everything, or as much as one invocation depends on."""
        memory = Memory(self.setting)
        if invocation is None:
            waves = self._waves()
        elif self.record.wrote_to_device:
            lane = self.launch.lane_of(invocation)
            waves = [each for each in self._waves() if each.start <= lane]
        else:
            waves = [self._group_of(self.launch.lane_of(invocation))]
        for wave in waves:
            is_watched = invocation is None or wave is waves[-1]
            self._run(wave, memory, Record(), observer if is_watched else None)

    def array(self, variable: Variable, member: str | None = None) -> Any:
        """As NumPy, with an entry for each invocation or workgroup if those own the variable.

        An array of descriptors is a list, since its elements may differ in size.
        """
        self.program.position = variable.declaration.position
        with self.program.placing_errors(self.program):
            contents = self._contents(variable)
        return contents if member is None else contents[member]

    def to_bytes(self, variable: Variable) -> bytes:
        self.program.position = variable.declaration.position
        with self.program.placing_errors(self.program):
            if variable.scope != "device" or variable.shape or variable.type.form == "opaque":
                raise SpirvError(f"{variable.name} is not a single buffer, so it has no bytes")
            allocation = self.memory.at(variable.number)
        assert allocation
        return allocation.region.to_bytes()

    def pointee(self, address: int) -> Array:
        number, offset = divmod(int(address), 1 << self.program.variables.offset_bits)
        allocation = self.memory.at(number) if number >= FIRST_REFERENCE and not offset else None
        if allocation is None:
            cause = f"no buffer begins at the address {address:#x}"
            raise NotFoundError(cause, source=self.program.batch.names[0])
        return self.memory.read(allocation)[0, ...]

    def _contents(self, variable: Variable) -> Any:
        if variable.scope != "device":
            if variable not in self._kept:
                if self.launch.lanes <= self._wave_lanes:
                    self._keep(variable, self.memory, range(self.launch.lanes))
                else:
                    self._collect([variable], Memory(self.setting), Record())
            self._kept[variable].flags.writeable = False
            return self._kept[variable]
        numbers = range(
            variable.number, variable.number + self.setting.inputs.descriptors(variable)
        )
        parts = [self._descriptor(variable, number) for number in numbers]
        for length in reversed(variable.shape[1:]):
            parts = [parts[at : at + (length or 1)] for at in range(0, len(parts), length or 1)]
        return parts if variable.shape else parts[0]

    def _descriptor(self, variable: Variable, number: int) -> Any:
        types = self.program.types
        if not types.is_handle(variable.type):
            allocation = self.memory.at(number)
            assert allocation
            return self.memory.read(allocation)[0, ...]
        if types.declaration(variable.type).opcode == Op.TypeSampler:
            return self.memory.sampler(number)
        texture = self.memory.texture(number)
        assert texture
        return texture.array()

    def _collect(self, variables: list[Variable], memory: Memory, record: Record) -> None:
        waves = self._waves()
        try:
            for lanes in with_progress(waves, "Running", "waves") if waves[1:] else waves:
                self._run(lanes, memory, record)
                for variable in variables:
                    self._keep(variable, memory, lanes)
        except BaseException:  # After Ctrl-C, half of a variable must not pass for all of it.
            for variable in variables:
                self._kept.pop(variable, None)
            raise

    def _keep(self, variable: Variable, memory: Memory, lanes: range) -> None:
        allocation, launch = memory.at(variable.number), self.launch
        assert allocation
        array, count = memory.read(allocation), launch.count
        if variable.scope == "workgroup":
            count //= launch.together
            owners = np.array(lanes[:: launch.together]) // launch.together
        else:
            owners = launch.invocations(np.arange(lanes.start, lanes.stop))
        if variable not in self._kept:
            check_bytes(count * array[0].nbytes, f"{variable.name} in every invocation")
            self._kept[variable] = np.zeros((count, *array.shape[1:]), array.dtype)
        self._kept[variable][owners[owners >= 0]] = array[owners >= 0]

    def _waves(self) -> list[range]:
        lanes = range(self.launch.lanes)
        return [lanes[start : start + self._wave_lanes] for start in lanes[:: self._wave_lanes]]

    def _group_of(self, lane: int) -> range:
        start = lane - lane % self.launch.together
        return range(self.launch.lanes)[start : start + self.launch.together]

    def _run(
        self, lanes: range, memory: Memory, record: Record, observer: Observer | None = None
    ) -> Interpreter:
        program, numbers = self.program, np.arange(lanes.start, lanes.stop)
        wave = Interpreter(
            self.setting, numbers, memory, record, program.functions, program.constants
        )
        # Where groups cannot wait for one another, one alone ends if it does among the others.
        may_probe = len(lanes) > self.launch.together and not program.reads_atomically
        wave.patience = min(_FIRST_PROBE, self._max_steps) if may_probe else self._max_steps
        wave.on_long_run, wave.position = partial(self._check_progress, wave, lanes), program.entry
        with program.placing_errors(wave), np.errstate(all="ignore"):
            arguments = tuple(
                self._argument(wave, each)
                for each in program.variables
                if each.argument is not None
            )
            if wave.helpers is not None and not program.needs_quads:
                wave.lanes = np.flatnonzero(~wave.helpers)
            wave.observer = observer
            wave.call(program.entry, arguments)
        wave.on_long_run = lambda: None  # The cycle would keep the wave's values alive.
        return wave

    def _check_progress(self, wave: Interpreter, lanes: range) -> None:
        """Many lanes take long to reach the limit, so one group that is still going runs ahead."""
        lane = int(wave.lanes[0])
        if wave.steps > self._max_steps:
            invocation = int(self.launch.sources(np.array([lanes[lane]]))[0])
            cause = f"invocation {invocation:,} has not ended after {self._max_steps:,} steps"
            raise StepLimitError(f"{cause}; if this is no endless loop, raise max_steps")
        probe = self._run(self._group_of(lanes[lane]), Memory(self.setting), Record())
        wave.patience = min(2 * max(probe.steps, wave.steps), self._max_steps)

    def _argument(self, wave: Wave, variable: Variable) -> Any:
        address, types = self.program.address(variable), self.program.types
        if variable.storage is not None:
            return address
        if types.is_handle(variable.type):
            return handle_of(np.array([variable.number], ADDRESS))
        return wave.load(Access.of(types.plan(variable.type)), address)
