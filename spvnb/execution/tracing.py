"""What one invocation did, step by step, with its values as Python objects."""

from typing import Any, NamedTuple

import numpy as np

from spvnb.analysis.reflect.objects import Type
from spvnb.execution.composites import take
from spvnb.execution.memory import Allocation
from spvnb.execution.packing import as_numpy, as_python
from spvnb.execution.running import Execution
from spvnb.execution.wave import Access, Observer, Part, Wave
from spvnb.grammar import Op

_LARGEST_WATCHED = 1 << 10
"""In bytes. A larger variable is not copied at each store."""
_SHOWN_OPERANDS = {Op.Store: 1, Op.ReturnValue: 0}


class TraceStep(NamedTuple):
    position: int
    depth: int
    """Of calls."""
    value: Any
    """The result, what is stored or returned, or what decides a branch; else None.

    A pointer or a handle is text, such as "&lights[2].color"."""
    active: int
    """How many invocations of the subgroup took this step together."""
    written: dict[str, Any]
    """By name: the variables that it stored to, as they are afterwards. Large ones are left out."""


def trace(execution: Execution, invocation: int) -> list[TraceStep]:
    execution.replay(tracer := _Tracer(execution, invocation), invocation)
    return tracer.steps


class _Tracer(Observer):
    def __init__(self, execution: Execution, invocation: int) -> None:
        self.steps: list[TraceStep] = []
        self._program, self._invocation = execution.program, invocation
        self._calls: dict[int, int] = {}
        """By depth: the step of the call that is under way."""
        self._written: list[Allocation] = []
        self._known: tuple[Any, Any, int] = None, None, 0

    def step(self, wave: Wave, position: int, value: Any) -> None:
        entry, active = self._find(wave)
        if entry is not None:
            written = {each.name: self._contents(wave, each, entry) for each in self._written}
            shown = self._shown(wave, position, value, entry)
            self._calls[wave.depth] = len(self.steps)
            self.steps.append(TraceStep(position, wave.depth, shown, active, written))
        self._written = []

    def returned(self, wave: Wave, position: int, value: Any) -> None:
        if (entry := self._find(wave)[0]) is not None:
            call, shown = self._calls[wave.depth], self._shown(wave, position, value, entry)
            self.steps[call] = self.steps[call]._replace(value=shown)

    def access(self, wave: Wave, part: Part, access: Access, is_write: bool) -> None:
        allocation, entry = part.allocation, self._find(wave)[0]
        is_small = allocation.region.size <= _LARGEST_WATCHED
        is_own = entry is not None and (part.entries is None or entry[0] in part.entries)
        if is_write and is_small and is_own and allocation.type.form != "opaque":
            self._written.append(allocation)

    def _find(self, wave: Wave) -> tuple[Any, int]:
        """The invocation's entry among the active lanes, or None, and how many are beside it."""
        if self._known[0] is not wave.lanes:
            invocations = wave.active_invocations()
            entry = np.flatnonzero(invocations == self._invocation)
            subgroups = wave.slots[wave.lanes] // wave.launch.subgroup_size
            active = np.count_nonzero(np.isin(subgroups, subgroups[entry]) & (invocations >= 0))
            self._known = wave.lanes, entry if len(entry) else None, int(active)
        return self._known[1:]

    def _contents(self, wave: Wave, allocation: Allocation, entry: Any) -> Any:
        contents = wave.memory.read(allocation, wave.columns(allocation, entry))[0]
        return self._described(wave, allocation.type, as_python(contents))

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
        held = found[0].type if found else getattr(wave.memory.at(number), "type", pointee)
        return f"&{name}{_path(held, pointee, offset)}"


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
            index = (
                offset % (whole.matrix_stride or 1) if is_interleaved else offset
            ) // whole.stride
            path, offset, whole = f"{path}[{index}]", offset - index * whole.stride, whole.element
        else:
            return f"{path} + {offset}" if offset else path
    return path
