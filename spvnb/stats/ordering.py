"""Several columns as one integer, to tell rows apart and to sort them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.distinct import Distinct, Keys, distinct
from spvnb.support.arrays import pooled_empty


def row_identity(columns: Sequence[Any]) -> Distinct:
    """The distinct rows. A lone int64 column, which must not hold -1, is its own key."""
    if len(columns) == 1 and getattr(columns[0], "type", None) == pa.int64():
        return distinct(np.require(columns[0].to_numpy(), requirements="W"))
    return distinct(combined_key(columns))


def combined_key(columns: Sequence[Any]) -> Keys:
    """Equal where rows are equal. It sorts as the rows do, unless a column holds Arrow strings."""
    key, span = pooled_empty(len(columns[0]), np.int64), 1
    key.fill(0)
    for column in columns:
        codes = _codes(column)
        size = int(codes.max(initial=0)) + 1
        if size == 1:
            continue
        if span * size >= 1 << 63:
            key, span = _ranks(key), len(key)
        key *= size
        key += codes
        span *= size
    return key


def row_order(counts: NDArray[np.int64], keys: Sequence[Any]) -> NDArray[np.intp]:
    """By count descending, then by the keys, which tell every two rows apart."""
    by_key = np.argsort(combined_key(keys))
    # Few counts differ, and NumPy sorts 16-bit numbers in linear time.
    codes, firsts = distinct(counts)
    rarities = _ranks(-counts[firsts]).astype(np.min_scalar_type(len(firsts)))
    return by_key.take(np.argsort(rarities.take(codes).take(by_key), kind="stable"))


def _ranks(values: NDArray[Any]) -> Keys:
    return np.unique(values, return_inverse=True)[1].astype(np.int64)


def _codes(column: Any) -> NDArray[Any]:
    """Integers from 0 to below 2^32, with nulls last."""
    if isinstance(column, pa.ChunkedArray):
        if pa.types.is_large_string(column.type):
            encoded = pc.dictionary_encode(column.combine_chunks(), null_encoding="encode")
            return np.asarray(encoded.indices)
        column = column.to_numpy()
    if not isinstance(column, np.ndarray):
        column = column if isinstance(column, pd.Categorical) else pd.Categorical(column)
        return np.where(column.codes < 0, len(column.categories), column.codes.astype(np.int32))
    if column.dtype.kind in "iu" and column.min(initial=0) >= 0 and column.max(initial=0) < 1 << 32:
        return np.asarray(column.view(np.int64) if column.dtype == np.uint64 else column)
    return _ranks(column)
