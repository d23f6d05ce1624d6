"""`spvnb.compare`: did a change help, and where did it hurt?"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from spvnb.api import grouping
from spvnb.api.base import Modules
from spvnb.api.corpus import Corpus
from spvnb.api.grouping import Grouping
from spvnb.api.module import Module
from spvnb.api.opening import load
from spvnb.api.results.statistics import By, by_columns
from spvnb.binary.row_tables import frame, schema
from spvnb.compare.comparison import Infer, Tally, distance, extremes
from spvnb.compare.module_counts import METRICS, count_batch, merge_counts
from spvnb.compare.module_figures import ALL_COSTS, COSTS, Figures
from spvnb.compare.pairing_keys import Keys, column_keys, name_keys, pair_up
from spvnb.io.loading.summary import labels_table
from spvnb.io.sources import Source
from spvnb.stats.resampling import Numbers, Resampling, cluster_numbers
from spvnb.support import formats
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean
from spvnb.support.files import StrPath
from spvnb.support.pandas_compat import STR, lazy_copy
from spvnb.support.parallel import map_threads
from spvnb.views.core.saving import Savable
from spvnb.views.plots.look import Look, UpTo

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from spvnb.api.diff import Diff
    from spvnb.views.pages.comparison import Report

Key = str | Sequence[str] | Callable[[str], Hashable] | None
_SIDES = ("before", "after")


class Comparison:
    """Two corpora side by side, from `spvnb.compare`. Its length is the number of pairs.

    Less is better: a module is *helped* where a count fell, and *hurt* where it rose. A `metric` is
    "size_bytes", "instructions", "blocks", "loops", an opcode such as "OpLoad", a figure of `costs`
    such as "max_live", or a numeric column that you gave both sides. `by` names columns of
    `modules`, which are taken from `before`, or from `after` if only that has them.

    Examples
    --------
    >>> builds = spvnb.examples().groupby("folder")
    >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
    >>> len(comparison)
    46
    >>> comparison.best(top=1).module.tolist()
    ['pbr.frag.spv']
    """

    def __init__(
        self,
        before: Corpus,
        after: Corpus,
        key: Key,
        paired: bool,
        debug: bool,
        extended: bool,
        metrics: str | Sequence[str] = (),
        titles: tuple[str, str] = _SIDES,
        ci: float | None = None,
        cluster: Grouping | None = None,
        seed: int | None = 0,
    ) -> None:
        self._titles, self._has_intervals = titles, ci is not None
        self._resampling = Resampling.checked(0.95 if ci is None else ci, seed)
        self._corpora, self._paired, self._debug = (before, after), paired, debug
        self._names = names = [corpus._contents.names for corpus in self._corpora]
        keys: Sequence[Keys] = [(), ()]
        if paired:
            keys = name_keys(*names) if key is None else [_keys(c, key) for c in self._corpora]
        self._pairs = pair_up(names, keys)
        count = partial(count_batch, debug=debug, extended=extended)
        old, new = (
            merge_counts(map_threads(count, corpus._batches, "Counting"))
            for corpus in self._corpora
        )
        figures = [
            Figures(side, corpus._batches, corpus._contents.extras)
            for side, corpus in zip(_SIDES, self._corpora, strict=True)
        ]
        self._tally = Tally(old, new, figures, self._pairs)
        self._added = [
            self._metric(metric)
            for name in by_columns(metrics)
            for metric in (COSTS if name == ALL_COSTS else [name])
        ]
        self._metrics = list(dict.fromkeys([*METRICS, *self._added]))
        self._missing = self._tally.missing(self._metrics)
        self._clusters = self._cluster_numbers(cluster)
        self._cluster_count = None if cluster is None else len(np.union1d(*self._clusters))

    @property
    def names(self) -> tuple[str, str]:
        """What the report calls the two sides."""
        return self._titles

    @property
    def before(self) -> Corpus:
        """The first corpus, with its unmatched modules."""
        return self._corpora[0]

    @property
    def after(self) -> Corpus:
        """The second corpus, with its unmatched modules."""
        return self._corpora[1]

    def __len__(self) -> int:
        return len(self._pairs.labels)

    def totals(self, *, by: By = None) -> pd.DataFrame:
        """Add up size, instructions, blocks, loops and any further `metrics` on each side.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by. They are taken from `before`, or from `after` if only
            that has them.

        Returns
        -------
        pandas.DataFrame
            One row per `metric`, and per group if there are groups. It has the totals over all
            pairs and over those affected, and how many modules were `helped` and `hurt`.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.totals()[["metric", "before", "after", "helped", "hurt"]]
                 metric  before   after  helped  hurt
        0    size_bytes  145004  118420      44     2
        1  instructions    8653    6723      46     0
        2        blocks     338     286      25     4
        3         loops      33      33       1     1
        """
        return self._tally.totals(self._metrics, self._labels(by), self._infer(False))

    def opcodes(self, *, by: By = None) -> pd.DataFrame:
        """Add up each opcode on each side, with the largest change first.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by. They are taken from `before`, or from `after` if only
            that has them.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode`, and per group if there are groups, with the figures of `totals`.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.opcodes()[["opcode", "before", "after", "change"]].head(3)
            opcode  before  after  change
        0   OpLoad    1043    365    -678
        1  OpStore     471     89    -382
        2   OpName     759    419    -340
        """
        return self._tally.opcode_totals(self._labels(by), self._infer(True))

    def changes(self, metric: str = "instructions") -> pd.DataFrame:
        """List how a metric changed in each pair of modules.

        Parameters
        ----------
        metric : str, default "instructions"
            "size_bytes", "instructions", "blocks", "loops", an opcode such as "OpLoad", a figure of
            `costs` such as "max_live", or a numeric column that you gave both sides.

        Returns
        -------
        pandas.DataFrame
            One row per pair that has the metric: `module` (the key), and its value on each side.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.changes("OpLoad").head(3).round(2)
                       module  before  after  change  relative_change
        0   bindless.frag.spv      21     10     -11            -0.52
        1       blur.frag.spv      19      5     -14            -0.74
        2  bvh_query.comp.spv      19      8     -11            -0.58
        """
        return self._tally.changes(self._metric(metric))

    def worst(
        self, metric: str = "instructions", *, top: int = 10, relative: bool = True
    ) -> pd.DataFrame:
        """List the pairs that were hurt most.

        Parameters
        ----------
        metric : str, default "instructions"
            "size_bytes", "instructions", "blocks", "loops", an opcode such as "OpLoad", a figure of
            `costs` such as "max_live", or a numeric column that you gave both sides.
        top : int, default 10
            The most pairs to give.
        relative : bool, default True
            Rank by the change in proportion to `before`. False ranks by the change itself.

        Returns
        -------
        pandas.DataFrame
            Rows of `changes` in which the metric rose, the largest rise first.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.worst("blocks", top=3, relative=False).round(2)
                           module  before  after  change  relative_change
        0       raymarch.frag.spv      14     25      11             0.79
        1  depth_pyramid.comp.spv       3      5       2             0.67
        2      particles.comp.spv       9     10       1             0.11
        """
        return extremes(self.changes(metric), top, relative, 1)

    def best(
        self, metric: str = "instructions", *, top: int = 10, relative: bool = True
    ) -> pd.DataFrame:
        """List the pairs that were helped most.

        Parameters
        ----------
        metric : str, default "instructions"
            "size_bytes", "instructions", "blocks", "loops", an opcode such as "OpLoad", a figure of
            `costs` such as "max_live", or a numeric column that you gave both sides.
        top : int, default 10
            The most pairs to give.
        relative : bool, default True
            Rank by the change in proportion to `before`. False ranks by the change itself.

        Returns
        -------
        pandas.DataFrame
            Rows of `changes` in which the metric fell, the largest fall first.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.best("size_bytes", top=3).round(2)
                       module  before  after  change  relative_change
        0        pbr.frag.spv    9688   5600   -4088            -0.42
        1        fft.comp.spv    3984   2412   -1572            -0.39
        2  pathtrace.rint.spv    2188   1452    -736            -0.34
        """
        return extremes(self.changes(metric), top, relative, -1)

    def diff(self, module: str, **options: Any) -> "Diff":
        """Show what changed in one pair of modules, instruction by instruction.

        Parameters
        ----------
        module : str
            The pair's key, as in the column `module` of the tables, or the name of either module.
        **options : dict
            Those of `spvnb.diff`: `debug`, `context`, `max_lines` and `raw_ids`. `debug` is by
            default that of the comparison.

        Returns
        -------
        Diff
            `spvnb.diff` of the pair.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.diff("blur.frag.spv").counts
        {'same': 75, 'changed': 10, 'added': 9, 'removed': 60, 'moved': 0}
        """
        from spvnb.api.diff import diff

        table = self._pair_table
        for column in table.columns:
            for _, old, new in table[table[column] == str(module)].head(1).to_numpy():
                return diff(self.before[old], self.after[new], **{"debug": self._debug} | options)
        for side, corpus in zip(_SIDES, self._corpora, strict=True):
            if module in corpus:
                raise NotFoundError(f"{module!r} of {side!r} has no partner to be compared with")
        hint = did_you_mean(str(module), self._pairs.labels[:20_000])
        raise NotFoundError(f"no pair has the key {module!r}{hint}")

    @property
    def pairs(self) -> pd.DataFrame:
        """One row per pair: `module` (its key), `before_module` and `after_module`.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.pairs.head(2)
                      module           before_module                after_module
        0  bindless.frag.spv  glsl/bindless.frag.spv  glsl-opt/bindless.frag.spv
        1      blur.frag.spv      glsl/blur.frag.spv      glsl-opt/blur.frag.spv
        """
        return lazy_copy(self._pair_table)

    @property
    def unmatched(self) -> pd.DataFrame:
        """One row per module that has no partner or is in `errors`: `side`, `module` and `reason`.

        Those modules are left out of every figure.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> spvnb.compare(builds["hlsl"], builds["slang"]).unmatched
            side                    module      reason
        0  after  slang/curve_fit.comp.spv  no partner
        1  after  slang/materials.frag.spv  no partner
        """
        rows = []
        for side, corpus, used in zip(_SIDES, self._corpora, self._pairs[1:], strict=True):
            contents = corpus._contents
            rows += [(side, e.module, e.reason) for e in contents.errors]
            left = np.setdiff1d(np.arange(len(corpus)), used).tolist() if self._paired else []
            rows += [(side, contents.names[index], "no partner") for index in left]
        return frame(schema("side module reason"), rows).astype({"module": STR})

    @property
    def missing(self) -> pd.DataFrame:
        """The pairs that are left out of one of `metrics`: `metric`, `module` and `side`.

        `side` says which lacks the figure: "before", "after" or "both".
        """
        return lazy_copy(self._missing)

    def distinctive(self) -> pd.DataFrame:
        """List the opcodes that set the two sides apart.

        This needs no pairs. If there are some, it leaves the unmatched modules out.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode`, with its share on each side. Rows are ranked by `divergence`,
            their part in the square of `distance`.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl-opt"], builds["opencl-opt"], paired=False)
        >>> table = comparison.distinctive()
        >>> table[["opcode", "before_share", "after_share"]].head(3).round(3)
                        opcode  before_share  after_share
        0               OpName         0.062        0.276
        1  OpFunctionParameter         0.000        0.048
        2     OpMemberDecorate         0.048        0.000
        """
        if not self._has_intervals:
            return self._tally.distinctive()
        from spvnb.compare.inference import share_columns

        tally = self._tally
        return tally.distinctive(
            partial(share_columns, self._resampling, self._clusters, tally.sides, tally.compared)
        )

    @property
    def distance(self) -> float:
        """The Jensen-Shannon distance between the sides' shares of opcodes.

        It is 0 for the same shares, 1 for no opcode in common, and NaN if a side is empty.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> round(spvnb.compare(builds["glsl"], builds["opencl"], paired=False).distance, 2)
        0.43
        """
        return distance(self._tally.distinctive())

    @property
    def plot(self) -> "ComparisonPlots":
        """The comparison as figures: `modules()`, `opcodes()`, `totals()` and `distinctive()`."""
        return ComparisonPlots(self)

    def save(
        self, path: StrPath, *, by: By = None, top: int = 20, format: str | None = None
    ) -> None:
        """Write the report: as a page if the name ends in `.html`, else as text.

        Parameters
        ----------
        path : str or os.PathLike
            The file. Another suffix that promises a format, such as `.csv`, gets the text and a
            warning.
        by : str or list of str, optional
            Columns of `modules` to group by. They are taken from `before`, or from `after` if only
            that has them.
        top : int, default 20
            How many of the most helped and most hurt modules the report lists. It lists twice as
            many opcodes.
        format : {"txt", "html", "csv", "json"}, optional
            Overrules the suffix. "csv" and "json" write `totals(by=by)`.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.save("report.html", by="stages")
        >>> comparison.save("totals.csv", format="csv")
        """
        from spvnb.views.core.html import page
        from spvnb.views.core.text_tables import csv_pieces, json_pieces
        from spvnb.views.pages.comparison import comparison_html, comparison_text

        writers = {
            "txt": lambda: comparison_text(self._report(by, top)),
            "html": lambda: page("Comparison", [comparison_html(self._report(by, top))]),
            "csv": lambda: "".join(csv_pieces([self.totals(by=by)])),
            "json": lambda: "".join(json_pieces([self.totals(by=by)])),
        }
        advice = "for a picture, use plot.totals().figure.savefig()"
        format = format or formats.page_or_text(path, writers, advice)
        formats.save(path, format, writers, "a comparison")

    @cached_property
    def _pair_table(self) -> pd.DataFrame:
        columns = {"module": pd.array(self._pairs.labels, dtype=STR)}
        for side, names, used in zip(_SIDES, self._names, self._pairs[1:], strict=True):
            columns[f"{side}_module"] = pd.array(names, dtype=STR).take(np.asarray(used))
        return pd.DataFrame(columns)

    def _labels(self, by: By) -> pd.DataFrame:
        columns: dict[str, Any] = {}
        for name in by_columns(by):
            own = [name in corpus._contents.extras for corpus in self._corpora]
            side = int(own == [False, True])
            column = labels_table(self._corpora[side]._contents, [name])[name].array
            columns[name] = column.take(self._pairs.after if side else self._pairs.before)
        if "module" in columns:
            columns["module"] = pd.Categorical(self._pair_table["module"])
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    def _cluster_numbers(self, cluster: Grouping | None) -> list[Numbers]:
        """For each of `Tally.compared`. The two modules of a pair are in one cluster."""
        compared = self._tally.compared
        if cluster is None:
            offset = 0 if len(self) else len(compared[0])
            return [np.arange(len(compared[0])), offset + np.arange(len(compared[1]))]

        def labels(side: int) -> "pd.Series[Any]":
            return grouping.labels(self._corpora[side], cluster, compared[side]).astype(object)

        if not len(self):
            return np.split(cluster_numbers(pd.concat(map(labels, (0, 1)))), [len(compared[0])])
        knows = []
        if isinstance(cluster, str):
            knows = [cluster in corpus._contents.extras for corpus in self._corpora]
        elif isinstance(cluster, pd.Series | Mapping):
            knows = [own[at[0]] in cluster for own, at in zip(self._names, compared, strict=True)]
        return [cluster_numbers(labels(int(knows == [False, True])))] * 2

    def _infer(self, absent_is_zero: bool) -> Infer | None:
        if not self._has_intervals:
            return None
        from spvnb.compare.inference import change_columns

        clusters = self._clusters[0][: len(self)]
        return partial(change_columns, self._resampling, clusters, absent_is_zero=absent_is_zero)

    def _metric(self, metric: str) -> str:
        return self._tally.metric_named(metric, self.before._batches[0].grammar)

    def _report(self, by: By = None, top: int = 5, metric: str | None = None) -> "Report":
        from spvnb.compare.verdicts import judge
        from spvnb.views.pages.comparison import Report

        metric = self._metric([*self._added, "instructions"][0] if metric is None else metric)
        judged = [*(each for each in self._metrics if each != metric), metric] if len(self) else []
        return Report(
            sizes=(len(self.before), len(self.after)),
            pairs=len(self),
            paired=self._paired,
            debug=self._debug,
            metric=metric,
            top=top,
            distance=self.distance,
            totals=self.totals(),
            groups=self.totals(by=by) if by else None,
            opcodes=self.opcodes(),
            worst=self.worst(metric, top=top),
            best=self.best(metric, top=top),
            unmatched=self.unmatched,
            missing=self.missing,
            distinctive=self._tally.distinctive() if len(self) else self.distinctive(),
            names=self.names,
            level=self._resampling.level,
            clusters=self._cluster_count,
            verdicts=[
                judge(each, self._tally.cells([each]), self._clusters[0], self._resampling)
                for each in judged
            ],
        )

    def __repr__(self) -> str:
        from spvnb.views.pages.comparison import comparison_text

        return comparison_text(self._report()).rstrip()

    def _repr_html_(self) -> str:
        from spvnb.views.pages.comparison import comparison_html

        return comparison_html(self._report())


class ComparisonPlots(Savable):
    """What `comparison.plot` gives: the comparison as matplotlib figures.

    Each method draws on `ax`, or on a new figure, and returns the axes. All take `title`, `color`
    and `figsize`. Bars have intervals if `compare` was given `ci`. Called itself, as
    `comparison.plot()`, it draws `modules()` if there are pairs, and else `distinctive()`.
    """

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._level = comparison._resampling.level if comparison._has_intervals else None

    def __call__(self, *, ax: "Axes | None" = None, **look: Unpack[Look]) -> "Axes":
        """Draw `modules()` if there are pairs, and else `distinctive()`.

        It takes `ax` and the options of the look as they do, and returns the axes.
        """
        return (self.modules if len(self._comparison) else self.distinctive)(ax=ax, **look)

    def modules(
        self, metric: str = "instructions", *, ax: "Axes | None" = None, **look: Unpack[Look]
    ) -> "Axes":
        """Draw a dot for each pair: how much it had, and how that changed.

        The extremes are named.

        Parameters
        ----------
        metric : str, default "instructions"
            "size_bytes", "instructions", "blocks", "loops", an opcode such as "OpLoad", a figure of
            `costs` such as "max_live", or a numeric column that you gave both sides.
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
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> comparison.plot.modules("size_bytes").get_title("left")
        'Change in size_bytes, module by module'
        """
        from spvnb.views.plots import comparison_plots as plots

        return plots.modules_plot(self._comparison.changes(metric), metric, ax, **look)

    def opcodes(
        self, *, top: int = UpTo(16), ax: "Axes | None" = None, **look: Unpack[Look]
    ) -> "Axes":
        """Draw the opcodes whose totals changed most as bars.

        Parameters
        ----------
        top : int, default 16
            How many opcodes to draw. Small axes lower the default, but never a number that you
            give.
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
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> ax = comparison.plot.opcodes(top=3)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['OpLoad', 'OpStore', 'OpName']
        """
        from spvnb.views.plots import comparison_plots as plots

        table, pairs = self._comparison.opcodes(), len(self._comparison)
        return plots.opcodes_plot(table, pairs, top, ax, self._level, **look)

    def totals(
        self,
        metric: str = "instructions",
        *,
        by: By = None,
        top: int = UpTo(20),
        ax: "Axes | None" = None,
        **look: Unpack[Look],
    ) -> "Axes":
        """Draw the change in each metric's total, or that of one metric in each group.

        Parameters
        ----------
        metric : str, default "instructions"
            "size_bytes", "instructions", "blocks", "loops", an opcode such as "OpLoad", a figure of
            `costs` such as "max_live", or a numeric column that you gave both sides. It matters
            only with `by`.
        by : str or list of str, optional
            Columns of `modules` to group by. They are taken from `before`, or from `after` if only
            that has them.
        top : int, default 20
            How many groups to draw, the largest first. Small axes lower the default, but never a
            number that you give.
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
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"])
        >>> ax = comparison.plot.totals("instructions", by="stages", top=3)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['Fragment', 'GLCompute', 'Vertex']
        """
        from spvnb.views.plots import comparison_plots as plots

        comparison, columns = self._comparison, by_columns(by)
        if not columns:
            table = comparison.totals()
            labelled = table, table["metric"].tolist(), "Change in the totals"
            return plots.totals_plot(*labelled, ax, self._level, **look)
        metric = comparison._metric(metric)
        tally, labels = comparison._tally, comparison._labels(by)
        is_opcode = tally.is_opcode(metric)
        infer = comparison._infer(is_opcode)
        table = (
            tally.opcode_totals(labels, infer)
            if is_opcode
            else tally.totals([metric], labels, infer)
        )
        return plots.groups_plot(table, columns, metric, top, ax, self._level, **look)

    def distinctive(
        self, *, top: int = UpTo(14), ax: "Axes | None" = None, **look: Unpack[Look]
    ) -> "Axes":
        """Draw each side's share of the opcodes that set the two apart.

        Parameters
        ----------
        top : int, default 14
            How many opcodes to draw. Small axes lower the default, but never a number that you
            give.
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
        >>> builds = spvnb.examples().groupby("folder")
        >>> comparison = spvnb.compare(builds["glsl-opt"], builds["opencl-opt"], paired=False)
        >>> ax = comparison.plot.distinctive(top=3)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['OpName', 'OpFunctionParameter', 'OpMemberDecorate']
        """
        from spvnb.views.plots import comparison_plots as plots

        comparison = self._comparison
        table, distance = comparison.distinctive(), comparison.distance
        return plots.distinctive_plot(
            table, distance, ax, top, comparison.names, self._level, **look
        )

    def __repr__(self) -> str:
        return "<spvnb comparison plots: modules, opcodes, totals, distinctive>"

    def _repr_html_(self) -> str:
        from spvnb.views.pages.cards import menu_card

        return menu_card("plot", "Each method takes ax= and returns the axes.", self)


def _keys(corpus: Corpus, key: str | Sequence[str] | Callable[[str], Hashable]) -> Keys:
    names = corpus._contents.names
    if callable(key):
        return [key(name) for name in names]
    if key == "file" and "file" not in corpus._contents.extras:
        return [name.rpartition("/")[2] for name in names]
    if not by_columns(key):
        raise SpirvError("the key needs at least one column")
    return column_keys(labels_table(corpus._contents, by_columns(key)))


def compare(
    before: Corpus | Module | Source,
    after: Corpus | Module | Source,
    *,
    key: Key = None,
    paired: bool = True,
    debug: bool = True,
    extended: bool = False,
    metrics: str | Sequence[str] = (),
    names: Sequence[str] = _SIDES,
    ci: float | None = None,
    cluster: Grouping | None = None,
    seed: int | None = 0,
) -> Comparison:
    """Compare two corpora: did a change help, and where did it hurt?

    Modules are paired by name, less any folders that all names of a side start with, so that
    `glsl/x.spv` goes with `glsl-opt/x.spv`. Modules without a partner are left out, and listed in
    the result's `unmatched`.

    Parameters
    ----------
    before, after : Corpus, Module, or anything that `spvnb.load` takes
        The two sides.
    key : str, list of str or callable, optional
        What to pair by in place of the name: "file" for the last part of the name, columns of
        `modules`, or a function of the name.
    paired : bool, default True
        False makes no pairs, and compares only the shares of opcodes: see `Comparison.distinctive`.
        It goes with neither `key` nor `metrics`.
    debug : bool, default True
        Whether debug instructions count, such as `OpName` and `OpLine`. False leaves them out of
        every count, the size too.
    extended : bool, default False
        Split `OpExtInst` into opcodes such as `OpExtInst Sqrt`.
    metrics : str or list of str, optional
        Further rows for the totals and the report, which then ranks modules by the first: figures
        of `costs` ("costs" means all of them), numeric columns that you gave both sides, or
        opcodes. A module's costs are the sums over its entry points, but the largest `max_live`. A
        pair that lacks a figure on either side is left out of that metric, and listed in `missing`.
    names : pair of str, default ("before", "after")
        What the report calls the two sides. The tables' columns stay as they are.
    ci : float, optional
        A level such as 0.95. It adds intervals, effect sizes and permutation tests to `totals`,
        `opcodes` and `distinctive`. The report's closing verdicts have intervals in any case.
    cluster : str, pandas.Series, dict, list or callable, optional
        Modules with one label are resampled and permuted together. It is whatever `Corpus.groupby`
        takes, such as a column of `modules` or a Series by module name.
    seed : int or None, default 0
        Of the resampling. Equal seeds give equal figures, and None differs on each call.

    Returns
    -------
    Comparison
        End a cell with it for the report. Its methods give the tables.

    Raises
    ------
    SpirvError
        If two modules of one side have the same key.

    See Also
    --------
    diff : The instructions that differ between two modules.

    Examples
    --------
    >>> builds = spvnb.examples().groupby("folder")
    >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"], metrics="max_live")
    >>> comparison.totals()[["metric", "before", "after", "helped", "hurt"]]
             metric  before   after  helped  hurt
    0    size_bytes  145004  118420      44     2
    1  instructions    8653    6723      46     0
    2        blocks     338     286      25     4
    3         loops      33      33       1     1
    4      max_live     488     488       0     0
    >>> tested = spvnb.compare(builds["glsl"], builds["glsl-opt"], names=["plain", "-O"], ci=0.95)
    >>> tested.opcodes().query("q_value < 0.05").opcode.head(3).tolist()
    ['OpLoad', 'OpStore', 'OpName']
    """
    if key is not None and not paired:
        raise SpirvError("a key pairs modules, so it cannot go with paired=False")
    if len(metrics) and not paired:
        raise SpirvError("metrics are compared pair by pair, so they cannot go with paired=False")
    titles = _two_names(names)
    sides = _corpus_of(before), _corpus_of(after)
    return Comparison(*sides, key, paired, debug, extended, metrics, titles, ci, cluster, seed)


def _two_names(names: object) -> tuple[str, str]:
    match names:
        case [str(first), str(second)] if first and second and first != second:
            return first, second
    raise SpirvError(f"names must be two different texts, one for each side, not {names!r}")


def _corpus_of(side: Corpus | Module | Source) -> Corpus:
    if isinstance(side, Corpus | Module):
        return Corpus(side._contents)
    if isinstance(side, Modules):
        raise SpirvError("a comparison is of corpora in memory, not of a scan; see its load()")
    return load(side)
