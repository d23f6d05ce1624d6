"""Entropy and Huffman codes of any statistic's table."""

from collections.abc import Sequence
from typing import overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.support.errors import NotFoundError, did_you_mean

By = str | Sequence[str] | None


@overload
def entropy(table: pd.DataFrame, *, by: None = None) -> float: ...
@overload
def entropy(table: pd.DataFrame, *, by: str | Sequence[str]) -> "pd.Series[float]": ...
def entropy(table: pd.DataFrame, *, by: By = None) -> "float | pd.Series[float]":
    """Shannon entropy in bits of a table's `count` column, or of each group's part of it.

    `spvnb.entropy(corpus.stats.transitions(), by="opcode")` tells how open each opcode leaves
    the next one.
    """
    columns = _grouping(table, by)
    if not columns:
        return _entropy(table["count"])
    return (
        table.groupby(columns, dropna=False, observed=True)["count"].agg(_entropy).rename("entropy")
    )


def huffman(table: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """The table with `code_length`: the bits of each row's Huffman code, within its group.

    A group of one row needs no bits.
    """
    columns = _grouping(table, by)
    if not columns:
        return table.assign(code_length=_code_lengths(table["count"]))
    lengths = table.groupby(columns, dropna=False, observed=True)["count"].transform(_code_lengths)
    return table.assign(code_length=lengths)


def _grouping(table: pd.DataFrame, by: By) -> list[str]:
    columns = [by] if isinstance(by, str) else list(by or ())
    for column in ("count", *columns):
        if column not in table.columns:
            hint = did_you_mean(column, map(str, table.columns))
            raise NotFoundError(f"the table has no column {column!r}{hint}")
    return columns


def _entropy(counts: "pd.Series[int]") -> float:
    held = counts.to_numpy(np.float64)[counts > 0]
    return float(np.sum(held / held.sum() * np.log2(held.sum() / held)))


def _code_lengths(counts: "pd.Series[int]") -> NDArray[np.int64]:
    """Huffman's merging with two queues: sorted leaves, and the nodes, which arise in order."""
    order = np.argsort(-counts.to_numpy(), kind="stable")[::-1]
    weights, leaves = counts.to_numpy()[order].tolist(), len(order)
    parents = [0] * max(2 * leaves - 1, 0)
    leaf, node = 0, leaves
    for parent in range(leaves, len(parents)):
        weight = 0
        for _ in range(2):
            if leaf < leaves and (node == parent or weights[leaf] <= weights[node]):
                child, leaf = leaf, leaf + 1
            else:
                child, node = node, node + 1
            parents[child] = parent
            weight += weights[child]
        weights.append(weight)
    depths = [0] * len(parents)
    for child in range(len(parents) - 2, -1, -1):
        depths[child] = depths[parents[child]] + 1
    lengths = np.empty(leaves, np.int64)
    lengths[order] = depths[:leaves]
    return lengths
