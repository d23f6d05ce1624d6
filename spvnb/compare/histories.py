"""The figures of modules that change step by step, each step being a comparison with the last.

A *version* is a module as some step left it. Each is counted once, however many steps keep it.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.compare.comparison import Tally
from spvnb.compare.module_counts import METRICS, count_batch, merge_counts
from spvnb.compare.module_figures import ALL_COSTS, COSTS, Figures
from spvnb.compare.pairing_keys import Pairs
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads


class Histories:
    """`versions` has a row for each module: its first version, then the one after each step.

    Versions are numbered through `batches`, where their names are unique.
    """

    def __init__(
        self,
        names: Sequence[str],
        steps: Sequence[str],
        versions: NDArray[np.intp],
        batches: Sequence[Batch],
        debug: bool,
    ) -> None:
        self._grammar, self._steps = batches[0].grammar, pd.array(list(steps), dtype=STR)
        count = partial(count_batch, debug=debug, extended=False)
        counts = merge_counts(map_threads(count, batches, "Counting"))
        figures = Figures("", batches, pd.DataFrame())
        before, after = versions[:, :-1], versions[:, 1:]
        self.changed = (before != after).sum(axis=0)
        """By step: in how many modules it changed any word."""

        def tally(labels: list[str], old: NDArray[np.intp], new: NDArray[np.intp]) -> Tally:
            return Tally(counts, counts, [figures, figures], Pairs(labels, old, new))

        self._each_step = tally([n for n in names for _ in steps], before.ravel(), after.ravel())
        self._step_of_pair = np.tile(np.arange(len(steps)), len(names))
        self.overall = tally(list(names), versions[:, 0], versions[:, -1])
        """The first versions against the last."""

    def metrics(self, added: Sequence[str]) -> list[str]:
        """The usual ones and then these, under their own names."""
        names = [each for name in added for each in (COSTS if name == ALL_COSTS else [name])]
        return list(dict.fromkeys([*METRICS, *map(self.metric_named, names)]))

    def metric_named(self, metric: str) -> str:
        return self.overall.metric_named(metric, self._grammar)

    def totals(self, metrics: Sequence[str]) -> pd.DataFrame:
        labels = pd.DataFrame({"step": self._step_of_pair})
        return self._with_pass_names(self._each_step.totals(metrics, labels))

    def table(self, metrics: Sequence[str]) -> pd.DataFrame:
        steps, totals = np.arange(len(self._steps)), self.totals(metrics)
        columns = {
            metric: totals[totals["metric"] == metric].set_index("step")["after"].reindex(steps)
            for metric in metrics
        }
        table = pd.DataFrame({"step": steps, "changed": self.changed, **columns})
        return self._with_pass_names(table.reset_index(drop=True))

    def changes(self, metric: str) -> pd.DataFrame:
        table = self._each_step.changes(metric)
        table.insert(1, "step", self._step_of_pair[self._each_step.cells([metric]).pairs])
        return self._with_pass_names(table[table["change"] != 0].reset_index(drop=True))

    def _with_pass_names(self, table: pd.DataFrame) -> pd.DataFrame:
        names = self._steps.take(table["step"].to_numpy())
        table.insert(list(table.columns).index("step") + 1, "pass_name", names)
        return table
