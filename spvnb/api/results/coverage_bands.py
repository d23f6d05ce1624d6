"""Intervals for `plot.coverage`, which cannot be added up from those of the single rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from spvnb.stats.counting import Cells
from spvnb.stats.estimates import Design, estimate

_RANKS = 30


def coverage_bands(
    names: "pd.Index[str]",
    design: Design,
    ranked: Mapping[str, pd.DataFrame],
    by_module: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    """For each group, at some ranks: the share that the rows up to there cover, and its bounds.

    `ranked` has each group's rows with the rank as index, and `by_module` the same statistic for
    each module of `names` alone. The order of the rows is taken as given.
    """
    bands = {}
    for name, rows in ranked.items():
        # A descriptor's label is that of the first id that has it, so it is no key.
        keys = [key for key in rows.loc[:, :"count"].columns[:-1] if key != "label"]
        found = by_module.merge(rows[keys].assign(_rank=rows.index), on=keys)
        places = names.get_indexer(pd.Index(found["module"]))
        members, owners = np.unique(places, return_inverse=True)
        ranks = np.unique(np.geomspace(1, len(rows), _RANKS).round().astype(int))
        steps = np.searchsorted(ranks, found["_rank"])
        shape = len(members), len(ranks)
        counts = sparse.coo_array((found["count"].to_numpy(), (owners, steps)), shape)
        covered = counts.toarray().cumsum(axis=1)
        # Each rank makes a total of two rows: what is covered, and the rest.
        pairs = sparse.csr_array(np.hstack([covered, covered[:, -1:] - covered]))
        groups: Any = np.zeros(len(members), np.intp)
        cells = Cells(groups, np.diff(pairs.indptr), pairs.indices, pairs.data)
        within = np.tile(np.arange(len(ranks)), 2)
        own = design._replace(clusters=design.clusters[members], weights=design.weights[members])
        shares = pd.DataFrame(estimate(own, cells, within, 0 * within))
        bands[name] = shares.iloc[: len(ranks)].set_axis(pd.Index(ranks))
    return bands
