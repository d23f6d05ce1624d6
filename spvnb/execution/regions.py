"""The bytes of one variable or buffer, in a copy for each lane or workgroup that has its own.

They are kept as *units* of one size, with the copies on the last axis, so that a load of the same
offset in every lane is a slice. Copies that have never differed are kept once. The unit shrinks
when an access is narrower than it, or lies across it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from spvnb.execution.layout import Leaf
from spvnb.ir.semantics.values import Array

Offsets = int | Array
"""In bytes: one for all lanes, or one for each."""
Columns = Array | None
"""For each lane, the copy that is its own; None if the lanes are the copies, all and in order."""


class _Units(NamedTuple):
    """Which units a leaf covers, when it starts at the first."""

    rows: Array
    is_run: bool
    per_scalar: int


class Region:
    def __init__(self, size: int, copies: int = 1, units: Array | None = None) -> None:
        self.size, self.copies = size, copies
        self.units = np.zeros((-(-size // 4), 1), np.uint32) if units is None else units

    def read(self, leaf: Leaf, offsets: Offsets, columns: Columns) -> Array:
        """The offsets are within bounds."""
        (rows, is_run, per_scalar), first = self._locate(leaf, offsets)
        units = self.units
        if units.shape[1] == 1:
            columns = None
        if not isinstance(first, int):
            block = units.reshape(-1).take(self._places(rows, first, columns))
        elif is_run:
            block = units[first : first + len(rows)]
            block = block.copy() if columns is None else block.take(columns, axis=1)
        else:
            block = units[rows + first] if columns is None else units[np.ix_(rows + first, columns)]
        lanes = block.shape[1]
        if per_scalar > 1:
            block = np.ascontiguousarray(block.reshape(-1, per_scalar, lanes).swapaxes(1, 2))
        value: Array = block.view(leaf.stored).reshape(*leaf.offsets.shape, lanes)
        return value if leaf.dtype is leaf.stored else value.astype(leaf.dtype)

    def write(self, leaf: Leaf, offsets: Offsets, columns: Columns, value: Array) -> None:
        """Where lanes write to the same place, the last one wins."""
        (rows, is_run, per_scalar), first = self._locate(leaf, offsets)
        lanes = value.shape[-1]
        block = value.astype(leaf.stored, copy=False).reshape(leaf.offsets.size, lanes)
        if per_scalar > 1:
            block = np.ascontiguousarray(block).view(self.units.dtype)
            block = block.reshape(-1, lanes, per_scalar).swapaxes(1, 2).reshape(-1, lanes)
        else:
            block = block.view(self.units.dtype)
        is_same_place = isinstance(first, int)
        if self.copies == 1:
            columns, block = None, block[:, -1:] if is_same_place else block
        elif self.units.shape[1] == 1 and not (is_same_place and columns is None and lanes == 1):
            self.units = self.units.repeat(self.copies, axis=1)
        if not isinstance(first, int):
            self.units.reshape(-1)[self._places(rows, first, columns)] = block
        elif columns is None:
            self.units[slice(first, first + len(rows)) if is_run else rows + first] = block
        elif len(rows) <= 4:  # NumPy scatters several times faster along one axis than along two.
            for row, part in zip(rows.tolist(), block, strict=True):
                self.units[first + row][columns] = part
        else:
            self.units[np.ix_(rows + first, columns)] = block

    def clear(self, columns: Columns) -> None:
        if columns is None or self.copies == 1:
            self.units = np.zeros((len(self.units), 1), self.units.dtype)
        elif self.units.shape[1] > 1 or self.units.any():
            if self.units.shape[1] == 1:
                self.units = self.units.repeat(self.copies, axis=1)
            self.units[:, columns] = 0

    def to_bytes(self) -> bytes:
        """Of the first copy."""
        return self.units[:, 0].tobytes()[: self.size]

    def chosen(self, columns: Array) -> "Region":
        """A new region with these copies."""
        units = self.units.copy() if self.units.shape[1] == 1 else self.units.take(columns, axis=1)
        return Region(self.size, len(columns), units)

    def _places(self, rows: Array, first: Array, columns: Columns) -> Array:
        width = self.units.shape[1]
        if width > 1:
            rows, first = rows * width, first * width
            first += np.arange(width) if columns is None else columns
        places: Array = rows[:, None] + first
        return places

    def _locate(self, leaf: Leaf, offsets: Offsets) -> tuple[_Units, Any]:
        """The units of a leaf, and the first of them."""
        unit = self.units.itemsize
        bits = offsets if isinstance(offsets, int) else int(np.bitwise_or.reduce(offsets))
        if (bits | leaf.alignment) % unit:
            unit = math.gcd(unit, bits, leaf.alignment)
            count, copies = self.units.shape
            finer = self.units.view(f"u{unit}").reshape(count, copies, self.units.itemsize // unit)
            self.units = np.ascontiguousarray(finer.swapaxes(1, 2)).reshape(-1, copies)
        if unit not in leaf.units:
            per_scalar = leaf.stored.itemsize // unit
            rows = np.add.outer(leaf.offsets // unit, np.arange(per_scalar)).reshape(-1)
            is_run = np.array_equal(rows, np.arange(len(rows)))
            leaf.units[unit] = _Units(rows, is_run, per_scalar)
        return leaf.units[unit], offsets // unit
