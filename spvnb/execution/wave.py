"""A *wave* is as many lanes as run side by side. This is what its instructions see of it.

Lanes count from 0 in the wave. A value has entries for the active lanes only, so the mask is the
list of those, and an instruction does no work for the others.
"""

from typing import Any, NamedTuple

import numpy as np

from spvnb.execution.composites import leaves, mapped, take
from spvnb.execution.launches import Launch
from spvnb.execution.layout import Leaf, Plan
from spvnb.execution.memory import Allocation, Memory
from spvnb.execution.record import Problem, Record
from spvnb.execution.regions import Columns, Offsets
from spvnb.ir.semantics.values import Array, Lanes, Value


class Access(NamedTuple):
    """How an instruction goes to memory, apart from the address."""

    plan: Plan
    size: int

    @classmethod
    def of(cls, plan: Plan) -> "Access":
        return cls(plan, max((leaf.end for leaf in leaves(plan)), default=0))


class Part(NamedTuple):
    """Those of the active lanes whose access lies in one region."""

    allocation: Allocation
    offsets: Offsets
    columns: Columns
    entries: Array | None
    """Their places among the active lanes; None if they are all."""


class Observer:
    """Is told of everything that a wave does. The wave says which lanes are active."""

    def step(self, wave: "Wave", position: int, value: Any) -> None:
        """After an instruction; but before the callee of a call runs, and with no value."""

    def returned(self, wave: "Wave", position: int, value: Any) -> None:
        """After a call that some lanes came back from."""

    def access(self, wave: "Wave", part: Part, access: Access, is_write: bool) -> None:
        """Before memory is read or written, within its bounds."""


class Wave:
    def __init__(
        self, launch: Launch, numbers: Lanes, memory: Memory, record: Record, offset_bits: int
    ) -> None:
        """`numbers` are those that its lanes have in the launch."""
        memory.begin(numbers)
        self.launch, self.memory, self.record = launch, memory, record
        self.observer: Observer | None = None
        self.count = len(numbers)
        self.all = self.lanes = np.arange(self.count)
        self.invocations = launch.invocations(numbers)
        self.slots = launch.slots(self.all)
        self.helpers: Array | None = self.invocations < 0 if self.invocations.min() < 0 else None
        """Which lanes must not write to the device's memory; None if there are none."""
        self.position = 0
        self.depth = 0
        """Of calls."""
        self.arguments: tuple[Any, ...] = ()
        self._offset_bits, self._offset_mask = offset_bits, (1 << offset_bits) - 1

    def active_invocations(self, entries: Array | None = None) -> Array:
        """Of the active lanes, or of some of them; -1 for a helper that only fills a quad."""
        return self.invocations[self.lanes if entries is None else self.lanes[entries]]

    def report(
        self, kind: str, entries: Array | None, message: str, variable: str | None = None
    ) -> None:
        """A problem of the current instruction, in the active lanes at these entries."""
        invocations = self.active_invocations(entries)
        if len(invocations := invocations[invocations >= 0]):
            first = Problem(int(invocations[0]), message)
            key = self.position, kind, variable
            self.record.problems.setdefault(key, first).count += len(invocations)

    def demote(self) -> None:
        self.helpers = np.zeros(self.count, np.bool_) if self.helpers is None else self.helpers
        self.helpers[self.lanes] = True
        self.record.discarded.append(self.active_invocations())

    def pixels(self) -> Array:
        """The column and row of each active lane."""
        return np.asarray(take(self.memory.frag_coord()[:2], self.lanes))

    def load(self, access: Access, pointer: Array) -> Value:
        parts, plan = self.parts(access, pointer, is_write=False), access.plan
        if len(parts) == 1 and parts[0].entries is None and isinstance(plan, Leaf):
            allocation, offsets, columns, _ = parts[0]
            return allocation.region.read(plan, offsets, columns)

        def gather(leaf: Leaf) -> Array:
            value = np.zeros((*leaf.offsets.shape, len(self.lanes) if parts else 1), leaf.dtype)
            for allocation, offsets, columns, entries in parts:
                read = allocation.region.read(leaf, offsets, columns)
                if entries is None:
                    return read
                value[..., entries] = read
            return value

        loaded: Value = mapped(gather, plan)
        return loaded

    def store(self, access: Access, pointer: Array, value: Any) -> None:
        for allocation, offsets, columns, entries in self.parts(access, pointer, is_write=True):
            stored = value if entries is None else take(value, entries)
            if isinstance(access.plan, Leaf) and isinstance(stored, np.ndarray):
                allocation.region.write(access.plan, offsets, columns, stored)
                continue
            for leaf, part in zip(leaves(access.plan), leaves(stored), strict=True):
                allocation.region.write(leaf, offsets, columns, part)

    def columns(self, allocation: Allocation, entries: Array | None = None) -> Columns:
        if allocation.scope == "device":
            return None
        lanes = self.lanes if entries is None else self.lanes[entries]
        if allocation.scope == "workgroup":
            return lanes // self.launch.together
        return None if lanes is self.all else lanes

    def parts(self, access: Access, pointer: Array, *, is_write: bool) -> list[Part]:
        """The accesses that are within bounds. The others are reported."""
        if len(pointer) == 1:
            address = pointer.item()
            number, offset = address >> self._offset_bits, address & self._offset_mask
            parts = self._inside(access, number, offset, None, is_write)
        else:
            numbers = pointer >> np.uint64(self._offset_bits)
            offsets = (pointer & np.uint64(self._offset_mask)).view(np.int64)
            if (numbers == numbers[0]).all():
                parts = self._inside(access, int(numbers[0]), offsets, None, is_write)
            else:
                parts = []
                for number, entries in grouped(numbers):
                    parts += self._inside(access, number, offsets[entries], entries, is_write)
        if self.observer:
            for part in parts:
                self.observer.access(self, part, access, is_write)
        return parts

    def _inside(
        self, access: Access, number: int, offsets: Any, entries: Array | None, is_write: bool
    ) -> list[Part]:
        allocation = self.memory.at(number)
        last = allocation.region.size - access.size if allocation else -1
        kept = None
        if (offsets if isinstance(offsets, int) else offsets.max()) > last:
            kept = np.broadcast_to(offsets <= last, len(self.lanes if entries is None else entries))
            outside = ~kept if entries is None else entries[~kept]
            first = int(np.ravel(offsets)[0 if isinstance(offsets, int) else kept.argmin()])
            self._report_bounds(access, number, first, outside, is_write)
        if allocation is None:
            return []
        if is_write and allocation.scope == "device":
            self.record.wrote_to_device = True
            if self.helpers is not None:
                allowed = ~self.helpers[self.lanes if entries is None else self.lanes[entries]]
                kept = allowed if kept is None else kept & allowed
        if kept is not None:
            entries = np.flatnonzero(kept) if entries is None else entries[kept]
            offsets = offsets if isinstance(offsets, int) else offsets[kept]
            if not len(entries):
                return []
        return [Part(allocation, offsets, self.columns(allocation, entries), entries)]

    def _report_bounds(
        self, access: Access, number: int, offset: int, entries: Array, is_write: bool
    ) -> None:
        allocation, name = self.memory.at(number), self.memory.name(number)
        verb = "writes" if is_write else "reads"
        if name is None:
            message = f"{verb} through a pointer that leads nowhere"
        elif allocation is None or offset > self._offset_mask >> 1:
            message = f"{verb} {name} with an index out of range"
        else:
            size, end = allocation.region.size, offset + access.size
            message = f"{verb} bytes {offset:,} to {end:,} of {name}, which has {size:,}"
        self.report("out_of_bounds", entries, message, name)


def grouped(keys: Array) -> list[tuple[int, Array]]:
    """Each distinct key, with the entries that have it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(order, starts[1:]), strict=True))
