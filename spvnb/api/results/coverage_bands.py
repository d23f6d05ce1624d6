"""Intervals for `plot.coverage`, which cannot be added up from those of the single rows."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from spvnb.api.base import Modules
from spvnb.api.sampling import Sampling, named_columns
from spvnb.binary.series import concat_frames
from spvnb.stats.counting import Cells
from spvnb.stats.estimates import estimate
from spvnb.views.core import grouping

_RANKS = 30


def coverage_bands(
    modules: Modules[Any],
    sampling: Sampling,
    by: Sequence[str],
    ranked: Mapping[str, pd.DataFrame],
    by_module: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    """For each group, at some ranks: the share that the rows up to there cover, and its bounds.

    `ranked` has each group's rows with the rank as index, and `by_module` the same statistic for
    each module alone. The order of the rows is taken as given.
    """
    table = modules._reduce(partial(named_columns, [*sampling.columns, *by]), concat_frames)
    names = grouping.labels(table, by, ", ") if by else pd.Series("", table.index)
    bands = {}
    for name, rows in ranked.items():
        members = table[names == name]
        # A descriptor's label is that of the first id that has it, so it is no key.
        keys = [key for key in rows.loc[:, :"count"].columns[:-1] if key != "label"]
        found = by_module.merge(rows[keys].assign(_rank=rows.index), on=keys)
        owners = pd.Index(members["module"]).get_indexer(pd.Index(found["module"]))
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
        design = sampling.design(table)
        own = members.index.to_numpy()
        design = design._replace(clusters=design.clusters[own], weights=design.weights[own])
        shares = pd.DataFrame(estimate(design, cells, within, 0 * within))
        bands[name] = shares.iloc[: len(ranks)].set_axis(pd.Index(ranks))
    return bands
