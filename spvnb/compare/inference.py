"""The intervals, effect sizes and tests in a comparison's tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats

from spvnb.compare.comparison import Cells
from spvnb.compare.differences import Ratio, interval, paired_p_values, share_p_values
from spvnb.compare.module_counts import Counts
from spvnb.stats.estimates import membership
from spvnb.stats.resampling import MOST_UNITS, Floats, Numbers, Resampling
from spvnb.stats.share_intervals import ShareIntervals, Wholes
from spvnb.support.parallel import map_threads

_ROWS_AT_ONCE = 256


@np.errstate(divide="ignore", invalid="ignore")
def change_columns(
    resampling: Resampling,
    clusters: Numbers,
    cells: Cells,
    rows: Numbers,
    groups: Numbers,
    *,
    absent_is_zero: bool,
) -> dict[str, Floats]:
    """`rows` has each cell's row of the table, and `clusters` and `groups` an entry for each pair.

    A pair without a cell has 0 on both sides if `absent_is_zero`, and else is left out.
    """
    units, change = resampling.units(clusters, groups), (cells.after - cells.before).astype(float)
    size, width = rows.max(initial=-1) + 1, units.max(initial=0) + 1

    def by_unit(values: NDArray[Any]) -> sparse.csr_array:
        places = rows, units[cells.pairs]
        return sparse.coo_array((values.astype(float), places), (size, width)).tocsr()

    changes, befores, owners = by_unit(change), by_unit(cells.before), np.arange(size)
    if absent_is_zero:
        shape = groups.max(initial=0) + 1, width
        pairs = sparse.coo_array((np.ones(len(units)), (groups, units)), shape).tocsr()
        owners[rows] = groups[cells.pairs]
    else:
        pairs = by_unit(np.ones(len(rows)))
    count = pairs.sum(axis=1)[owners]
    mean = changes.sum(axis=1) / count
    squares = np.bincount(rows, (change - mean[rows]) ** 2, size)
    squares = squares + (count - np.bincount(rows, minlength=size)) * mean**2

    def piece(at: Numbers) -> Floats:
        used = pairs[owners[at]].indices.max() + 1
        parts, old, number = (
            each[:, :used].toarray() for each in (changes[at], befores[at], pairs[owners[at]])
        )
        # A relative change keeps the sign of the change, also where the figures are negative.
        relative = Ratio(parts, old * np.sign(old.sum(axis=1, keepdims=True)))
        bounds = [interval([ratio], resampling) for ratio in (relative, Ratio(parts, number))]
        is_never_negative = ((old >= 0) & (old + parts >= 0)).all(axis=1)
        bounds[0][0] = np.maximum(bounds[0][0], np.where(is_never_negative, -1, -np.inf))
        return np.vstack([*bounds, paired_p_values(parts, resampling)])

    figures = np.full((5, size), np.nan)
    if len(tested := np.flatnonzero(np.diff(pairs.indptr)[owners] > 1)):
        pieces = np.split(tested, range(_ROWS_AT_ONCE, len(tested), _ROWS_AT_ONCE))
        figures[:, tested] = np.hstack(map_threads(piece, pieces, "Resampling", "pieces"))
    return {
        "relative_change_low": figures[0],
        "relative_change_high": figures[1],
        "mean_change": mean,
        "mean_change_low": figures[2],
        "mean_change_high": figures[3],
        "effect_size": _standardized(mean, squares / np.where(count > 1, count - 1, np.nan)),
        **_tests(figures[4]),
    }


@np.errstate(divide="ignore", invalid="ignore")
def share_columns(
    resampling: Resampling,
    clusters: Sequence[Numbers],
    sides: Sequence[Counts],
    chosen: Sequence[Numbers],
    opcodes: Numbers,
) -> dict[str, Floats]:
    """For these opcodes. Each side gives its `chosen` modules, and the cluster of each of those."""
    columns, ratios, means, variances = {}, [], [], []
    units = _shared_units(resampling, clusters)
    width = max(each.max(initial=0) for each in units) + 1
    for name, side, modules, own in zip(("before", "after"), sides, chosen, units, strict=True):
        shape = len(side.metrics), len(side.opcodes)
        counts = sparse.csr_array((side.counts, side.codes, side.starts), shape)[modules]
        to_units = membership(own, np.ones(len(own)))
        to_units.resize(len(own), width)
        parts, sizes = (counts.T @ to_units).tocsr()[opcodes], counts.sum(axis=1)
        ratios.append(Ratio(parts.toarray(), (sizes @ to_units)[None]))
        intervals = ShareIntervals(Wholes(sparse.csr_array(ratios[-1].wholes)), resampling)
        bounds = intervals.bounds(parts, np.zeros(len(opcodes), np.intp))
        bounds[:, np.diff(parts.indptr) == 0] = np.nan
        columns[f"{name}_share_low"], columns[f"{name}_share_high"] = bounds

        scales, number = 1 / np.maximum(sizes, 1), np.float64(np.count_nonzero(sizes))
        means.append((scales @ counts)[opcodes] / number)
        squares = (scales**2 @ counts.astype(float).power(2))[opcodes] - number * means[-1] ** 2
        variances.append(np.maximum(squares, 0) / (number - 1 if number > 1 else np.nan))
    old, new = ratios
    low, high = np.clip(interval([new, Ratio(-old.parts, old.wholes)], resampling), -1, 1)
    p_values = np.full(len(opcodes), np.nan)
    if min(np.count_nonzero(ratio.wholes) for ratio in ratios) > 1:
        p_values = share_p_values(old, new, resampling)
    return columns | {
        "share_change": (new.value - old.value)[:, 0],
        "share_change_low": low,
        "share_change_high": high,
        "effect_size": _standardized(means[1] - means[0], np.mean(variances, axis=0)),
        **_tests(p_values),
    }


def _shared_units(resampling: Resampling, clusters: Sequence[Numbers]) -> list[Numbers]:
    """A unit holds clusters of one kind: only before, only after, or on both sides."""
    joined = np.concatenate(clusters)
    sides = np.isin(joined, clusters[0]) + 2 * np.isin(joined, clusters[1])
    present, kinds = np.unique(sides, return_inverse=True)
    units = resampling.units(joined, kinds, MOST_UNITS // max(len(present), 1))
    numbers = np.unique(units * len(present) + kinds, return_inverse=True)[1]
    return np.split(numbers, [len(clusters[0])])


def _standardized(means: Floats, variances: Floats) -> Floats:
    return np.where((means == 0) & ~np.isnan(variances), 0, means / np.sqrt(variances))


def _tests(p_values: Floats) -> dict[str, Floats]:
    corrected, tested = p_values.copy(), ~np.isnan(p_values)
    corrected[tested] = stats.false_discovery_control(p_values[tested])
    return {"p_value": p_values, "q_value": corrected}
