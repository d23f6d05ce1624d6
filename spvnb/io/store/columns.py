"""The user's columns of `modules` as plain Arrow columns, and back.

A column is accepted only if it comes back from Parquet with its dtype and values. The way back
needs the dtype's name and nothing of pandas' own metadata, which changes between its releases.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import dtype_name, dtype_named

_ARROW = "arrow"


class Column(NamedTuple):
    values: pa.ChunkedArray
    dtype: str
    """For a categorical, the dtype of its categories."""
    categories: pa.ChunkedArray | None = None
    ordered: bool = False


def parquet_bytes(table: pa.Table, **options: Any) -> bytes:
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", **options)
    return bytes(sink.getvalue())


def storable_columns(frame: pd.DataFrame) -> dict[str, Column]:
    """Raises SpirvError for the first column that would not come back as it is."""
    return {str(name): _checked(str(name), series) for name, series in frame.items()}


def restore(column: Column) -> "pd.Series[Any]":
    if column.categories is None:
        return _from_arrow(column.values, column.dtype)
    categories, values = (
        pd.Index(series := _from_arrow(array.drop_null(), column.dtype), dtype=series.dtype)
        for array in (column.categories, column.values)
    )
    codes = np.full(len(column.values), -1)
    codes[column.values.is_valid().to_numpy()] = categories.get_indexer(values)
    return pd.Series(pd.Categorical.from_codes(codes, categories, column.ordered))


def _checked(name: str, series: "pd.Series[Any]") -> Column:
    try:
        column = _store(series)
        categories = None if column.categories is None else _through_parquet(column.categories)
        stored = column._replace(values=_through_parquet(column.values), categories=categories)
        if _is_same(series.reset_index(drop=True), restore(stored)):
            return column
        why = "Parquet would change its values"
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        why = str(error.args[0] if error.args else error).partition("\n")[0]
    raise SpirvError(
        f"cannot store the column {name!r} of dtype {series.dtype} ({why}); nothing was written. "
        "Give it values of one plain type, for instance with astype(str)"
    )


def _store(series: "pd.Series[Any]") -> Column:
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return Column(_to_arrow(series), _stored_name(series.dtype))
    index, codes = series.dtype.categories, series.cat.codes.to_numpy()
    categories = _to_arrow(pd.Series(index, dtype=index.dtype))
    values = categories.take(pa.array(codes, mask=codes < 0))
    return Column(values, _stored_name(index.dtype), categories, bool(series.dtype.ordered))


def _stored_name(dtype: Any) -> str:
    return _ARROW if isinstance(dtype, pd.ArrowDtype) else dtype_name(dtype)


def _to_arrow(series: "pd.Series[Any]") -> pa.ChunkedArray:
    values = pa.table({"values": pa.array(series, from_pandas=True)}).column(0)
    if isinstance(values.type, pa.BaseExtensionType):  # intervals and periods
        return pa.chunked_array([part.storage for part in values.chunks], values.type.storage_type)
    return values


def _from_arrow(values: pa.ChunkedArray, name: str) -> "pd.Series[Any]":
    if name == _ARROW:
        return pd.Series(pd.arrays.ArrowExtensionArray(values))
    if name == "object":
        return pd.Series(values.to_pylist(), dtype=object)
    dtype = dtype_named(name)
    if hasattr(dtype, "__from_arrow__"):
        return pd.Series(dtype.__from_arrow__(values))
    return pd.Series(values.to_numpy().astype(dtype))


def _through_parquet(values: pa.ChunkedArray) -> pa.ChunkedArray:
    import pyarrow.parquet as pq

    data = parquet_bytes(pa.table({"values": values}))
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False).column(0)


def _is_same(before: "pd.Series[Any]", after: "pd.Series[Any]") -> bool:
    if isinstance(before.dtype, pd.CategoricalDtype):
        same_categories = before.cat.categories.equals(after.cat.categories)
        return same_categories and before.cat.codes.equals(after.cat.codes)
    if before.dtype == object:  # all kinds of null are one
        return before.isna().equals(after.isna()) and list(before.dropna()) == list(after.dropna())
    if isinstance(before.dtype, pd.StringDtype):  # whichever library holds the characters
        before = before.astype(after.dtype)
    return before.equals(after)
