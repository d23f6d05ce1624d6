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
        """Size, instructions, blocks, loops and `metrics`: over all pairs, and those affected."""
        return self._tally.totals(self._metrics, self._labels(by), self._infer(False))

    def opcodes(self, *, by: By = None) -> pd.DataFrame:
        """The same columns as `totals` for each opcode, with the largest change first."""
        return self._tally.opcode_totals(self._labels(by), self._infer(True))

    def changes(self, metric: str = "instructions") -> pd.DataFrame:
        """One row per pair that has the metric: `module` (the key), and its value on each side."""
        return self._tally.changes(self._metric(metric))

    def worst(
        self, metric: str = "instructions", *, top: int = 10, relative: bool = True
    ) -> pd.DataFrame:
        """The rows of `changes` that were hurt most: in proportion, or else by the count."""
        return extremes(self.changes(metric), top, relative, 1)

    def best(
        self, metric: str = "instructions", *, top: int = 10, relative: bool = True
    ) -> pd.DataFrame:
        """The rows of `changes` that were helped most: in proportion, or else by the count."""
        return extremes(self.changes(metric), top, relative, -1)

    def diff(self, module: str, **options: Any) -> "Diff":
        """`spvnb.diff` of a pair, given its key or the name of either module."""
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
        """One row per pair: `module` (its key), `before_module` and `after_module`."""
        return lazy_copy(self._pair_table)

    @property
    def unmatched(self) -> pd.DataFrame:
        """The modules that are left out: `side`, `module` and `reason`."""
        rows = []
        for side, corpus, used in zip(_SIDES, self._corpora, self._pairs[1:], strict=True):
            contents = corpus._contents
            rows += [(side, e.module, f"failed to load: {e.message}") for e in contents.errors]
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
        """The opcodes that set the two sides apart, by their part in the square of `distance`.

        This needs no pairs. If there are some, it leaves the unmatched modules out.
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
        """
        return distance(self._tally.distinctive())

    @property
    def plot(self) -> "ComparisonPlots":
        """Pictures: `modules()`, `opcodes()`, `totals()` and `distinctive()`."""
        return ComparisonPlots(self)

    def save(
        self, path: StrPath, *, by: By = None, top: int = 20, format: str | None = None
    ) -> None:
        """Write the report: as a page if the name ends in `.html`, else as text.

        Another suffix that promises a format, such as `.csv`, gets the text and a warning. `format`
        overrules the suffix: "txt", "html", or "csv" or "json" for `totals(by=by)`.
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
    """Each method draws on `ax`, or on a new figure, and returns the axes.

    All take `title`, `color` and `figsize`. Bars have intervals if `compare` was given `ci`.
    """

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._level = comparison._resampling.level if comparison._has_intervals else None

    def __call__(self, *, ax: "Axes | None" = None, **look: Unpack[Look]) -> "Axes":
        """`modules()` if there are pairs, else `distinctive()`."""
        return (self.modules if len(self._comparison) else self.distinctive)(ax=ax, **look)

    def modules(
        self, metric: str = "instructions", *, ax: "Axes | None" = None, **look: Unpack[Look]
    ) -> "Axes":
        """A dot for each pair: how much it had, and how that changed. The extremes are named."""
        from spvnb.views.plots import comparison_plots as plots

        return plots.modules_plot(self._comparison.changes(metric), metric, ax, **look)

    def opcodes(
        self, *, top: int = UpTo(16), ax: "Axes | None" = None, **look: Unpack[Look]
    ) -> "Axes":
        """The opcodes whose totals changed most."""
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
        """The change of `metric` in the `top` largest groups; without `by`, that of each metric."""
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
        """Each side's share of the opcodes that set the two apart."""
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
    """Compare two corpora, or anything that `spvnb.load` takes.

    Modules are paired by name, less any folders that all names of a side start with, so that
    `glsl/x.spv` goes with `glsl-opt/x.spv`. Or give a `key`: "file" for the last part of the name,
    columns of `modules`, or a function of the name. Modules without a partner are left out, and a
    key that repeats is an error. `paired=False` compares only the shares of opcodes.

    `debug=False` leaves debug instructions out of every count, the size too. `extended=True` splits
    `OpExtInst` into opcodes such as `OpExtInst Sqrt`.

    `metrics` adds rows to the totals and the report, which then ranks modules by the first: figures
    of `costs` ("costs" means all of them), numeric columns that you gave both sides, or opcodes.
    A module's costs are the sums over its entry points, but the largest `max_live`. A pair that
    lacks a figure on either side is left out of that metric, and listed in `missing`.

    `names` are what the report calls the two sides; the tables' columns stay as they are.

    `ci`, a level such as 0.95, adds intervals, effect sizes and permutation tests to `totals`,
    `opcodes` and `distinctive`. The report's closing verdicts have intervals in any case. Modules
    with one value of `cluster` are resampled and permuted together: it is whatever `groupby` takes,
    such as a column of `modules` or a Series by module name. Equal `seed`s give equal figures.

    Examples
    --------
    >>> builds = spvnb.examples().groupby("folder")
    >>> comparison = spvnb.compare(builds["glsl"], builds["glsl-opt"], metrics="max_live")
    >>> comparison.totals().metric.tolist()
    ['size_bytes', 'instructions', 'blocks', 'loops', 'max_live']
    >>> tested = spvnb.compare(builds["glsl"], builds["glsl-opt"], names=["plain", "-O"], ci=0.95)
    >>> tested.opcodes().query("q_value < 0.05")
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
