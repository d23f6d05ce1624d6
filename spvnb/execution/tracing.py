"""What one invocation did, step by step, with its values as Python objects."""

from typing import Any, NamedTuple

import numpy as np

from spvnb.analysis.reflect.objects import Type
from spvnb.execution.code import Block
from spvnb.execution.composites import take
from spvnb.execution.memory import Allocation
from spvnb.execution.packing import as_numpy, as_python
from spvnb.execution.program import Program
from spvnb.execution.regions import Region
from spvnb.execution.running import Execution
from spvnb.execution.variables import Variable
from spvnb.execution.wave import Access, Observer, Part, Wave
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.ir.friendly import friendly_names

_SMALL, _LARGEST, _ALL_LARGE = 1 << 10, 1 << 20, 1 << 25
"""In bytes. A small variable is copied at each store, and larger ones until they fill a total."""
_SHOWN_OPERANDS = {Op.Store: 1, Op.ReturnValue: 0}


class TraceStep(NamedTuple):
    position: int
    depth: int
    """Of calls."""
    value: Any
    """The result, what is stored or returned, or what decides a branch; else None.

    A pointer or a handle is text, such as "&lights[2].color"."""
    lanes: int
    """A bit for each invocation of the subgroup that took this step together."""

    @property
    def active(self) -> int:
        return self.lanes.bit_count()


class History(NamedTuple):
    """What a variable held, as one invocation would have seen it."""

    name: str
    variable: Variable | None
    """None for a buffer that only a reference leads to."""
    size: int
    steps: list[int]
    """Those by which it had been written, by any invocation. The first is -1, for the start."""
    contents: list[Any]
    """After each of `steps`: NumPy, text for a pointer, or None if the variable is too large."""


class Recording(NamedTuple):
    steps: list[TraceStep]
    lane: int
    """The invocation's place in its subgroup."""
    constants: dict[int, Any]
    """By position, in the form of a step's value: those that the steps use."""
    histories: list[History]
    """Of the variables that were read or written."""


def trace(execution: Execution, invocation: int) -> list[TraceStep]:
    execution.replay(tracer := _Tracer(execution, invocation), invocation)
    return tracer.steps


def record(execution: Execution, invocation: int) -> Recording:
    """A trace, and what else it takes to know every value at every step."""
    execution.replay(recorder := _Recorder(execution, invocation), invocation)
    histories = list(recorder.histories.values())
    return Recording(recorder.steps, recorder.lane, recorder.constants, histories)


class _Tracer(Observer):
    def __init__(self, execution: Execution, invocation: int) -> None:
        self.steps: list[TraceStep] = []
        self.lane = 0
        self._program, self._invocation = execution.program, invocation
        self._calls: dict[int, int] = {}
        """By depth: the step of the call that is under way."""
        self._known: tuple[Any, Any, int] = None, None, 0

    def step(self, wave: Wave, position: int, value: Any) -> None:
        entry, lanes = self._find(wave)
        if entry is not None:
            shown = self._shown(wave, position, value, entry)
            self._calls[wave.depth] = len(self.steps)
            self.steps.append(TraceStep(position, wave.depth, shown, lanes))

    def returned(self, wave: Wave, position: int, value: Any) -> None:
        if (entry := self._find(wave)[0]) is not None:
            call, shown = self._calls[wave.depth], self._shown(wave, position, value, entry)
            self.steps[call] = self.steps[call]._replace(value=shown)

    def _find(self, wave: Wave) -> tuple[Any, int]:
        """The invocation's entry among the active lanes, or None, and the lanes beside it."""
        if self._known[0] is not wave.lanes:
            invocations = wave.active_invocations()
            entry = np.flatnonzero(invocations == self._invocation)
            self._known = wave.lanes, None, 0
            if len(entry):
                subgroups, places = np.divmod(wave.slots[wave.lanes], wave.launch.subgroup_size)
                beside = places[(subgroups == subgroups[entry]) & (invocations >= 0)].tolist()
                self.lane = int(places[entry[0]])
                self._known = wave.lanes, entry, sum(1 << place for place in beside)
        return self._known[1:]

    def _shown(self, wave: Wave, position: int, value: Any, entry: Any) -> Any:
        if value is None:
            return None
        batch, value = self._program.batch, take(value, entry)
        if (slot := _SHOWN_OPERANDS.get(batch.opcodes[position])) is not None:
            position = batch.definitions[batch.operand_starts[position] + slot]
        of = self._program.types.of(n) if (n := int(batch.scopes.type_id[position])) else None
        if of is None or not isinstance(value, tuple):
            return self._described(wave, of, value[..., 0].tolist())
        return as_python(as_numpy(of, value, 1)[0])

    def _described(self, wave: Wave, of: Type | None, value: Any) -> Any:
        if of and of.form == "pointer":
            return self._place(wave, self._program.types.pointee(of), value)
        if of and self._program.types.is_handle(of):
            names = map(wave.memory.name, dict.fromkeys(divmod(value, 1 << 32)))
            return " with ".join(name or "nothing" for name in names)
        return value

    def _place(self, wave: Wave, pointee: Type, address: int) -> str:
        bits = self._program.variables.offset_bits
        number, offset = divmod(address, 1 << bits)
        name = wave.memory.name(number)
        if name is None:
            return hex(address) if address else "null"
        if offset >> bits - 1:
            return f"&{name}[out of range]"
        found = self._program.variables.at(number)
        if (
            found
            and found[0].shape
            and pointee.form == "array"
            and pointee.peel()[1].id == found[0].type.id
        ):
            return f"&{found[0].name}"
        name = self._told_apart(name, found[0] if found else None)
        held = found[0].type if found else getattr(wave.memory.at(number), "type", pointee)
        return f"&{name}{_path(held, pointee, offset)}"

    def _told_apart(self, name: str, variable: Variable | None) -> str:
        """Locals often share a name, so they take the listing's, such as "param_1"."""
        if variable is None or variable.storage != Storage.Function or name.startswith("%"):
            return name
        return friendly_names(self._program.batch).of(variable.id)


class _Recorder(_Tracer):
    def __init__(self, execution: Execution, invocation: int) -> None:
        super().__init__(execution, invocation)
        self.constants: dict[int, Any] = {}
        self.histories: dict[Region, History] = {}
        self._unvisited = operands_by_position(execution.program)
        for block in _blocks(execution.program):
            passed_on = (operand for edge in block.edges for _, operand in edge.phis)
            self._unvisited[block.steps[-1].position] += tuple(passed_on)
        self._written: dict[Region, Allocation] = {}
        self._large_bytes = 0

    def step(self, wave: Wave, position: int, value: Any) -> None:
        if (entry := self._find(wave)[0]) is None:
            return
        for region, allocation in self._written.items():
            self.histories[region].steps.append(len(self.steps))
            self.histories[region].contents.append(self._contents(wave, allocation))
        self._written.clear()
        for operand in self._unvisited.pop(position, ()):
            if (constant := self._program.constants[operand]) is not None:
                self.constants[operand] = self._shown(wave, operand, constant, entry)
        super().step(wave, position, value)

    def access(self, wave: Wave, part: Part, access: Access, is_write: bool) -> None:
        allocation, entry = part.allocation, self._find(wave)[0]
        region, scope, name, held, variable = allocation
        is_own = entry is not None and (part.entries is None or entry[0] in part.entries)
        if held.form == "opaque" or (scope == "invocation" and not is_own):
            return
        if region not in self.histories:
            name, first = self._told_apart(name, variable), self._contents(wave, allocation)
            self.histories[region] = History(name, variable, region.size, [-1], [first])
        if is_write:
            self._written[region] = allocation

    def _contents(self, wave: Wave, allocation: Allocation) -> Any:
        if (size := allocation.region.size) > _SMALL:
            if size > min(_LARGEST, _ALL_LARGE - self._large_bytes):
                return None
            self._large_bytes += size
        lane = np.flatnonzero(wave.invocations == self._invocation)
        owners = {"invocation": lane, "workgroup": lane // wave.launch.together}
        contents = wave.memory.read(allocation, owners.get(allocation.scope))[0]
        if allocation.type.form == "pointer":
            return self._described(wave, allocation.type, int(contents))
        return contents


def operands_by_position(program: Program) -> dict[int, tuple[int, ...]]:
    """For each instruction that can be a step: the positions that define its operands."""
    return {step.position: step.operands for block in _blocks(program) for step in block.steps}


def _blocks(program: Program) -> list[Block]:
    return [block for function in program.functions.values() for block in function.values()]


def _path(whole: Type, part: Type, offset: int) -> str:
    """Such as "[2].color", from a region's type to the part of it that lies at an offset."""
    path = ""
    while offset or whole.id != part.id or whole.form != part.form:
        starts = [member.offset or 0 for member in whole.members]
        if before := [place for place, start in enumerate(starts) if start <= offset]:
            place = max(before, key=starts.__getitem__)
            path, offset = f"{path}.{whole.field_names[place]}", offset - starts[place]
            whole = whole.members[place].type
        elif whole.element and whole.stride:
            is_interleaved = whole.form == "matrix" and whole.row_major
            in_row = offset % (whole.matrix_stride or 1) if is_interleaved else offset
            index = in_row // whole.stride
            path, offset, whole = f"{path}[{index}]", offset - index * whole.stride, whole.element
        else:
            return f"{path} + {offset}" if offset else path
    return path
