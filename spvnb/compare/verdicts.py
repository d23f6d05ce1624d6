"""Whether a metric was helped or hurt, judged over the affected pairs as Mesa's shader-db does."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.compare.comparison import Cells, relative
from spvnb.compare.differences import Ratio, interval
from spvnb.stats.resampling import Floats, Numbers, Resampling


class Changes(NamedTuple):
    """Those of the affected pairs, and the interval of their mean; NaN if it has none."""

    values: Floats
    low: float
    high: float

    @property
    def sign(self) -> int:
        return int(self.low > 0) - int(self.high < 0)


class Verdict(NamedTuple):
    metric: str
    shared: tuple[float, float]
    """The totals before and after, over all pairs that have the metric."""
    affected: tuple[float, float]
    absolute: Changes
    relative: Changes
    """Without the pairs that rose from nothing."""


def judge(metric: str, cells: Cells, clusters: Numbers, resampling: Resampling) -> Verdict:
    at = np.flatnonzero(cells.before != cells.after)
    old, new, own = cells.before[at], cells.after[at], clusters[cells.pairs[at]]

    def changes(values: NDArray[Any]) -> Changes:
        finite = np.isfinite(values)
        units = resampling.units(own[finite])
        sums = (np.bincount(units, each, 1).astype(float)[None] for each in (values[finite], None))
        return Changes(values[finite], *interval([Ratio(*sums)], resampling)[:, 0].tolist())

    shared, affected = (cells.before.sum(), cells.after.sum()), (old.sum(), new.sum())
    return Verdict(metric, shared, affected, changes(new - old), changes(relative(new - old, old)))
