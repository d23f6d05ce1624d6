"""The three stages of every statistic: count a batch, merge counts, finish with names and shares.

Counts can be pickled, and merging them in order gives the same table however the modules were cut
into batches. That is what lets threads and Dask share this code.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, Rows
from spvnb.binary.decoder import Indices, Words
from spvnb.binary.distinct import Keys, distinct
from spvnb.binary.series import concat_frames, name_column, text_column
from spvnb.errors import SpirvError
from spvnb.grammar import Grammar, grammar_at
from spvnb.parallel import kernel
from spvnb.stats.ordering import combined_key, row_order

GROUP = "_group"
_SAME_AS_IN_MODULES = {"version", "generator"}


class Occurrences(NamedTuple):
    """The things that a statistic counts in a batch, module after module."""

    keys: Keys
    """Equal for things that count as the same; `SKIP` for those that do not count."""
    starts: Rows
    """Where each module's keys begin, then their number."""
    describe: Callable[[Indices], dict[str, Any]]
    """The statistic's `keys` and `notes` columns, for the things at these indices."""
    weights: Indices | None = None
    """What each thing adds to the statistic's `weighed` column."""


class Statistic(ABC):
    keys: tuple[str, ...]
    """The columns that tell one row from another."""
    notes: tuple[str, ...] = ()
    """Columns that follow from the keys; they are taken from the first occurrence."""
    shares_within: tuple[str, ...] = ()
    """The keys that, beside the group, fix the total that `share` is a share of."""
    weighed: str | None = None
    """The column of summed weights: `count` itself, or one more."""

    @abstractmethod
    def occurrences(self, batch: Batch) -> Occurrences: ...

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        """The columns that users see before `count`, in the order that sorts the rows."""
        return {name: named(name, table[name], grammar) for name in (*self.keys, *self.notes)}


def named(name: str, column: pa.ChunkedArray, grammar: Grammar) -> Any:
    if pa.types.is_large_string(column.type):
        return text_column(column)
    if "opcode" in name:
        return name_column(column.to_numpy(), grammar.opcode_name)
    return column.to_numpy().astype(np.uint64 if column.type == pa.uint64() else np.int64)


class Counts(NamedTuple):
    table: pa.Table
    """`GROUP`, the statistic's keys and notes, then sums: `count`, `modules` and any others."""
    labels: pd.DataFrame | None
    """For each value of `GROUP`, the columns of `by`; None if there is no `by`."""
    group_sizes: NDArray[np.int64]
    """The number of modules in each group."""
    headers: str | None


def count(statistic: Statistic, batch: Batch, labels: pd.DataFrame | None) -> Counts:
    """`labels` has a row for each module, with the columns to group by."""
    keys, starts, describe, weights = statistic.occurrences(batch)
    module_groups, labels = _group(labels, len(batch))
    codes, firsts = distinct(keys)
    if module_groups.any():
        grouped = np.repeat(module_groups << 32, np.diff(starts)) | codes
        codes, firsts = distinct(grouped)  # SKIP has every bit set, so it stays SKIP
    tallies = np.zeros((len(firsts) + 1, 4), np.int32)
    _tally(codes, starts.astype(np.uint32), codes[:0] if weights is None else weights, tallies)
    counts, modules, weighed, _ = tallies[1:].T.astype(np.int64, order="C")
    columns = {
        GROUP: module_groups[np.searchsorted(starts, firsts, side="right") - 1],
        **describe(firsts),
        "count": counts,
        "modules": modules,
    }
    if statistic.weighed:
        columns[statistic.weighed] = weighed
    return Counts(pa.table(columns), labels, np.bincount(module_groups), batch.headers)


@kernel
def _tally(codes: Indices, starts: Words, weights: Indices, out: Indices) -> None:
    """Row `code + 1` of `out`: occurrences, modules, weights, and the last module to hold it."""
    for module in range(1, len(starts)):
        for item in range(np.int64(starts[module - 1]), np.int64(starts[module])):
            row = np.uint32(codes[item] + 1)
            out[row, 0] += 1
            out[row, 1] += out[row, 3] != module
            out[row, 3] = module
            if len(weights):
                out[row, 2] += weights[item]


def _group(labels: pd.DataFrame | None, rows: int) -> tuple[Keys, pd.DataFrame | None]:
    """The group of each row, and each group's labels."""
    if labels is None:
        return np.zeros(rows, np.int64), None
    codes, firsts = distinct(combined_key([labels[name].array for name in labels.columns]))
    return codes.astype(np.int64), labels.iloc[firsts].reset_index(drop=True)


def merge(statistic: Statistic, parts: Sequence[Counts]) -> Counts:
    """Counts of different modules as one. `parts` must be in the modules' order."""
    if len(parts) == 1:
        return parts[0]
    labelled = [part.labels for part in parts if part.labels is not None]
    sizes = np.concatenate([part.group_sizes for part in parts])
    numbers, labels = _group(concat_frames(labelled) if labelled else None, len(sizes))
    bases = np.cumsum([0, *(len(part.group_sizes) for part in parts)])
    table = pa.concat_tables([part.table for part in parts]).combine_chunks()
    group = table[GROUP].to_numpy()
    if labelled:
        group = numbers[group + np.repeat(bases[:-1], [len(part.table) for part in parts])]
    codes, firsts = distinct(combined_key([group, *(table[name] for name in statistic.keys)]))
    columns = {GROUP: group[firsts]}
    for name in table.column_names[1:]:
        if name in (*statistic.keys, *statistic.notes):
            columns[name] = table[name].take(firsts)
        else:
            columns[name] = _sums(codes, table[name].to_numpy())
    return Counts(pa.table(columns), labels, _sums(numbers, sizes), parts[0].headers)


def _sums(codes: Rows, values: NDArray[np.int64]) -> NDArray[np.int64]:
    sums = np.zeros(codes.max(initial=-1) + 1, np.int64)
    np.add.at(sums, codes, values)
    return sums


def finish(statistic: Statistic, counts: Counts) -> pd.DataFrame:
    """The table that users see."""
    table = counts.table
    group, number, modules = (table[name].to_numpy() for name in (GROUP, "count", "modules"))
    labels = {} if counts.labels is None else _label_columns(counts.labels, group)
    shown = statistic.present(table, grammar_at(counts.headers))
    totals = group
    if statistic.shares_within:
        within = [table[name] for name in statistic.shares_within]
        totals = distinct(combined_key([group, *within])).codes
    measures = {
        "count": number,
        "share": number / _sums(totals, number)[totals],
        "modules": modules,
        "module_share": modules / counts.group_sizes[group],
    }
    if statistic.weighed:
        measures[statistic.weighed] = table[statistic.weighed].to_numpy()
    if clash := labels.keys() & {*shown, *measures} - _SAME_AS_IN_MODULES:
        raise SpirvError(f"cannot group by {min(clash)!r}: the statistic has a column of that name")

    keys = [values for name, values in shown.items() if name not in statistic.notes]
    order = row_order(number, [*labels.values(), *keys])
    columns = labels | shown | measures
    return pd.DataFrame({name: values.take(order) for name, values in columns.items()}, copy=False)


def _label_columns(labels: pd.DataFrame, group: NDArray[np.int64]) -> dict[str, Any]:
    columns = {str(name): values.array.take(group) for name, values in labels.items()}
    return {
        name: column.remove_unused_categories() if isinstance(column, pd.Categorical) else column
        for name, column in columns.items()
    }
