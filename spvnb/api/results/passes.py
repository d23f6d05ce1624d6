"""`CorpusPasses` and `ModulePasses`: what each pass of spirv-opt does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

import spvnb  # Modules and corpora make these results, so they are reached as a user reaches them.
from spvnb.api.results.statistics import by_columns
from spvnb.compare.histories import Histories
from spvnb.compare.module_counts import METRICS
from spvnb.io.loading.contents import Contents, decode_sound, errors_frame
from spvnb.io.loading.optimized import with_outcomes
from spvnb.io.loading.selecting import no_such_module
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean
from spvnb.support.pandas_compat import lazy_copy
from spvnb.transform.optimizer_steps import modules_after, steps_of
from spvnb.transform.optimizing import Optimizer, each_module
from spvnb.views.core.saving import Plotted
from spvnb.views.plots.look import Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from spvnb.views.pages.passes import Report
    from spvnb.widgets.pass_explorer import PassExplorer


class Trial(NamedTuple):
    """What was asked, and what came of it."""

    flags: tuple[str, ...]
    steps: list[str]
    metrics: list[str]
    debug: bool
    source: Contents
    """The modules that came through, as they went in; the others are among its errors."""
    binaries: list[list[bytes]]
    """By module: its input, then its bytes after each step."""


def try_passes(
    source: Contents,
    flags: Sequence[str],
    metrics: str | Sequence[str],
    debug: bool,
    timeout: float,
) -> tuple[Trial, list[SpirvError]]:
    """The trial, and the errors of the modules that spirv-opt failed on."""
    headers = source.batches[0].headers
    # A misspelt metric should not wait for the end of a long run.
    nothing = Histories([], [], np.empty((0, 1), np.intp), decode_sound([], headers), debug)
    names = nothing.metrics(by_columns(metrics))
    with Optimizer(flags, timeout, headers) as optimizer:
        steps = steps_of(optimizer)
        outcomes = each_module(partial(modules_after, optimizer, steps), source.batches)
    inputs = [batch.to_bytes(index) for batch in source.batches for index in range(len(batch))]
    pairs = list(zip(inputs, outcomes, strict=True))
    errors = [outcome for outcome in outcomes if isinstance(outcome, SpirvError)]
    if errors:
        source = with_outcomes(source, [o if isinstance(o, SpirvError) else i for i, o in pairs])
    binaries = [[first, *later] for first, later in pairs if isinstance(later, list)]
    return Trial(optimizer.flags, [s.name for s in steps], names, debug, source, binaries), errors


class _Passes(Plotted):
    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    @property
    def flags(self) -> tuple[str, ...]:
        """The flags that spirv-opt was given."""
        return self._trial.flags

    @property
    def table(self) -> pd.DataFrame:
        """One row per step, with a column for each metric: its total after that step.

        `step` and `pass_name` come first, and `changed`, the number of modules that it changed.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> passes = module.passes("--ssa-rewrite", "--merge-blocks")  # needs spirv-opt
        >>> passes.table[["step", "pass_name", "changed", "instructions", "blocks"]]
           step       pass_name  changed  instructions  blocks
        0     0  read-and-write        0            74       6
        1     1     ssa-rewrite        1            71       6
        2     2    merge-blocks        1            66       4
        """
        return lazy_copy(self._table)

    def totals(self) -> pd.DataFrame:
        """Add up each metric before and after each step.

        Returns
        -------
        pandas.DataFrame
            One row per step and metric: `step`, `pass_name`, and the columns of
            `Comparison.totals`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> passes = module.passes("--ssa-rewrite", "--merge-blocks")  # needs spirv-opt
        >>> totals = passes.totals().query("metric == 'blocks'")
        >>> totals[["pass_name", "before", "after", "helped", "hurt"]]
                 pass_name  before  after  helped  hurt
        2   read-and-write       6      6       0     0
        6      ssa-rewrite       6      6       0     0
        10    merge-blocks       6      4       1     0
        """
        return self._histories.totals(self._trial.metrics)

    def changes(self, metric: str = "instructions") -> pd.DataFrame:
        """List each module and step in which a metric changed.

        Parameters
        ----------
        metric : str, default "instructions"
            "size_bytes", "instructions", "blocks", "loops", an opcode such as "OpLoad", or a figure
            of `costs` such as "max_live". It need not be among the `metrics` that were asked for.

        Returns
        -------
        pandas.DataFrame
            One row for each, with the columns of `Comparison.changes`, `step` and `pass_name`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> passes = module.passes("--ssa-rewrite", "--merge-blocks")  # needs spirv-opt
        >>> passes.changes("OpLoad")[["module", "pass_name", "before", "after"]]
                          module    pass_name  before  after
        0  teaching/for.frag.spv  ssa-rewrite       6      1
        """
        return self._histories.changes(self._histories.metric_named(metric))

    def plot(
        self, metric: str = "instructions", *, ax: Axes | None = None, **look: Unpack[Look]
    ) -> Axes:
        """Draw what each pass buys: a bar from a metric's total before it to the total after.

        Passes that change that metric in no module are left out.

        Parameters
        ----------
        metric : str, default "instructions"
            "size_bytes", "instructions", "blocks", "loops", an opcode such as "OpLoad", or a figure
            of `costs` such as "max_live". It need not be among the `metrics` that were asked for.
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
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> passes = module.passes("--ssa-rewrite", "--merge-blocks")  # needs spirv-opt
        >>> passes.plot("size_bytes").get_title("left")
        'What each pass of --ssa-rewrite --merge-blocks buys'
        """
        from spvnb.views.plots.pass_plots import waterfall

        metric = self._histories.metric_named(metric)
        totals = self._histories.totals([metric])
        return waterfall(totals, metric, self.flags, len(self._trial.binaries), ax, **look)

    @cached_property
    def _histories(self) -> Histories:
        trial = self._trial
        versions = np.empty((len(trial.binaries), len(trial.steps) + 1), np.intp)

        def distinct() -> Iterator[tuple[str, bytes]]:
            number = -1
            for row, binaries in zip(versions, trial.binaries, strict=True):
                for place, binary in enumerate(binaries):
                    if not place or binary != binaries[place - 1]:
                        number += 1
                        yield str(number), binary
                    row[place] = number

        batches = decode_sound(distinct(), trial.source.batches[0].headers)
        return Histories(trial.source.names, trial.steps, versions, batches, trial.debug)

    @cached_property
    def _table(self) -> pd.DataFrame:
        return self._histories.table(self._trial.metrics)

    def _step(self, step: int | str) -> int:
        """A name must mean one step: its only one, or the only one that changed anything."""
        names = self._trial.steps
        if isinstance(step, Integral) and -len(names) <= int(step) < len(names):
            return int(step) % len(names)
        if not isinstance(step, str):
            raise NotFoundError(f"there is no step {step!r}; they go from 0 to {len(names) - 1}")
        wanted = step.removeprefix("--")
        named = [at for at, name in enumerate(names) if wanted in (name, name.partition("=")[0])]
        if not named:
            raise NotFoundError(f"no pass is named {step!r}{did_you_mean(step, names)}")
        busy = [number for number in named if self._histories.changed[number]]
        first, *others = busy or named[:1]
        if others:
            listed = ", ".join(map(str, [first, *others]))
            raise SpirvError(f"{step!r} made changes at steps {listed}; give one of those numbers")
        return first

    def _after(self, step: int) -> Contents:
        """Step -1 gives the input."""
        binaries = [each[step + 1] for each in self._trial.binaries]
        return with_outcomes(self._trial.source, binaries)

    def _report(self, subject: str, failed: pd.DataFrame) -> Report:
        from spvnb.views.pages.passes import Report

        trial, labels = self._trial, pd.DataFrame(index=range(len(self._trial.binaries)))
        overall = self._histories.overall.totals(trial.metrics, labels)
        return Report(subject, self.flags, trial.debug, self.table, self.totals(), overall, failed)


class CorpusPasses(_Passes):
    """What each pass of spirv-opt does to a corpus, from `Corpus.passes`.

    A *step* is one run of one pass. Give it by its number in `table` (-1 is the last), or by its
    pass' name if only one run of that changed anything. `passes[name]` follows one module.
    """

    @property
    def errors(self) -> pd.DataFrame:
        """The corpus' `errors`, with the modules that spirv-opt failed on. No step counts those."""
        return spvnb.Corpus(self._trial.source).errors

    def corpus(self, step: int | str = -1) -> spvnb.Corpus:
        """Get the corpus as it is after a step.

        Parameters
        ----------
        step : int or str, default -1
            Its number in `table`, where -1 is the last, or its pass' name if only one run of that
            changed anything.

        Returns
        -------
        Corpus
            It keeps its names and your own columns. After the last step it is what `optimize`
            gives.

        Examples
        --------
        >>> corpus = spvnb.examples().select(["teaching/call.frag.spv", "teaching/for.frag.spv"])
        >>> flags = "--inline-entry-points-exhaustive", "--ssa-rewrite"
        >>> passes = corpus.passes(*flags)  # needs spirv-opt
        >>> len(corpus.search("OpPhi")), len(passes.corpus("ssa-rewrite").search("OpPhi"))
        (0, 2)
        """
        return spvnb.Corpus(self._after(self._step(step)))

    def compare(self, step: int | str) -> spvnb.Comparison:
        """Compare the corpus before a step with the corpus after it.

        Parameters
        ----------
        step : int or str
            Its number in `table`, where -1 is the last, or its pass' name if only one run of that
            changed anything.

        Returns
        -------
        Comparison
            Its `best` and `worst` are the modules that the pass helped and hurt, and `diff` shows
            how.

        Examples
        --------
        >>> corpus = spvnb.examples().select(["teaching/call.frag.spv", "teaching/for.frag.spv"])
        >>> flags = "--inline-entry-points-exhaustive", "--ssa-rewrite"
        >>> passes = corpus.passes(*flags)  # needs spirv-opt
        >>> passes.compare("inline-entry-points-exhaustive").worst().module.tolist()
        ['teaching/call.frag.spv']
        """
        number, trial = self._step(step), self._trial
        before, after = (spvnb.Corpus(self._after(each)) for each in (number - 1, number))
        added = trial.metrics[len(METRICS) :]
        return spvnb.compare(before, after, key=str, debug=trial.debug, metrics=added)

    def __getitem__(self, name: str) -> ModulePasses:
        """What `Module.passes` gives for the module of this name, without running anything."""
        source = self._trial.source
        if name not in source.names:
            raise no_such_module(name, source.names, source.errors)
        index = source.names.index(name)
        own = spvnb.Corpus(source)[index]._contents
        return ModulePasses(
            self._trial._replace(source=own, binaries=[self._trial.binaries[index]])
        )

    def _ipython_key_completions_(self) -> list[str]:
        return self._trial.source.names

    def _corpus_report(self) -> Report:
        from spvnb.views.core.html import plural

        failed = errors_frame(self._trial.source.errors)
        return self._report(plural(len(self._trial.binaries), "module"), failed)

    def __repr__(self) -> str:
        from spvnb.views.pages.passes import passes_text

        return passes_text(self._corpus_report())

    def _repr_html_(self) -> str:
        from spvnb.views.pages.passes import passes_html

        return passes_html(self._corpus_report(), None)


class ModulePasses(_Passes):
    """What each pass of spirv-opt does to a module, from `Module.passes`.

    A *step* is one run of one pass. Give it by its number in `table` (-1 is the last), or by its
    pass' name if only one run of that changed anything.
    """

    def module(self, step: int | str = -1) -> spvnb.Module:
        """Get the module as it is after a step, as spirv-opt writes it if it stops there.

        Parameters
        ----------
        step : int or str, default -1
            Its number in `table`, where -1 is the last, or its pass' name if only one run of that
            changed anything.

        Returns
        -------
        Module
            After the last step it is what `optimize` gives.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> passes = module.passes("--ssa-rewrite", "--merge-blocks")  # needs spirv-opt
        >>> len(module.search("OpPhi")), len(passes.module("ssa-rewrite").search("OpPhi"))
        (0, 2)
        """
        return spvnb.Module(self._after(self._step(step)))

    def diff(self, step: int | str, **options: Any) -> spvnb.Diff:
        """Show what a step changed, instruction by instruction.

        Parameters
        ----------
        step : int or str
            Its number in `table`, where -1 is the last, or its pass' name if only one run of that
            changed anything.
        **options : dict
            Those of `spvnb.diff`: `debug`, `context`, `max_lines` and `raw_ids`. `debug` is by
            default what `passes` was given.

        Returns
        -------
        Diff
            `spvnb.diff` of the module before and after the step.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> passes = module.passes("--ssa-rewrite", "--merge-blocks")  # needs spirv-opt
        >>> passes.diff("ssa-rewrite").changes.query("change == 'added'").opcode.tolist()
        ['OpPhi', 'OpPhi']
        """
        number = self._step(step)
        before, after = (spvnb.Module(self._after(each)) for each in (number - 1, number))
        return spvnb.diff(before, after, **{"debug": self._trial.debug} | options)

    def explore(self, step: int | str | None = None, *, view: str = "diff") -> PassExplorer:
        """Open a widget that goes from pass to pass, and shows each one's diff or its graphs.

        Parameters
        ----------
        step : int or str, optional
            The step to start at; by default the first that changed anything. Its number in `table`,
            where -1 is the last, or its pass' name if only one run of that changed anything.
        view : {"diff", "graph"}, default "diff"
            The view to start with.

        Returns
        -------
        PassExplorer
            End a cell with it to see it. Its `step` and `view` are the selection, to read or to
            set.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> passes = module.passes("--ssa-rewrite", "--merge-blocks")  # needs spirv-opt
        >>> passes.explore("merge-blocks", view="graph").step
        2
        """
        from spvnb.widgets.pass_explorer import PassExplorer

        return PassExplorer(self._module_report(), self._step, self.diff, step, view)

    def _module_report(self) -> Report:
        return self._report(self._trial.source.names[0], errors_frame([]))

    def __repr__(self) -> str:
        from spvnb.views.pages.passes import passes_text

        return passes_text(self._module_report())

    def _repr_html_(self) -> str:
        from spvnb.views.pages.passes import diff_advice, passes_html

        return passes_html(
            self._module_report(),
            lambda step, lines: self.diff(step, context=1)._html(lines, diff_advice(step)),
        )
