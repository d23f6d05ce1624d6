"""The three stages of every statistic: count a batch, merge counts, finish with names and shares.

Merging counts in order gives the same table however the modules were cut into batches. That is what
lets threads and Dask share this code.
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
from spvnb.binary.series import concat_frames, labels_at, name_column, text_column
from spvnb.grammar import Grammar, grammar_at
from spvnb.grammar.model import UNKNOWN
from spvnb.stats.information import GROUPED_BY
from spvnb.stats.ordering import row_identity, row_order
from spvnb.support.arrays import Indices, Rows, indices, pooled_empty
from spvnb.support.errors import SpirvError
from spvnb.support.kernels import kernel
from spvnb.support.parallel import map_threads

GROUP = "_group"
EVERY_ROW = slice(None)
_WORTH_THREADS = 50_000
_MEASURES = (
    *("count", "share", "share_low", "share_high"),
    *("modules", "module_share", "module_share_low", "module_share_high"),
)
_SAME_AS_IN_MODULES = {"version", "generator"}


class Occurrences(NamedTuple):
    """The things that a statistic counts in a batch, module after module."""

    keys: Keys
    """Equal for things that count as the same; `SKIP` for those that do not count."""
    starts: Rows
    """Where each module's keys begin, then their number."""
    describe: Callable[[Indices], dict[str, Any]]
    """The statistic's `keys` columns, for the things at these indices."""
    weights: Indices | None = None
    """What each thing adds to the statistic's `weighed` column."""


class Statistic(ABC):
    keys: tuple[str, ...]
    """The columns that tell one row from another."""
    notes: tuple[str, ...] = ()
    """Columns that describe the first occurrence of each row. `annotate` makes them."""
    shares_within: tuple[str, ...] = ()
    """The keys that, beside the group, fix the total that `share` is a share of."""
    weighed: str | None = None
    """The column of summed weights: `count` itself, or one more."""
    by_class: bool = False
    """Whether the rows are also grouped by the class of their `opcode`."""

    @abstractmethod
    def occurrences(self, batch: Batch) -> Occurrences: ...

    def annotate(self, batch: Batch, items: Indices) -> dict[str, Any]:
        """The `notes` columns, for these indices into the batch's occurrences.

        It is asked only about rows that no earlier batch has, where merging can tell.
        """
        return {}

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        """The columns that users see before `count`, in the order that sorts the rows."""
        return {name: named(name, table[name], grammar) for name in (*self.keys, *self.notes)}


class CodeStatistic(Statistic):
    """Of things that belong to instructions, so that a run can count them as those ran."""

    def rows(self, batch: Batch) -> Rows | slice:
        """The instruction of each occurrence."""
        return EVERY_ROW


class SequenceStatistic(CodeStatistic):
    """Of instructions that follow one another: in a module, or in an invocation's steps."""

    @property
    @abstractmethod
    def span(self) -> int:
        """How many instructions lie from the first of a sequence to its last."""

    @abstractmethod
    def along(self, batch: Batch, rows: Rows | slice, starts: Rows) -> Occurrences:
        """A thing for each of `rows`: the sequence that it begins. None crosses one of `starts`."""

    def occurrences(self, batch: Batch) -> Occurrences:
        rows, starts = self.rows(batch), batch.instruction_starts
        if not isinstance(rows, slice):
            starts = indices(np.searchsorted(rows, starts))
        return self.along(batch, rows, starts)


def named(name: str, column: pa.ChunkedArray, grammar: Grammar) -> Any:
    if pa.types.is_large_string(column.type) or pa.types.is_dictionary(column.type):
        return text_column(column)
    if "opcode" in name:
        return name_column(column.to_numpy(), grammar.opcode_name)
    return column.to_numpy().astype(np.uint64 if column.type == pa.uint64() else np.int64)


class Cells(NamedTuple):
    """The counts by module, which weights and intervals need. A cell is a row in one module."""

    groups: Keys
    """Each module's value of `GROUP`."""
    sizes: Rows
    """How many cells each module has."""
    rows: Indices
    counts: Indices


Estimate = Callable[[Cells, Rows, Rows], dict[str, NDArray[np.float64]]]
"""The columns of shares, from the cells and from each row's total and group."""


class Counts(NamedTuple):
    table: pa.Table
    """The statistic's keys, the sums (`count`, `modules`), and with `by`, `GROUP`."""
    notes: Callable[[Indices], dict[str, Any]]
    """The statistic's notes for these rows of `table`. It may hold on to a batch: see `detach`."""
    labels: pd.DataFrame | None
    """For each value of `GROUP`, the columns of `by`; None if there is no `by`."""
    group_sizes: NDArray[np.int64]
    """The number of modules in each group."""
    headers: str | None
    cells: Cells | None = None


def count(
    statistic: Statistic,
    batch: Batch,
    found: Occurrences,
    labels: pd.DataFrame | None,
    repeats: NDArray[np.int64] | None = None,
    *,
    by_module: bool = False,
) -> Counts:
    """`labels` has a row for each module, with the columns to group by.

    `repeats` says how many times each thing counts, where that is not once. `by_module` keeps
    the `cells`.
    """
    keys, starts, describe, weights = found
    module_groups, labels = _group(labels, len(batch))
    codes, firsts = distinct(keys)
    if module_groups.any():
        grouped = np.repeat(module_groups << 32, np.diff(starts)) | codes
        codes, firsts = distinct(grouped)  # SKIP has every bit set, so it stays SKIP
    tallies = np.zeros(len(firsts) + 1, _TALLY)
    _tally(codes, indices(starts), tallies)
    columns = {**describe(firsts), "count": tallies["count"][1:], "modules": tallies["modules"][1:]}
    if labels is not None:
        columns[GROUP] = module_groups[np.searchsorted(starts, firsts, side="right") - 1]
    if repeats is not None:
        columns["count"] = _sums(codes, [repeats], len(firsts))
        weights = None if weights is None else weights * repeats
    if statistic.weighed:
        columns[statistic.weighed] = _sums(codes, [weights], len(firsts))

    def notes(rows: Indices) -> dict[str, Any]:
        return statistic.annotate(batch, firsts.take(rows))

    sizes, cells = np.bincount(module_groups), None
    if by_module:
        cells = _cells(
            codes, starts, module_groups, weights if statistic.weighed == "count" else None
        )
    return Counts(pa.table(columns), notes, labels, sizes, batch.headers, cells)


def _cells(codes: Indices, starts: Rows, groups: Keys, weights: Indices | None) -> Cells:
    # SKIP has every bit set, so it stays SKIP.
    places, firsts = distinct(np.repeat(np.arange(len(groups)) << 32, np.diff(starts)) | codes)
    counts = np.bincount(places + 1, weights, 1)[1:].astype(np.int32)
    return Cells(groups, np.diff(np.searchsorted(firsts, starts)), codes[firsts], counts)


_TALLY = np.dtype([("count", np.int32), ("modules", np.int32), ("last_module", np.int32)])


@kernel
def _tally(codes: Indices, starts: Indices, tallies: NDArray[np.void]) -> None:
    """Count each code in `tallies[code + 1]`. Modules are numbered from 1."""
    for module in range(1, len(starts)):
        held = codes[starts[module - 1] : starts[module]]
        for item in range(len(held)):
            tally = tallies[np.uint32(held[item] + 1)]
            tally["count"] += 1
            tally["modules"] += tally["last_module"] != module
            tally["last_module"] = module


def detach(counts: Counts) -> Counts:
    """With every note made now, so that the counts can be pickled and hold no batch."""
    return counts._replace(notes=partial(_rows_of, pa.table(_all_notes(counts))))


def _all_notes(counts: Counts) -> dict[str, Any]:
    return counts.notes(np.arange(len(counts.table), dtype=np.int32))


def _rows_of(notes: pa.Table, rows: Indices) -> dict[str, Any]:
    return {name: notes[name].take(rows) for name in notes.column_names}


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
        column = table[name]
        return column.take(firsts) if name in keys else _sums(codes, column.chunks, len(firsts))

    columns = {name: merged(name) for name in table.column_names}
    notes = partial(_rows_of, _first_notes(parts, firsts) if statistic.notes else pa.table({}))
    group_sizes = _sums(numbers, [sizes], numbers.max(initial=-1) + 1)
    cells = parts[0].cells and _merged_cells(parts, np.split(numbers, bases[1:-1]), codes)
    return Counts(pa.table(columns), notes, labels, group_sizes, parts[0].headers, cells)


def _merged_cells(parts: Sequence[Counts], groups: Sequence[Keys], codes: Indices) -> Cells:
    """`groups` renumbers each part's groups, and `codes` the rows of all their tables."""
    rows = np.split(codes, np.cumsum([len(part.table) for part in parts[:-1]]))
    renumbered = [
        cells._replace(groups=own_groups[cells.groups], rows=own_rows[cells.rows])
        for part, own_groups, own_rows in zip(parts, groups, rows, strict=True)
        if (cells := part.cells)
    ]
    return Cells._make(map(np.concatenate, zip(*renumbered, strict=True)))


def _first_notes(parts: Sequence[Counts], firsts: Indices) -> pa.Table:
    """The notes of these rows of the parts' tables, which are numbered through and in order."""
    bases = np.cumsum([0, *(len(part.table) for part in parts[:-1])], dtype=np.int32)
    shares = np.split(firsts, np.searchsorted(firsts, bases[1:]))
    asked = [(part, rows - base) for part, rows, base in zip(parts, shares, bases, strict=True)]
    asked = [(part, rows) for part, rows in asked if len(rows)] or asked[:1]
    return pa.concat_tables(map_threads(lambda ask: pa.table(ask[0].notes(ask[1])), asked))


def _each(work: Callable[[Any], Any], columns: Sequence[Any], rows: int) -> list[Any]:
    return map_threads(work, columns) if rows > _WORTH_THREADS else list(map(work, columns))


def _sums(codes: Rows, pieces: Sequence[Any], size: int) -> NDArray[np.int64]:
    """For each of `size` codes, the sum of its values, which come in pieces. SKIP is left out."""
    sums, start = np.zeros(size + 1, np.int64), 0
    for piece in pieces:
        values = np.require(piece, requirements=["C", "W"])
        _add_at(sums, indices(codes[start : start + len(values)]), values)
        start += len(values)
    return sums[1:]


@kernel
def _add_at(sums: Keys, codes: Indices, values: Rows) -> None:
    """Add each value to `sums[code + 1]`."""
    for item in range(len(codes)):
        sums[np.uint32(codes[item] + 1)] += values[item]


def finish(statistic: Statistic, counts: Counts, estimate: Estimate | None = None) -> pd.DataFrame:
    """The table that users see."""
    table = counts.table
    for name, column in _all_notes(counts).items():
        table = table.append_column(name, column)
    number, modules = (np.require(table[name], np.int64, "W") for name in ("count", "modules"))
    group = table[GROUP].to_numpy() if counts.labels is not None else np.zeros(len(table), np.intp)
    labels = {} if counts.labels is None else labels_at(counts.labels, group)
    shown = statistic.present(table, grammar_at(counts.headers))
    if statistic.by_class:
        labels["opclass"] = _classes(shown["opcode"], grammar_at(counts.headers))
    totals, sizes = number.sum(), counts.group_sizes.sum()
    within: Rows = group
    if labels or statistic.shares_within:
        wholes = [group, *(table[name] for name in statistic.shares_within)]
        within, firsts = row_identity(
            [*wholes, labels["opclass"]] if statistic.by_class else wholes
        )
        totals = _sums(within, [number], len(firsts)).take(within)
        sizes = counts.group_sizes.take(group)
    measures = {
        "count": number,
        "share": number / totals,
        "modules": modules,
        "module_share": modules / sizes,
    }
    if estimate and counts.cells:
        measures |= estimate(counts.cells, within, group)
        measures = {name: measures[name] for name in _MEASURES if name in measures}
    if statistic.weighed:
        measures[statistic.weighed] = np.array(table[statistic.weighed], np.int64)
    if clash := labels.keys() & {*shown, *measures} - _SAME_AS_IN_MODULES:
        cause = f"the statistic has a column of that name; write by='modules.{min(clash)}'"
        raise SpirvError(f"cannot group by {min(clash)!r}: {cause}")

    keys = [values for name, values in shown.items() if name not in statistic.notes]
    order = row_order(number, [*labels.values(), *keys])
    columns = labels | shown | measures
    ordered = _each(partial(_take, order), list(columns.values()), len(order))
    frame = pd.DataFrame(dict(zip(columns, ordered, strict=True)), copy=False)
    if groups := [*labels, *(name for name in statistic.shares_within if name == "type")]:
        frame.attrs[GROUPED_BY] = groups
    return frame


def _classes(opcodes: pd.Categorical, grammar: Grammar) -> pd.Categorical:
    """A name may go on, as `OpExtInst Sqrt` does."""
    specs = [grammar.core.by_name.get(name.split()[0]) for name in opcodes.categories]
    return name_column(opcodes.codes, lambda code: getattr(specs[code], "opclass", UNKNOWN))


def _take(order: Rows, values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values.take(order)
    return values.take(order, out=pooled_empty(len(order), values.dtype), mode="clip")
