"""A statistic's table with what a plot must know about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spvnb.views.core import grouping, palette
from spvnb.views.plots.figures import Plot
from spvnb.views.plots.style import Mark


@dataclass(frozen=True)
class Counted:
    table: pd.DataFrame
    statistic: str
    by: Sequence[str]
    options: Mapping[str, Any] = field(default_factory=dict)
    """What the statistic was given."""
    places: Mapping[str, int] = field(default_factory=dict)
    """From `grouping.places`, unless the groups are the classes of opcodes."""
    scope: str = ""
    """What is counted, such as "executed", where that is not what the modules hold."""
    type: str | None = None
    """The only type of constants to draw."""

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.table if self.type is None else self.table[self.table["type"] == self.type]

    @property
    def is_estimated(self) -> bool:
        """Are the shares more than the counts say? Then they are what is drawn."""
        return bool(self.method)

    @property
    def method(self) -> str:
        """How the shares and their intervals were made, for a subtitle."""
        ci, cluster, weights = map(self.options.get, ("ci", "cluster", "weights"))
        parts = ["mean over modules"] * (self.options.get("average") == "modules")
        if weights is not None:
            parts.append(f"weighted by {weights}" if isinstance(weights, str) else "weighted")
        if ci is not None:
            units = "modules" if cluster is None else "clusters"
            units += f" by {cluster}" * isinstance(cluster, str)
            parts.append(f"{100 * ci:g}% intervals over {units}")
        return " · ".join(parts)

    @cached_property
    def within(self) -> list[str]:
        """The keys that the column `share` is conditional on, as the first of a transition."""
        table = self.table
        keys = [name for name in table.loc[:, :"count"].columns[:-1] if name not in self.by]
        for number in range(len(keys)):
            columns = [*self.by, *keys[:number]]
            wholes: Any = [table[name] for name in columns] or np.zeros(len(table))
            if table["share"].groupby(wholes, observed=True, dropna=False).sum().max() < 1.001:
                return keys[:number]
        return keys

    def groups(self) -> tuple[dict[str, pd.DataFrame], str]:
        return grouping.largest_groups(self.rows, self.by, len(palette.GROUPS))

    def marks(self, plot: Plot, names: Sequence[str]) -> dict[str, Mark]:
        if list(self.by) == ["opclass"] and not self.places:
            return plot.style.fixed({name: palette.class_colour(name) for name in names})
        is_known = all(name in self.places for name in names)
        places = self.places if is_known else grouping.places(pd.Series(1, list(names)))
        return plot.style.marks(names, places)
