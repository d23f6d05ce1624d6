"""The column types that every table shares: names, ids and modules."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import union_categoricals

from spvnb.binary.batch import Batch
from spvnb.grammar import Vocabulary
from spvnb.support.arrays import Rows
from spvnb.support.pandas_compat import STR


def from_codes(codes: NDArray[Any], categories: Sequence[str] | pa.Array) -> pd.Categorical:
    """A categorical over distinct strings. Code -1 is null."""
    dtype = pd.CategoricalDtype(pd.Index(pd.array(categories, dtype=STR)))
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def name_column(values: ArrayLike, name_of: Callable[[int], str | None]) -> pd.Categorical:
    """Integers as the names that they stand for, with only the names present, in order."""
    codes, numbers = pd.factorize(np.asarray(values))
    names = [name_of(number) for number in numbers.tolist()]
    categories = sorted({name for name in names if name is not None})
    ranks: dict[str | None, int] = {name: rank for rank, name in enumerate(categories)}
    lookup = np.array([ranks.get(name, -1) for name in names], np.int32)
    return from_codes(lookup.take(codes), categories)


def listed_column(codes: Rows, names: Sequence[str]) -> pd.Categorical:
    """The names at these codes, of which -1 is null, with only those present, in order."""
    ranks = np.zeros(len(names) + 1, np.int32)
    ranks[codes] = 1
    present = sorted(np.flatnonzero(ranks[:-1]).tolist(), key=names.__getitem__)
    ranks[present], ranks[-1] = np.arange(len(present)), -1
    return from_codes(ranks.take(codes), [names[code] for code in present])


def enumerant_column(values: Rows, kind: Vocabulary) -> pd.Categorical:
    """The names of these enumerants, with a negative value as null."""
    return name_column(values, lambda value: None if value < 0 else kind.name_of(value))


def text_column(texts: pa.Array | pa.ChunkedArray) -> pd.Categorical:
    """Arrow strings as a categorical with only the values present, in order."""
    # Before version 25, pyarrow cannot combine a dictionary array of no chunks.
    encoded = pc.dictionary_encode(texts if len(texts) else pa.array([], pa.large_string()))
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return _in_order(encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary)


def coded_column(codes: Rows, texts: pa.Array) -> pd.Categorical:
    """`text_column` of the texts at these codes, of which -1 is null, without repeating them."""
    encoded = pc.dictionary_encode(texts)
    distinct = np.append(encoded.indices.fill_null(-1).to_numpy(), -1)
    return _in_order(distinct.take(codes), encoded.dictionary)


def _in_order(codes: Rows, distinct: pa.Array) -> pd.Categorical:
    ranks = np.zeros(len(distinct) + 1, np.int32)
    ranks[codes] = 1
    used = np.flatnonzero(ranks[:-1])
    present = distinct.take(used)
    order = pc.sort_indices(present)
    ranks[used[order.to_numpy()]], ranks[-1] = np.arange(len(used)), -1
    return from_codes(ranks.take(codes), present.take(order))


def id_column(ids: ArrayLike) -> pd.arrays.IntegerArray:
    """Ids as UInt32, with 0 as null."""
    values = np.asarray(ids, np.uint32)
    return pd.arrays.IntegerArray(values, values == 0)


def module_column(batch: Batch, modules: ArrayLike) -> pd.Categorical:
    """The names of the modules at these indices."""
    return name_column(modules, batch.names.__getitem__)


def opcode_column(batch: Batch, opcodes: ArrayLike) -> pd.Categorical:
    return name_column(opcodes, batch.grammar.opcode_name)


def key_columns(batch: Batch, rows: Rows) -> dict[str, Any]:
    """`module` and `position` of these instructions, on which tables join."""
    modules = batch.modules_at(rows)
    positions = (rows - batch.instruction_starts[modules]).astype(np.int32)
    return {"module": module_column(batch, modules), "position": positions}


def concat_frames(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One table from those of several batches; categorical columns stay categorical."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if len(frames) == 1:
        return frames[0]
    columns: dict[str, Any] = {}
    for name, dtype in frames[0].dtypes.items():
        parts = [frame[name] for frame in frames]
        if isinstance(dtype, pd.CategoricalDtype):
            as_given = dtype.ordered or all(
                p.cat.categories.equals(dtype.categories) for p in parts
            )
            columns[str(name)] = union_categoricals(parts, sort_categories=not as_given)
        else:
            columns[str(name)] = pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns, copy=False)


def integer_column(values: Rows) -> pd.arrays.IntegerArray:
    """Numbers as Int64, with a negative one as null."""
    return pd.arrays.IntegerArray(values.astype(np.int64), values < 0)
