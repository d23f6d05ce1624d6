"""`run.stats` and `run.plot`: the statistics of a module, with each step counted as it ran."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NoReturn, Unpack

import pandas as pd

from spvnb.api.base import OneModule
from spvnb.api.results.plots import Plots
from spvnb.api.results.statistics import By, Statistics, by_columns
from spvnb.api.sampling import Sampling, SamplingOptions
from spvnb.binary.batch import Batch
from spvnb.io.loading.summary import labels_table
from spvnb.stats.counting import CodeStatistic, Statistic
from spvnb.stats.executed import Executed
from spvnb.stats.instructions import Opcodes
from spvnb.support.arguments import check_count
from spvnb.support.errors import SpirvError
from spvnb.views.plots.look import Look, UpTo

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class RunStatistics(Statistics):
    """What `run.stats` gives: counts over the steps of all invocations.

    The methods, columns and arguments are those of a module's `stats`, with each instruction
    counted as often as it ran. Sequences follow calls, and never cross from one invocation to the
    next.

    The statistics of what a module declares, such as `capabilities` and `constants`, are refused.
    So are `ci`, `cluster`, `weights` and `average`, since a run is of one module.

    Examples
    --------
    >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(seed=1)
    >>> run.stats.opcodes()[["opcode", "count"]].head(3)
         opcode  count
    0   OpLabel  12288
    1    OpLoad  11523
    2  OpBranch   7168
    """

    _offered = (
        *("opcodes", "arities", "transitions", "arity_transitions", "enums", "slot_words"),
        *("ext_instructions", "ngrams", "producers"),
    )

    def __init__(self, module: OneModule, executed: Executed) -> None:
        super().__init__(module)
        self._contents, self._executed = module._contents, executed

    def _tabulate(self, statistic: Statistic, by: By, options: SamplingOptions) -> pd.DataFrame:
        if Sampling.of(options):
            cause = "a run is of one module, so there are no modules to resample, weigh or average"
            raise SpirvError(cause, source=self._executed.batch.names[0])
        if not isinstance(statistic, CodeStatistic):
            _refuse(self._executed, "statistic", self._offered)
        labels = labels_table(self._contents, columns) if (columns := by_columns(by)) else None
        return self._executed.tabulate(statistic, labels)


class RunPlots(Plots):
    """What `run.plot` gives: plots of `run.stats`, which count what was executed.

    Each method draws on `ax`, or on a new figure, and returns the axes. Plots that are not about
    what was executed, such as `sizes` and `costs`, are refused.
    """

    _offered = (
        *("against_written", "opcodes", "bars", "heatmap", "rank_frequency", "coverage"),
        "transitions",
    )
    _scope = "executed"

    def __init__(self, module: OneModule, executed: Executed) -> None:
        super().__init__(module)
        self._stats, self._executed = RunStatistics(module, executed), executed

    def against_written(
        self,
        *,
        extended: bool = False,
        top: int = UpTo(15),
        ax: "Axes | None" = None,
        **look: Unpack[Look],
    ) -> "Axes":
        """Draw each opcode's share of the steps, beside its share of the code that could run.

        That code is the rows of `run.instructions`, so declarations count on neither side.

        Parameters
        ----------
        extended : bool, default False
            Split `OpExtInst` into opcodes such as `OpExtInst Sqrt`.
        top : int, default 15
            How many opcodes to draw: those with the largest share on either side. Small axes lower
            the default, but never a number that you give.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **look : dict
            `title` (False for none), `color` (one, a list, or a dict by the legend's names) and
            `figsize` (in inches).

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(seed=1)
        >>> ax = run.plot.against_written(top=4)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['OpLabel', 'OpLoad', 'OpBranch', 'OpAccessChain']
        """
        from spvnb.views.plots.bars import written_and_executed_plot

        check_count("top", top, 1)
        statistic, executed = Opcodes(extended=extended), self._executed
        tables = executed.tabulate(statistic, once=True), executed.tabulate(statistic)
        return written_and_executed_plot(*tables, executed.batch.names[0], top, ax, **look)

    def _by_order(self, *_: object) -> pd.DataFrame:
        _refuse(self._executed, "plot", self._offered)

    def _reduce(self, work: Callable[[Batch, pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
        _refuse(self._executed, "plot", self._offered)


def _refuse(executed: Executed, noun: str, offered: Sequence[str]) -> NoReturn:
    cause = f"this {noun} is not about what was executed, so ask the module for it"
    raise SpirvError(f"{cause}; a run has {', '.join(offered)}", source=executed.batch.names[0])
