"""Entropy and Huffman codes of any statistic's table."""

from collections.abc import Sequence
from typing import overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.support.errors import NotFoundError, did_you_mean, warn

By = str | Sequence[str] | None
GROUPED_BY = "spvnb.by"
"""In the `attrs` of a grouped statistic, which pandas passes on to its parts: those columns."""


@overload
def entropy(table: pd.DataFrame, *, by: None = None) -> float: ...
@overload
def entropy(table: pd.DataFrame, *, by: str | Sequence[str]) -> "pd.Series[float]": ...
def entropy(table: pd.DataFrame, *, by: By = None) -> "float | pd.Series[float]":
    """Work out the Shannon entropy of a table's counts, in bits.

    Parameters
    ----------
    table : pandas.DataFrame
        Any table with a `count` column, such as a statistic or a part of one.
    by : str or list of str, optional
        Columns of the table, each of whose groups gets an entropy of its own. A statistic that was
        itself grouped needs a `by`, and warns without one: give it the same columns, or `by=[]` to
        take groups and keys jointly.

    Returns
    -------
    float or pandas.Series
        The bits; with `by`, a Series with those of each group.

    Examples
    --------
    >>> stats = spvnb.examples().stats
    >>> round(spvnb.entropy(stats.opcodes()), 2)
    5.37
    >>> bits = spvnb.entropy(stats.transitions(), by="opcode")  # how open each leaves the next
    >>> bits[["OpAccessChain", "OpLoad"]].round(2).to_dict()
    {'OpAccessChain': 1.02, 'OpLoad': 4.61}
    """
    columns = _grouping(table, by)
    if not columns:
        return _entropy(table["count"])
    return (
        table.groupby(columns, dropna=False, observed=True)["count"].agg(_entropy).rename("entropy")
    )


def huffman(table: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """Work out how many bits each row of a table takes in a Huffman code.

    Parameters
    ----------
    table : pandas.DataFrame
        Any table with a `count` column, such as a statistic or a part of one.
    by : str or list of str, optional
        Columns of the table, each of whose groups gets a code of its own. A statistic that was
        itself grouped needs a `by`, and warns without one: give it the same columns, or `by=[]` to
        take groups and keys jointly.

    Returns
    -------
    pandas.DataFrame
        The table with the column `code_length`. A group of one row needs no bits.

    Examples
    --------
    >>> spvnb.huffman(spvnb.examples().stats.versions())[["version", "count", "code_length"]]
      version  count  code_length
    0     1.0    104            1
    1     1.3     41            2
    2     1.5     22            3
    3     1.4     15            4
    4     1.6      8            5
    5     1.2      4            6
    6     1.1      2            6
    """
    columns = _grouping(table, by)
    if not columns:
        return table.assign(code_length=_code_lengths(table["count"]))
    lengths = table.groupby(columns, dropna=False, observed=True)["count"].transform(_code_lengths)
    return table.assign(code_length=lengths)


def _grouping(table: pd.DataFrame, by: By) -> list[str]:
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"the table is a DataFrame with a count column, not {type(table).__name__}")
    columns = [by] if isinstance(by, str) else list(by or ())
    for column in ("count", *columns):
        if column not in table.columns:
            hint = did_you_mean(column, map(str, table.columns))
            raise NotFoundError(f"the table has no column {column!r}{hint}")
    grouped = table.attrs.get(GROUPED_BY, ()) if by is None else ()
    if mixed := [
        name for name in grouped if name in table and table[name].nunique(dropna=False) > 1
    ]:
        wanted = mixed if len(mixed) > 1 else mixed[0]
        warn(
            f"the table is grouped by {' and '.join(mixed)}, so the bits also tell which group a "
            f"row is in; give by={wanted!r} for each group alone, or by=[] if that is meant"
        )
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
