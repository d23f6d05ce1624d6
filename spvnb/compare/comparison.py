"""The tables of a comparison between two corpora. docs/columns.md defines the columns.

Less is better: a module is *helped* if a count fell, *hurt* if it rose, and *affected* either way.
A pair that lacks a figure on either side is left out of that metric alone.
Memory follows the number of distinct opcodes in each module, not modules times opcodes.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.distinct import distinct
from spvnb.binary.series import labels_at, name_column
from spvnb.compare.module_counts import ALIASES, METRICS, Counts
from spvnb.compare.module_figures import COSTS, OWN, Figures, own_metric
from spvnb.compare.pairing_keys import Pairs
from spvnb.grammar import Grammar
from spvnb.support.arguments import check_count
from spvnb.support.arrays import Indices, spans
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean
from spvnb.support.pandas_compat import STR

_CELLS_AT_ONCE = 1 << 20
_LARGEST_EXACT = 1 << 53


class Cells(NamedTuple):
    """One entry for each pair and each thing that is counted in it."""

    pairs: Indices
    codes: Indices
    before: NDArray[Any]
    after: NDArray[Any]


Infer = Callable[[Cells, Indices, NDArray[np.int64]], dict[str, NDArray[np.float64]]]
"""More columns of a table, from its cells, the row of each cell, and the group of each pair."""


class Tally:
    def __init__(
        self, before: Counts, after: Counts, figures: Sequence[Figures], pairs: Pairs
    ) -> None:
        self.opcodes = sorted({*before.opcodes, *after.opcodes})
        self.sides = before.with_opcodes(self.opcodes), after.with_opcodes(self.opcodes)
        self.figures, self.pairs = figures, pairs

    @cached_property
    def opcode_cells(self) -> Cells:
        width, total = len(self.opcodes), len(self.pairs.labels)
        step = max(_CELLS_AT_ONCE // max(width, 1), 1)
        pieces = [np.empty((4, 0), np.int32)]
        for start in range(0, total, step):
            window = np.zeros((2, min(step, total - start), width), np.int32)
            for plane, counts, modules in zip(window, self.sides, self.pairs[1:], strict=True):
                chosen = np.asarray(modules[start : start + step])
                rows, entries = spans(counts.starts[chosen], counts.starts[chosen + 1])
                np.add.at(plane, (rows, counts.codes[entries]), counts.counts[entries])
            rows, codes = np.nonzero(window[0] | window[1])
            pieces.append(np.array([rows + start, codes, *window[:, rows, codes]], np.int32))
        return Cells._make(np.concatenate(pieces, axis=1))

    def is_opcode(self, metric: str) -> bool:
        return metric not in METRICS and not self._is_figure(metric)

    def _is_figure(self, metric: str) -> bool:
        return metric in COSTS or any(metric in side.own for side in self.figures)

    def _values(self, metric: str) -> NDArray[Any]:
        """One row for before and one for after: each pair's value, or NaN."""
        chosen = self.pairs[1:]
        if metric in METRICS:
            counts = (side.metrics[:, METRICS.index(metric)] for side in self.sides)
            return np.array([side[at] for side, at in zip(counts, chosen, strict=True)])
        if self._is_figure(metric):
            figures = (side.of(metric) for side in self.figures)
            return np.array([side[at] for side, at in zip(figures, chosen, strict=True)])
        values = np.zeros((2, len(self.pairs.labels)), np.int64)
        if metric in self.opcodes:
            cells = self.opcode_cells
            own = np.flatnonzero(cells.codes == self.opcodes.index(metric))
            values[:, cells.pairs[own]] = cells.before[own], cells.after[own]
        return values

    def cells(self, metrics: Sequence[str]) -> Cells:
        """They hold integers unless a figure is a fraction, or too large to be summed as one."""
        values = np.stack([self._values(metric) for metric in metrics], axis=1)
        codes, pairs = np.nonzero(~np.isnan(values).any(axis=0))
        known = values[:, codes, pairs]
        is_whole = not (known % 1).any() and np.abs(known).sum() < _LARGEST_EXACT
        before, after = known.astype(np.int64) if is_whole else known
        return Cells(pairs.astype(np.int32), codes.astype(np.int32), before, after)

    def metric_named(self, metric: str, grammar: Grammar) -> str:
        """The own name of a metric or an opcode, which may be given by an alias."""
        metric = ALIASES.get(metric, metric)
        if metric in (*METRICS, *self.opcodes):
            return metric
        if metric in grammar.core.by_name:
            return grammar.opcode_name(grammar.core.by_name[metric].value)
        own = [name for side in self.figures for name in side.own]
        for name in (metric, own_metric(str(metric).removeprefix(OWN))):
            if self._is_figure(name):
                return name
        hint = did_you_mean(str(metric), [*METRICS, *COSTS, *own, *self.opcodes]) or (
            f"; use {', '.join(METRICS)}, an opcode, a column of costs, or a column of your own"
        )
        raise NotFoundError(f"there is no metric {metric!r}{hint}")

    def changes(self, metric: str) -> pd.DataFrame:
        pairs, _, before, after = self.cells([metric])
        return pd.DataFrame(
            {
                "module": pd.array(self.pairs.labels, dtype=STR).take(pairs),
                "before": before,
                "after": after,
                "change": after - before,
                "relative_change": relative(after - before, before),
            }
        )

    def missing(self, metrics: Sequence[str]) -> pd.DataFrame:
        lacks = np.isnan(np.stack([self._values(metric) for metric in metrics], axis=1))
        codes, pairs = np.nonzero(lacks.any(axis=0))
        sides = (lacks[0] + 2 * lacks[1])[codes, pairs]
        return pd.DataFrame(
            {
                "metric": name_column(codes, metrics.__getitem__),
                "module": pd.array(self.pairs.labels, dtype=STR).take(pairs),
                "side": name_column(sides, {1: "before", 2: "after", 3: "both"}.get),
            }
        )

    def totals(
        self, metrics: Sequence[str], labels: pd.DataFrame, infer: Infer | None = None
    ) -> pd.DataFrame:
        """`labels` has a row for each pair, with the columns to group by, if any."""
        return _summary(self.cells(metrics), "metric", metrics, labels, infer, by_change=False)

    def opcode_totals(self, labels: pd.DataFrame, infer: Infer | None = None) -> pd.DataFrame:
        return _summary(self.opcode_cells, "opcode", self.opcodes, labels, infer, by_change=True)

    @property
    def compared(self) -> list[NDArray[np.intp]]:
        """Each side's modules in the order of the pairs; all of them if there are no pairs."""
        if self.pairs.labels:
            return [self.pairs.before, self.pairs.after]
        return [np.arange(len(counts.metrics)) for counts in self.sides]

    def distinctive(
        self, infer: Callable[[NDArray[np.intp]], dict[str, Any]] | None = None
    ) -> pd.DataFrame:
        """Over `compared`. `infer` gives more columns, for the opcodes with these codes."""
        totals, module_counts, sizes = [], [], []
        for counts, compared in zip(self.sides, self.compared, strict=True):
            chosen = np.zeros(len(counts.metrics), np.bool_)
            chosen[compared] = True
            kept = np.repeat(chosen, np.diff(counts.starts))
            totals.append(np.bincount(counts.codes[kept], counts.counts[kept], len(self.opcodes)))
            module_counts.append(np.bincount(counts.codes[kept], minlength=len(self.opcodes)))
            sizes.append(max(int(chosen.sum()), 1))
        present = np.flatnonzero(totals[0] + totals[1])
        shares = np.array([total[present] / max(total.sum(), 1) for total in totals])
        ratios = np.where(shares > 0, shares / shares.mean(axis=0), 1)
        favoured = np.sign(shares[1] - shares[0]).astype(np.int64)
        table = {
            "opcode": name_column(present, self.opcodes.__getitem__),
            "commoner_in": name_column(favoured, {-1: "before", 1: "after"}.get),
            "divergence": np.maximum((shares * np.log2(ratios)).mean(axis=0), 0),
            "before_share": shares[0],
            "after_share": shares[1],
            "before_module_share": module_counts[0][present] / sizes[0],
            "after_module_share": module_counts[1][present] / sizes[1],
            **(infer(present) if infer else {}),
        }
        return pd.DataFrame(table).sort_values(
            ["divergence", "opcode"], ascending=[False, True], ignore_index=True
        )


def relative(change: NDArray[Any], before: NDArray[Any]) -> NDArray[np.float64]:
    """The change as a fraction: 0 where nothing changed, and infinite for a rise from nothing."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(change == 0, 0.0, change / np.abs(before))


def _summary(
    cells: Cells,
    title: str,
    names: Sequence[str],
    labels: pd.DataFrame,
    infer: Infer | None,
    by_change: bool,
) -> pd.DataFrame:
    groups: NDArray[Any] = np.zeros(len(labels), np.int64)
    if len(labels.columns) and len(labels):
        groups = (
            labels.groupby(list(labels.columns), dropna=False, observed=True).ngroup().to_numpy()
        )
    rows, firsts = distinct(groups[cells.pairs] << 32 | cells.codes)
    changed = np.flatnonzero(cells.before != cells.after)

    def total(values: NDArray[Any], among: NDArray[np.intp] | slice = slice(None)) -> NDArray[Any]:
        sums = np.bincount(rows[among], values, len(firsts))
        return sums if values.dtype.kind == "f" else sums.astype(np.int64)

    before, after = total(cells.before), total(cells.after)
    old, new, change = cells.before[changed], cells.after[changed], after - before
    helped, hurt, affected_before = (total(each, changed) for each in (new < old, new > old, old))
    columns: dict[str, Any] = {
        title: name_column(cells.codes[firsts], names.__getitem__),
        "before": before,
        "after": after,
        "change": change,
        "relative_change": relative(change, before),
        "affected": helped + hurt,
        "helped": helped,
        "hurt": hurt,
        "affected_before": affected_before,
        "affected_after": affected_before + change,
        "affected_relative_change": relative(change, affected_before),
        **(infer(cells, rows, groups) if infer else {}),
    }
    if clash := columns.keys() & set(labels.columns):
        raise SpirvError(f"cannot group by {min(clash)!r}: the table has a column of that name")
    owners = cells.pairs[firsts]
    grouping = labels_at(labels, owners)
    sizes = [-(helped + hurt), -np.abs(change)] if by_change else []
    order = np.lexsort([cells.codes[firsts], *sizes, groups[owners]])
    return pd.DataFrame({name: each.take(order) for name, each in (grouping | columns).items()})


def distance(distinctive: pd.DataFrame) -> float:
    """The Jensen-Shannon distance, from the table of `Tally.distinctive`."""
    if not (distinctive["before_share"].any() and distinctive["after_share"].any()):
        return math.nan
    return min(math.sqrt(distinctive["divergence"].sum()), 1.0)


def extremes(changes: pd.DataFrame, top: int, in_proportion: bool, sign: int) -> pd.DataFrame:
    """The rows of `Tally.changes` that rose most or, with a `sign` of -1, fell most."""
    check_count("top", top, 0)
    order = ["relative_change", "change"][:: 1 if in_proportion else -1]
    table = changes[sign * changes["change"] > 0].sort_values(order, ascending=sign < 0)
    return table.head(top).reset_index(drop=True)
