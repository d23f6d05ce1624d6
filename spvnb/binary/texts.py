"""Columns of text that stay codes until a whole table is put together.

Making a pandas categorical holds the GIL and looks at every category, so a table of many batches
should do that once for each column, and not once for each batch.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT
from spvnb.grammar import Vocabulary
from spvnb.support.arrays import Rows
from spvnb.support.pandas_compat import categories_dtype

Columns = Mapping[str, Any]
"""A batch's part of a table: `Texts`, `Ordered`, NumPy arrays and pandas' nullable integers."""
_FEW = 200


class Texts(NamedTuple):
    """A text or null for each row."""

    codes: Rows
    """Indexes `values`; -1 is null."""
    values: Any
    """An Arrow array or a list. They may repeat, be null, or be in no row."""

    @staticmethod
    def of(texts: pa.Array) -> "Texts":
        encoded = pc.dictionary_encode(texts)
        return Texts(encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary)

    @staticmethod
    def named(numbers: ArrayLike, name_of: Callable[[int], str | None]) -> "Texts":
        """Integers as the names that they stand for."""
        keys = np.asarray(numbers).astype(np.int64)
        codes, firsts = distinct(keys ^ 1 << 62)  # `distinct` would skip -1
        return Texts(codes, list(map(name_of, keys[firsts].tolist())))

    @staticmethod
    def enumerants(values: Rows, kind: Vocabulary) -> "Texts":
        """A negative value is null."""
        return Texts.named(values, lambda value: None if value < 0 else kind.name_of(value))

    @staticmethod
    def modules(batch: Batch, modules: ArrayLike) -> "Texts":
        return Texts(np.asarray(modules, np.intp), _module_names(batch))

    @staticmethod
    def opcodes(batch: Batch, opcodes: ArrayLike) -> "Texts":
        return Texts.named(opcodes, batch.grammar.opcode_name)

    def array(self) -> pa.Array:
        values = self.values if isinstance(self.values, pa.Array) else pa.array(self.values, TEXT)
        return values.take(pa.array(self.codes, mask=self.codes < 0))

    def categorical(self) -> pd.Categorical:
        return _categorical([self])


class Ordered(NamedTuple):
    """One of a fixed scale of names for each row, so that the column can be compared with `<`."""

    codes: Rows
    """Indexes `names`; -1 is null."""
    names: tuple[str, ...]


@per_batch
def _module_names(batch: Batch) -> pa.Array:
    return pa.array(batch.names, TEXT)


def instruction_keys(batch: Batch, rows: Rows) -> dict[str, Any]:
    """`module` and `position` of these instructions, on which tables join."""
    modules = batch.modules_at(rows)
    positions = (rows - batch.instruction_starts[modules]).astype(np.int32)
    return {"module": Texts.modules(batch, modules), "position": positions}


def from_codes(codes: NDArray[Any], categories: Sequence[str] | pa.Array) -> pd.Categorical:
    """A categorical over distinct strings. Code -1 is null."""
    if isinstance(categories, list) and len(categories) <= _FEW:
        dtype = _kept_dtype(tuple(categories))
    else:
        dtype = categories_dtype(categories)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


@lru_cache(1024)
def _kept_dtype(categories: tuple[str, ...]) -> pd.CategoricalDtype:
    """Most columns have the same few names time and again."""
    return categories_dtype(list(categories))


def _categorical(parts: Sequence[Texts]) -> pd.Categorical:
    """With only the texts that are present, in order."""
    ranks = [np.zeros(len(part.values) + 1, np.int32) for part in parts]
    for part, flags in zip(parts, ranks, strict=True):
        flags[part.codes] = 1
    used = [flags[:-1].nonzero()[0] for flags in ranks]
    present = [
        values.take(at) if isinstance(values, pa.Array) else [values[n] for n in at.tolist()]
        for (_, values), at in zip(parts, used, strict=True)
    ]
    categories, places = _ranked(present)
    for flags, at in zip(ranks, used, strict=True):
        flags[at], flags[-1], places = places[: len(at)], -1, places[len(at) :]
    codes = [flags.take(part.codes) for part, flags in zip(parts, ranks, strict=True)]
    return from_codes(np.concatenate(codes), categories)


def _ranked(pieces: list[Any]) -> tuple[list[str] | pa.Array, Rows]:
    """The distinct texts in order, and the place of each given one among them; -1 for a null."""
    if sum(map(len, pieces)) <= _FEW:  # Python is quicker than several calls of Arrow
        texts = [
            text
            for each in pieces
            for text in (each if isinstance(each, list) else each.to_pylist())
        ]
        categories = sorted({text for text in texts if text is not None})
        by_text = {text: place for place, text in enumerate(categories)}
        return categories, np.array([by_text.get(text, -1) for text in texts], np.int32)
    arrays = [
        pa.array(each, TEXT) if isinstance(each, list) else each.cast(TEXT) for each in pieces
    ]
    codes, values = Texts.of(pa.concat_arrays(arrays))
    order, places = pc.sort_indices(values), np.full(len(values) + 1, -1, np.int32)
    places[order.to_numpy()] = np.arange(len(values))
    return values.take(order), places.take(codes)


def table_of(*parts: Columns) -> pd.DataFrame:
    """One table from the parts of several batches. It shares no memory with them."""
    columns: dict[str, Any] = {}
    for name, first in parts[0].items():
        pieces = [part[name] for part in parts]
        if isinstance(first, Texts):
            columns[name] = _categorical(pieces)
        elif isinstance(first, Ordered):
            codes = np.concatenate([each.codes for each in pieces])
            columns[name] = from_codes(codes, list(first.names)).as_ordered()
        elif isinstance(first, pd.arrays.IntegerArray):
            values = [each.to_numpy(first.dtype.type, na_value=0) for each in pieces]
            nulls = np.concatenate([each.isna() for each in pieces])
            columns[name] = pd.arrays.IntegerArray(np.concatenate(values), nulls)
        else:
            columns[name] = np.concatenate(pieces)
    return pd.DataFrame(columns, copy=False)
