"""Weighted and averaged shares of a statistic, and their intervals, from its counts by module.

Rows are worked on a bounded piece at a time, so memory follows the number of `Cells`, and never
rows times modules or rows times resamples.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from spvnb.stats.counting import Cells
from spvnb.stats.resampling import Floats, Numbers, Resampling
from spvnb.stats.share_intervals import ShareIntervals, Wholes, refilled
from spvnb.support.parallel import map_threads

_CELLS_AT_ONCE = 1 << 18


class Design(NamedTuple):
    """How modules count. The arrays have an entry for each."""

    clusters: Numbers
    weights: Floats
    averages_modules: bool
    resampling: Resampling | None


def estimate(design: Design, cells: Cells, within: Numbers, groups: Numbers) -> dict[str, Floats]:
    """`share` and `module_share`, each with its bounds if there is resampling.

    For each row, `within` numbers the total that its share is of, and `groups` its group.
    """
    modules, resampling = len(cells.groups), design.resampling
    starts = np.append(0, np.cumsum(cells.sizes))
    # With 64-bit starts, SciPy would make a 64-bit copy of the rows.
    starts = starts.astype(np.int32) if starts[-1] < 1 << 31 else starts
    counts = sparse.csc_array((cells.counts, cells.rows, starts), (len(within), modules)).tocsr()
    units = resampling.units(design.clusters, cells.groups) if resampling else cells.groups * 0
    to_units = membership(units, design.weights)

    def columns(
        name: str,
        values: Callable[[sparse.csr_array, Numbers], sparse.csr_array],
        totals: sparse.csr_array,
        owners: Numbers,
    ) -> dict[str, Floats]:
        wholes = Wholes(totals @ to_units)
        intervals = resampling and ShareIntervals(wholes, resampling)

        def piece(rows: slice) -> Floats:
            parts = values(counts[rows], owners[rows]) @ to_units
            with np.errstate(invalid="ignore"):  # A group may have no weight at all.
                shares = np.minimum(parts.sum(axis=1) / wholes.totals[owners[rows]], 1)
            if not intervals:
                return np.array([shares])
            low, high = intervals.bounds(parts, owners[rows])
            return np.array([shares, low.clip(0, shares), high.clip(shares, 1)])

        figures = np.hstack(map_threads(piece, _pieces(counts), "Resampling", "pieces"))
        return dict(zip([name, f"{name}_low", f"{name}_high"], figures, strict=False))

    totals = membership(within, np.ones(len(within), np.int32)).T.tocsr() @ counts
    if design.averages_modules:
        own = Wholes(totals)

        def fractions(rows: sparse.csr_array, owners: Numbers) -> sparse.csr_array:
            return refilled(rows, rows.data / own.beside(rows, owners))

        shares = columns("share", fractions, totals.sign(), within)
    else:
        shares = columns("share", lambda rows, _: rows, totals, within)
    members = membership(cells.groups, np.ones(modules)).T.tocsr()
    return shares | columns("module_share", lambda rows, _: rows.sign(), members, groups)


def membership(owners: Numbers, values: Floats | Numbers) -> sparse.csr_array:
    """A row for each thing, with its value in its owner's column."""
    places = owners.astype(np.int32), np.arange(len(owners) + 1, dtype=np.int32)
    return sparse.csr_array((values, *places), (len(owners), owners.max(initial=0) + 1))


def _pieces(counts: sparse.csr_array) -> list[slice]:
    cuts = np.unique(np.searchsorted(counts.indptr, range(0, counts.nnz, _CELLS_AT_ONCE)))
    return [slice(*ends) for ends in pairwise([0, *cuts[1:].tolist(), counts.shape[0]])]
