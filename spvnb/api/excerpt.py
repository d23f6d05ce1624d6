"""What a listing and a word view share: they can be sliced and highlighted."""

import copy
from collections.abc import Iterable
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.errors import NotFoundError, SpirvError
from spvnb.text.selection import Selection

Highlights = int | Iterable[int] | pd.DataFrame


class Excerpt:
    """Some instructions of one module. Immutable: each method gives a new one."""

    def __init__(self, batch: Batch, selection: Selection, count: int, limit: int | None) -> None:
        if limit is not None and limit < 1:
            raise SpirvError(f"limit must be at least 1, or None for no limit, not {limit}")
        self._batch, self._selection, self._count, self._limit = batch, selection, count, limit

    @property
    def positions(self) -> NDArray[np.intp]:
        """The positions of the instructions that it holds, in order."""
        return self._selection.positions.copy()

    def __len__(self) -> int:
        return len(self._selection.positions)

    __iter__ = None  # or Python would iterate by indexing, which counts positions in the module

    def __getitem__(self, key: slice | int | str) -> Self:
        """`[100:140]` or `[100]`, by positions in the module; or `["main"]`, a function."""
        if isinstance(key, str):
            return self.function(key)
        if not isinstance(key, slice):
            (position,) = self._checked([key + self._count if key < 0 else key]).tolist()
            key = slice(position, position + 1)
        start, stop, step = key.indices(self._count)
        if step != 1:
            raise SpirvError("instructions are sliced without a step")
        return self._with(self._selection.between(start, stop))

    def function(self, function: str | int | None = None) -> Self:
        """Only this function, by name or id; by default the first entry point."""
        from spvnb.flow.cfg import functions
        from spvnb.flow.naming import find_function

        found, number = functions(self._batch), find_function(self._batch, function)
        return self[int(found.rows[number]) : int(found.end_rows[number]) + 1]

    def highlight(self, positions: Highlights, *, context: int | None = None) -> Self:
        """With these instructions marked: a position, several, a mask, or rows of a table.

        With `context`, only they are kept, and that many instructions on either side of each.
        """
        if context is not None and context < 0:
            raise SpirvError(f"context must be 0 or more, not {context}")
        if isinstance(positions, pd.DataFrame):
            positions = self._own_rows(positions)
        given = [positions] if isinstance(positions, Integral | int) else list(positions)
        return self._with(self._selection.marking(self._checked(given), context))

    def _own_rows(self, table: pd.DataFrame) -> Iterable[int]:
        if "position" not in table:
            raise SpirvError("a table of instructions to highlight needs a column 'position'")
        if "module" in table:
            table = table[table["module"] == self._batch.names[0]]
        return table["position"]

    def _checked(self, given: list[int]) -> NDArray[np.intp]:
        values = np.array([value for value in given if not pd.isna(value)])
        if values.dtype == np.bool_ and len(values) == self._count:
            return np.flatnonzero(values)
        if len(values) and values.dtype.kind not in "iu":
            raise SpirvError("positions are whole numbers, or a mask with a flag per instruction")
        if len(outside := values[(values < 0) | (values >= self._count)]):
            cause = f"there is no position {outside[0]}: it has {self._count:,} instructions"
            raise NotFoundError(cause, source=self._batch.names[0])
        return np.unique(values).astype(np.intp)

    def _with(self, selection: Selection) -> Self:
        other = copy.copy(self)
        other._selection = selection
        return other
