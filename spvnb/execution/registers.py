"""A result that outlives its block, for lanes that may come to it at different times."""

from typing import Any

import numpy as np

from spvnb.execution.composites import leaves, mapped, spread, take
from spvnb.ir.semantics.values import Array, Lanes, Value


class Register:
    """The last write is kept as it came, since mostly the same lanes read it next."""

    __slots__ = ("_count", "_is_spilled", "_lanes", "_spill", "_value")

    def __init__(self, count: int, lanes: Lanes, value: Value) -> None:
        self._count, self._lanes, self._value = count, lanes, value
        self._spill: Value | None = None
        """With an entry for every lane of the wave."""
        self._is_spilled = False

    def write(self, lanes: Lanes, value: Value) -> None:
        if len(lanes) == self._count:
            self._spill = None
        elif lanes is not self._lanes:
            self._spilled()
        self._lanes, self._value, self._is_spilled = lanes, value, False

    def read(self, lanes: Lanes) -> Any:
        if lanes is self._lanes:
            return self._value
        if self._spill is None and (len(self._lanes) == self._count or self._is_shared()):
            return take(self._value, lanes)
        return take(self._spilled(), lanes)

    def _is_shared(self) -> bool:
        return all(leaf.shape[-1] == 1 for leaf in leaves(self._value))

    def _spilled(self) -> Value:
        if self._spill is None:
            self._spill = mapped(self._widened, self._value)
        elif not self._is_spilled:
            mapped(self._scatter, self._spill, self._value)
        self._is_spilled = True
        assert self._spill is not None
        return self._spill

    def _widened(self, value: Array) -> Array:
        if value.shape[-1] in (1, self._count):
            return np.array(spread(value, self._count), order="C")
        return self._scatter(np.zeros((*value.shape[:-1], self._count), value.dtype), value)

    def _scatter(self, whole: Array, value: Array) -> Array:
        whole[..., self._lanes] = value
        return whole
