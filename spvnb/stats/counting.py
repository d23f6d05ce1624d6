"""The three stages of every statistic: count a batch, merge counts, finish with names and shares.

Counts can be pickled, and merging them in order gives the same table however the modules were cut
into batches. That is what lets threads and Dask share this code.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import Keys, distinct
from spvnb.binary.series import concat_frames, name_column, text_column
from spvnb.grammar import Grammar, grammar_at
from spvnb.stats.ordering import row_identity, row_order
from spvnb.support.arrays import Indices, Rows, Words, pooled_empty
from spvnb.support.errors import SpirvError
from spvnb.support.kernels import kernel
from spvnb.support.parallel import map_threads

GROUP = "_group"
_WORTH_THREADS = 50_000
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
    if pa.types.is_large_string(column.type) or pa.types.is_dictionary(column.type):
        return text_column(column)
    if "opcode" in name:
        return name_column(column.to_numpy(), grammar.opcode_name)
    return column.to_numpy().astype(np.uint64 if column.type == pa.uint64() else np.int64)


class Counts(NamedTuple):
    table: pa.Table
    """The statistic's keys and notes, the sums (`count`, `modules`), and with `by`, `GROUP`."""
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
    counts, modules, weighed, latest = tallies = pooled_empty((4, len(firsts) + 1), np.int32)
    tallies.fill(0)
    sums = counts, modules, weighed, latest
    _tally(codes, starts.astype(np.uint32), codes[:0] if weights is None else weights, sums)
    columns = {**describe(firsts), "count": counts[1:], "modules": modules[1:]}
    if labels is not None:
        columns[GROUP] = module_groups[np.searchsorted(starts, firsts, side="right") - 1]
    if statistic.weighed:
        columns[statistic.weighed] = weighed[1:]
    return Counts(pa.table(columns), labels, np.bincount(module_groups), batch.headers)


@kernel
def _tally(codes: Indices, starts: Words, weights: Indices, out: tuple[Indices, ...]) -> None:
    """Add to entry `code + 1` of each column; `latest` is the last module to hold the code."""
    counts, modules, weighed, latest = out
    for module in range(1, len(starts)):
        for item in range(np.int64(starts[module - 1]), np.int64(starts[module])):
            entry = np.uint32(codes[item] + 1)
            counts[entry] += 1
            modules[entry] += latest[entry] != module
            latest[entry] = module
            if len(weights):
                weighed[entry] += weights[item]


def _group(labels: pd.DataFrame | None, rows: int) -> tuple[Keys, pd.DataFrame | None]:
    """The group of each row, and each group's labels."""
    if labels is None:
        return np.zeros(rows, np.int64), None
    codes, firsts = row_identity([labels[name].array for name in labels.columns])
    return codes.astype(np.int64), labels.iloc[firsts].reset_index(drop=True)


def merge(statistic: Statistic, parts: Sequence[Counts]) -> Counts:
    """Counts of different modules as one. `parts` must be in the modules' order."""
    if len(parts) == 1:
        return parts[0]
    labelled = [part.labels for part in parts if part.labels is not None]
    sizes = np.concatenate([part.group_sizes for part in parts])
    numbers, labels = _group(concat_frames(labelled) if labelled else None, len(sizes))
    bases = np.cumsum([0, *(len(part.group_sizes) for part in parts)])
    table = pa.concat_tables([part.table for part in parts], promote_options="permissive")
    if labelled:
        shifts = np.repeat(bases[:-1], [len(part.table) for part in parts])
        groups = numbers[table[GROUP].to_numpy() + shifts]
        table = table.drop_columns(GROUP).append_column(GROUP, [groups])
    keys = [*statistic.keys, *[GROUP] * bool(labelled)]
    codes, firsts = row_identity([table[name] for name in keys])

    def merged(name: str) -> Any:
        kept = name in (*keys, *statistic.notes)
        return table[name].take(firsts) if kept else _sums(codes, table[name].chunks)

    columns = dict(
        zip(table.column_names, _each(merged, table.column_names, len(table)), strict=True)
    )
    return Counts(pa.table(columns), labels, _sums(numbers, [sizes]), parts[0].headers)


def _each(work: Callable[[Any], Any], columns: Sequence[Any], rows: int) -> list[Any]:
    return map_threads(work, columns) if rows > _WORTH_THREADS else list(map(work, columns))


def _sums(codes: Rows, pieces: Sequence[Any]) -> NDArray[np.int64]:
    """For each code, the sum of its values, which come in pieces."""
    sums, start = pooled_empty(codes.max(initial=-1) + 1, np.int64), 0
    sums.fill(0)
    for piece in pieces:
        values = pooled_empty(len(piece), np.int64)
        values[:] = piece
        _add_at(sums, codes[start : start + len(piece)].astype(np.int32, copy=False), values)
        start += len(piece)
    return sums


@kernel
def _add_at(sums: Keys, codes: Indices, values: Keys) -> None:
    for index in range(len(codes)):
        sums[codes[index]] += values[index]


def finish(statistic: Statistic, counts: Counts) -> pd.DataFrame:
    """The table that users see."""
    table = counts.table
    number, modules = (np.require(table[name], np.int64, "W") for name in ("count", "modules"))
    group = table[GROUP].to_numpy() if counts.labels is not None else np.zeros(len(table), np.intp)
    labels = {} if counts.labels is None else _label_columns(counts.labels, group)
    shown = statistic.present(table, grammar_at(counts.headers))
    totals, sizes = number.sum(), counts.group_sizes.sum()
    if labels or statistic.shares_within:
        within = row_identity([group, *(table[name] for name in statistic.shares_within)]).codes
        totals, sizes = _sums(within, [number]).take(within), counts.group_sizes.take(group)
    measures = {
        "count": number,
        "share": number / totals,
        "modules": modules,
        "module_share": modules / sizes,
    }
    if statistic.weighed:
        measures[statistic.weighed] = np.array(table[statistic.weighed], np.int64)
    if clash := labels.keys() & {*shown, *measures} - _SAME_AS_IN_MODULES:
        raise SpirvError(f"cannot group by {min(clash)!r}: the statistic has a column of that name")

    keys = [values for name, values in shown.items() if name not in statistic.notes]
    order = row_order(number, [*labels.values(), *keys])
    columns = labels | shown | measures
    ordered = _each(partial(_take, order), list(columns.values()), len(order))
    return pd.DataFrame(dict(zip(columns, ordered, strict=True)), copy=False)


def _take(order: Rows, values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values.take(order)
    return values.take(order, out=pooled_empty(len(order), values.dtype), mode="clip")


def _label_columns(labels: pd.DataFrame, group: NDArray[np.int64]) -> dict[str, Any]:
    columns = {str(name): values.array.take(group) for name, values in labels.items()}
    return {
        name: column.remove_unused_categories() if isinstance(column, pd.Categorical) else column
        for name, column in columns.items()
    }
