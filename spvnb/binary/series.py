"""The column types that every table shares, ready for pandas: names, ids and modules."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike
from pandas.api.types import union_categoricals

from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT
from spvnb.binary.texts import Texts, instruction_keys
from spvnb.support.arrays import Rows


def name_column(values: ArrayLike, name_of: Callable[[int], str | None]) -> pd.Categorical:
    """Integers as the names that they stand for, with only the names present, in order."""
    return Texts.named(values, name_of).categorical()


def text_column(texts: pa.Array | pa.ChunkedArray) -> pd.Categorical:
    """Arrow strings as a categorical with only the values present, in order."""
    whole = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    return Texts.of(whole if len(whole) else pa.array([], TEXT)).categorical()


def id_column(ids: ArrayLike) -> pd.arrays.IntegerArray:
    """Ids as UInt32, with 0 as null."""
    values = np.asarray(ids, np.uint32)
    return pd.arrays.IntegerArray(values, values == 0)


def module_column(batch: Batch, modules: ArrayLike) -> pd.Categorical:
    """The names of the modules at these indices."""
    return Texts.modules(batch, modules).categorical()


def opcode_column(batch: Batch, opcodes: ArrayLike) -> pd.Categorical:
    return Texts.opcodes(batch, opcodes).categorical()


def key_columns(batch: Batch, rows: Rows) -> dict[str, Any]:
    """`module` and `position` of these instructions, on which tables join."""
    keys = instruction_keys(batch, rows)
    return keys | {"module": keys["module"].categorical()}


def labels_at(labels: pd.DataFrame, rows: Rows) -> dict[str, Any]:
    """The columns of these rows. A categorical one keeps only the categories that are present."""
    columns = {str(name): values.array.take(rows) for name, values in labels.items()}
    return {
        name: column.remove_unused_categories() if isinstance(column, pd.Categorical) else column
        for name, column in columns.items()
    }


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


def position_column(batch: Batch, rows: Rows) -> pd.arrays.IntegerArray:
    """The positions of these rows as Int32, with -1 as null."""
    return pd.arrays.IntegerArray(batch.positions_at(np.maximum(rows, 0)), rows < 0)
