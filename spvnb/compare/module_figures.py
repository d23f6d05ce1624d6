"""The metrics that a module may lack: its estimated costs, and the user's own columns."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.behavior_tables import costs_frame
from spvnb.analysis.values.costs import SUMS
from spvnb.binary.batch import Batch
from spvnb.binary.texts import table_of
from spvnb.compare.module_counts import ALIASES, METRICS
from spvnb.support.errors import SpirvError
from spvnb.support.parallel import map_threads

COSTS = tuple(dict.fromkeys(("operations", "weighted_operations", "max_live", *SUMS)))
ALL_COSTS = "costs"
OWN = "own."
"""This stands before the name of a user's column where the bare name means something else."""


def own_metric(column: str) -> str:
    is_taken = column in (*METRICS, *ALIASES, *COSTS, ALL_COSTS) or column.startswith(OWN)
    return OWN * is_taken + column


class Figures:
    """Those of one side. Costs are estimated when the first is asked for."""

    def __init__(self, side: str, batches: Sequence[Batch], own: pd.DataFrame) -> None:
        self._side, self._batches = side, batches
        self.own = {own_metric(str(name)): column for name, column in own.items()}

    def of(self, metric: str) -> NDArray[np.float64]:
        """Each module's figure, or NaN."""
        if metric in COSTS:
            return self._costs[metric].to_numpy()
        if metric not in self.own:
            raise SpirvError(
                f"a metric needs both sides, but the {self._side!r} corpus has no column "
                f"{metric.removeprefix(OWN)!r}"
            )
        column = self.own[metric]
        cells = column if column.dtype.kind in "iuf" else column.astype(object).map(str)
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
        for index in np.flatnonzero(np.isnan(numbers) & column.notna().to_numpy())[:1]:
            module = [name for batch in self._batches for name in batch.names][index]
            raise SpirvError(
                f"the column {column.name!r} of the {self._side!r} corpus is no metric: "
                f"{module!r} has {cells.iloc[index]!r}, which is not a number"
            )
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @cached_property
    def _costs(self) -> pd.DataFrame:
        return pd.concat(map_threads(_module_costs, self._batches, "Estimating costs"))


def _module_costs(batch: Batch) -> pd.DataFrame:
    entries = table_of(costs_frame(batch.lent()))
    figures, modules = entries[list(COSTS)].astype(float), entries["module"].astype(object)
    grouped = figures.groupby(modules)
    # Entry points run one at a time, so their registers do not add up.
    combined = grouped.sum().assign(max_live=grouped["max_live"].max())
    return combined.mask(figures.isna().groupby(modules).any()).reindex(batch.names)
