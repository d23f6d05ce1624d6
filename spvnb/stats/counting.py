"""The three stages of every statistic: count a batch, merge counts, finish with names and shares.

Counts can be pickled, and merging them in order gives the same table however the modules were cut
into batches. That is what lets threads and Dask share this code.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, Rows
from spvnb.binary.decoder import Indices
from spvnb.binary.distinct import SKIP, Keys, distinct
from spvnb.binary.series import concat_frames, name_column, text_column
from spvnb.errors import SpirvError
from spvnb.grammar import Grammar, grammar_at
from spvnb.parallel import kernel
from spvnb.stats.ordering import combined_key, row_order

GROUP = "_group"
_MODULES_IN_GROUP = "_modules"
_MEASURES = ("count", "share", "modules", "module_share")


class Occurrences(NamedTuple):
    """The things that a statistic counts in a batch, module after module."""

    keys: Keys
    """Equal for things that count as the same; `SKIP` for those that do not count."""
    starts: Rows
    """Where each module's keys begin, then their number."""
    describe: Callable[[Indices], dict[str, Any]]
    """The statistic's `keys` and `notes` columns, for the things at these indices."""
    weights: Mapping[str, Indices] = {}
    """Columns to add up. One named `count` takes the place of 1 for each thing."""


class Statistic(ABC):
    keys: tuple[str, ...]
    """The columns that tell one row from another."""
    notes: tuple[str, ...] = ()
    """Columns that follow from the keys; they are taken from the first occurrence."""
    shares_within: tuple[str, ...] = ()
    """The keys that, beside the group, fix the total that `share` is a share of."""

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
    groups: pd.DataFrame
    """A row for each value of `GROUP`: the columns of `by`, and its number of modules."""
    headers: str | None


def count(statistic: Statistic, batch: Batch, labels: pd.DataFrame) -> Counts:
    """`labels` has a row for each module, with the columns to group by, if any."""
    keys, starts, describe, weights = statistic.occurrences(batch)
    module_groups, groups = _group(labels.assign(**{_MODULES_IN_GROUP: 1}))
    codes, firsts = distinct(keys)
    if len(groups) > 1:
        grouped = np.repeat(module_groups << 32, np.diff(starts)) | codes
        codes, firsts = distinct(np.where(codes == SKIP, SKIP, grouped))
    tallies = np.zeros((len(firsts) + 1, 3), np.int32)  # SKIP lands in the spare last row
    _tally(codes, starts.astype(np.int32), tallies)
    columns = {
        GROUP: module_groups[np.searchsorted(starts, firsts, side="right") - 1],
        **describe(firsts),
        "count": tallies[:-1, 0].astype(np.int64),
        "modules": tallies[:-1, 1].astype(np.int64),
    }
    for name, values in weights.items():
        columns[name] = np.bincount(codes + 1, values, len(firsts) + 1)[1:].astype(np.int64)
    return Counts(pa.table(columns), groups, batch.headers)


@kernel
def _tally(codes: Indices, starts: Indices, out: Indices) -> None:
    """Each row of `out`: occurrences, modules that hold it, the last of those counted from 1."""
    for module in range(1, len(starts)):
        for item in range(starts[module - 1], starts[module]):
            code = codes[item]
            out[code, 0] += 1
            out[code, 1] += out[code, 2] != module
            out[code, 2] = module


def _group(frame: pd.DataFrame) -> tuple[NDArray[np.int64], pd.DataFrame]:
    """The group of each row, and each group's labels and number of modules."""
    by = [name for name in frame.columns if name != _MODULES_IN_GROUP]
    if not by:
        total = pd.DataFrame({_MODULES_IN_GROUP: [frame[_MODULES_IN_GROUP].sum()]})
        return np.zeros(len(frame), np.int64), total
    grouped = frame.groupby(by, dropna=False, sort=False)
    return grouped.ngroup().to_numpy(np.int64), grouped.sum().reset_index()


def merge(statistic: Statistic, parts: Sequence[Counts]) -> Counts:
    """Counts of different modules as one. `parts` must be in the modules' order."""
    if len(parts) == 1:
        return parts[0]
    numbers, groups = _group(concat_frames([part.groups for part in parts]))
    bases = np.cumsum([0, *(len(part.groups) for part in parts)])
    table = pa.concat_tables([part.table for part in parts]).combine_chunks()
    group = numbers[table[GROUP].to_numpy() + np.repeat(bases[:-1], [len(p.table) for p in parts])]
    codes, firsts = distinct(combined_key([group, *(table[name] for name in statistic.keys)]))
    columns = {GROUP: group[firsts]}
    for name in table.column_names[1:]:
        if name in (*statistic.keys, *statistic.notes):
            columns[name] = table[name].take(firsts)
        else:
            columns[name] = np.bincount(codes, table[name].to_numpy(), len(firsts)).astype(np.int64)
    return Counts(pa.table(columns), groups, parts[0].headers)


def finish(statistic: Statistic, counts: Counts) -> pd.DataFrame:
    """The table that users see."""
    table, groups = counts.table, counts.groups
    group, number = table[GROUP].to_numpy(), table["count"].to_numpy()
    shown = statistic.present(table, grammar_at(counts.headers))
    labels = {str(name): _label(groups[name], group) for name in groups.columns[:-1]}
    if clash := labels.keys() & {*shown, *_MEASURES, *table.column_names} - {
        "version",
        "generator",
    }:
        raise SpirvError(f"cannot group by {min(clash)!r}: the statistic has a column of that name")
    columns = labels | shown

    totals = distinct(
        combined_key([group, *(table[name] for name in statistic.shares_within)])
    ).codes
    modules = table["modules"].to_numpy()
    measures = {
        "count": number,
        "share": number / np.bincount(totals, number)[totals],
        "modules": modules,
        "module_share": modules / groups[_MODULES_IN_GROUP].to_numpy()[group],
    }
    sums = table.column_names[table.column_names.index("modules") + 1 :]
    order = row_order(
        number, [values for name, values in columns.items() if name not in statistic.notes]
    )
    columns |= measures | {name: table[name].to_numpy() for name in sums}
    return pd.DataFrame({name: values.take(order) for name, values in columns.items()}, copy=False)


def _label(values: "pd.Series[Any]", group: NDArray[np.int64]) -> Any:
    column = values.array.take(group)
    return column.remove_unused_categories() if isinstance(column, pd.Categorical) else column
