"""Rows of plain values to frames with the column types that all of spvnb's tables have."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.binary.literals import TEXT
from spvnb.binary.series import id_column, text_column

Row = tuple[Any, ...]
Schema = Mapping[str, str]
"""Each column's kind: "text", "id", "int" (all three nullable), "float" or "bool"."""


def schema(text: str) -> Schema:
    """From words such as `name set:int used:bool`; a column is text unless it says otherwise."""
    columns = (word.partition(":") for word in text.split())
    return {name: kind or "text" for name, _, kind in columns}


def columns(kinds: Schema, rows: Sequence[Row]) -> dict[str, Any]:
    values = zip(*rows, strict=True) if rows else [()] * len(kinds)
    return {name: _column(kinds[name], each) for name, each in zip(kinds, values, strict=True)}


def frame(kinds: Schema, rows: Sequence[Row]) -> pd.DataFrame:
    return pd.DataFrame(columns(kinds, rows), copy=False)


def _column(kind: str, values: Sequence[Any]) -> Any:
    if kind == "text":
        return text_column(pa.array(values, TEXT))
    if kind == "id":
        return id_column([value or 0 for value in values])
    if kind != "int":
        return np.array(values, kind)
    try:
        numbers = pa.array(values, pa.int64())
    except OverflowError:  # only a nonsensical module has such sizes
        numbers = pa.array([n if n is None or abs(n) < 1 << 63 else None for n in values], "int64")
    nulls = numbers.is_null().to_numpy(zero_copy_only=False)
    return pd.arrays.IntegerArray(numbers.fill_null(0).to_numpy().copy(), nulls)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of plain values. JSON has no NaN or infinity, so those are None like any null."""
    plain = pa.Table.from_pandas(table.replace([np.inf, -np.inf], np.nan), preserve_index=False)
    rows: list[dict[str, Any]] = plain.to_pylist()
    return rows
