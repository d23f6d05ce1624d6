"""`comparison.plot`: a comparison as pictures."""

from typing import TYPE_CHECKING

import pandas as pd

from spvnb.api.statistics import By, by_columns
from spvnb.compare.module_counts import METRICS
from spvnb.views.plots import comparison_plots as plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from spvnb.api.compare import Comparison


class ComparisonPlots:
    """Each method draws on `ax`, or on a new figure, and returns the axes."""

    def __init__(self, comparison: "Comparison") -> None:
        self._comparison = comparison

    def __call__(self, *, ax: "Axes | None" = None) -> "Axes":
        """`modules()` if there are pairs, else `distinctive()`."""
        return self.modules(ax=ax) if len(self._comparison) else self.distinctive(ax=ax)

    def modules(self, metric: str = "instructions", *, ax: "Axes | None" = None) -> "Axes":
        """A dot for each pair: how much it had, and how that changed. The extremes are named."""
        return plots.modules_plot(self._comparison.changes(metric), metric, ax)

    def opcodes(self, *, top: int = 16, ax: "Axes | None" = None) -> "Axes":
        """The opcodes whose totals changed most."""
        return plots.opcodes_plot(self._comparison.opcodes(), len(self._comparison), top, ax)

    def totals(
        self,
        metric: str = "instructions",
        *,
        by: By = None,
        top: int = 20,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The change of `metric` in the `top` largest groups; without `by`, that of each metric."""
        comparison, columns = self._comparison, by_columns(by)
        if not columns:
            table = comparison.totals()
            return plots.totals_plot(table, table["metric"].tolist(), "Change in the totals", ax)
        metric = comparison._metric(metric)
        table = comparison.totals(by=by) if metric in METRICS else comparison.opcodes(by=by)
        table = table[table.iloc[:, len(columns)] == metric].nlargest(top, "before")
        table = table.sort_values("relative_change", kind="stable")
        rows = table[columns].astype(object).itertuples(index=False)
        labels = [
            ", ".join("none" if pd.isna(v) or v == "" else str(v) for v in row) for row in rows
        ]
        return plots.totals_plot(
            table, labels, f"Change in {metric}, by {' and '.join(columns)}", ax
        )

    def distinctive(self, *, top: int = 14, ax: "Axes | None" = None) -> "Axes":
        """Each side's share of the opcodes that set the two apart."""
        comparison = self._comparison
        return plots.distinctive_plot(comparison.distinctive().head(top), comparison.distance, ax)

    def __repr__(self) -> str:
        return "<spvnb comparison plots: modules, opcodes, totals, distinctive>"

    def _repr_html_(self) -> str:
        from spvnb.views.pages.cards import menu_card

        return menu_card("plot", "Each method takes ax= and returns the axes.", self)
