"""`corpus.plot`: the statistics as pictures."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Unpack

import pandas as pd

from spvnb.analysis.values.costs import SUMS
from spvnb.api.base import Modules
from spvnb.api.results.markov_chain import by_order
from spvnb.api.results.statistics import By, Statistics, by_columns
from spvnb.api.sampling import Sampling, SamplingOptions
from spvnb.api.tables import table_named
from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.io.loading.summary import module_labels
from spvnb.support.arguments import check_count
from spvnb.support.errors import NotFoundError, SpirvError
from spvnb.views.core.saving import Savable
from spvnb.views.plots.look import Look, UpTo, take_look

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from spvnb.views.plots.counted import Counted

Measure = Literal["count", "bytes", "modules"]
_SAMPLING = tuple(SamplingOptions.__annotations__)


class Plots(Savable):
    """What `corpus.plot` gives: the statistics as matplotlib figures.

    Each method draws on `ax`, or on a new figure, and returns the axes. `by` names columns of
    `modules`. Groups differ in size, so they are compared by shares. Further keyword arguments go
    to the statistic, such as `debug=False` or `gap=1`. With `ci=0.95`, bars and curves show
    intervals.

    Plots follow matplotlib's rcParams and styles, and every one also takes these.

    - `title` replaces the title and the line under it. False leaves both out.
    - `color` is one colour, a list, or a dict by the legend's names. A heatmap takes a colormap
      too.
    - `figsize` is that of the new figure, in inches. A height of None follows the number of rows.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> ax = corpus.plot.opcodes(by="generator", ci=0.95, figsize=(3.3, 2.4), title=False)
    >>> ax.figure.savefig("opcodes.pdf")
    """

    _offered: tuple[str, ...]
    _scope = ""
    """What is counted, where that is not what the modules hold."""

    def __init__(self, modules: Modules[Any]) -> None:
        self._modules = modules
        self._stats = Statistics(modules)

    def opcodes(
        self,
        *,
        by: By = None,
        measure: Measure = "count",
        top: int | None = None,
        ax: "Axes | None" = None,
        **options: Any,
    ) -> "Axes":
        """Draw the commonest opcodes as bars.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by. Groups differ in size, so they are compared by shares.
        measure : {"count", "bytes", "modules"}, default "count"
            What a bar shows: the instructions, the bytes that they take, or the share of modules
            that hold one. "bytes" does not go with `ci`, `weights` or `average`.
        top : int, optional
            How many rows to draw. By default it is 20, or fewer if there are many groups or the
            axes are small.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **options : dict
            `title` (False for none), `color` (one, a list, or a dict by the legend's names) and
            `figsize` (in inches). The rest go to the statistic, such as `debug=False`, or `ci=0.95`
            for intervals.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> ax = spvnb.examples().plot.opcodes(by="generator", top=4, debug=False)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['OpLoad', 'OpDecorate', 'OpConstant', 'OpLabel']
        """
        return self.bars("opcodes", by=by, measure=measure, top=top, ax=ax, **options)

    def bars(
        self,
        statistic: str,
        *,
        by: By = None,
        measure: Measure = "count",
        top: int | None = None,
        ax: "Axes | None" = None,
        **options: Any,
    ) -> "Axes":
        """Draw the commonest rows of any statistic as bars.

        Parameters
        ----------
        statistic : str
            The name of a method of `stats`, such as "capabilities".
        by : str or list of str, optional
            Columns of `modules` to group by. Groups differ in size, so they are compared by shares.
        measure : {"count", "bytes", "modules"}, default "count"
            What a bar shows: how often its row occurs, or the share of modules that hold it.
            "bytes" is for "opcodes" alone, and does not go with `ci`, `weights` or `average`.
        top : int, optional
            How many rows to draw. By default it is 20, or fewer if there are many groups or the
            axes are small.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **options : dict
            `title` (False for none), `color` (one, a list, or a dict by the legend's names) and
            `figsize` (in inches). The rest go to the statistic, such as `debug=False`, or `ci=0.95`
            for intervals.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> ax = spvnb.examples().plot.bars("capabilities", measure="modules", top=3)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['Shader', 'ImageQuery', 'Int64']
        """
        from spvnb.views.plots.bars import bar_plot

        check_count("top", top or 0, 0)
        look = take_look(options)
        counted = self._counted(statistic, by, options)
        choices = ("count", "modules", "bytes")[: 2 + (statistic == "opcodes")]
        if measure not in choices:
            raise SpirvError(f"measure must be one of {', '.join(choices)}, not {measure!r}")
        if measure == "bytes" and counted.is_estimated:
            raise SpirvError("ci, weights and average go with measure='count' or 'modules'")
        return bar_plot(counted, measure, top, ax, **look)

    def heatmap(
        self, *, by: By = "generator", top: int = UpTo(24), ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw each group's share of the commonest opcodes as a heatmap.

        Parameters
        ----------
        by : str or list of str, default "generator"
            Columns of `modules` to group by.
        top : int, default 24
            How many opcodes to draw. Small axes lower the default, but never a number that you
            give.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **options : dict
            `title` (False for none), `color` (a colour or a colormap) and `figsize` (in inches).
            The rest go to `stats.opcodes`, such as `debug=False`, but a heatmap has no place for
            `ci`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> ax = spvnb.examples().plot.heatmap(by="language", top=4, debug=False)
        >>> [label.get_text() for label in ax.get_xticklabels()]
        ['OpDecorate', 'OpLoad', 'OpConstant', 'OpTypePointer']
        """
        from spvnb.views.plots.counted import Counted
        from spvnb.views.plots.heatmaps import group_heatmap

        check_count("top", top, 0)
        look = take_look(options)
        _refuse_intervals(options, "opcodes(by=..., ci=...)")
        table = self._stats.opcodes(by=by, **options)
        return group_heatmap(Counted(table, "opcodes", by_columns(by), options), top, ax, **look)

    def rank_frequency(
        self, statistic: str = "opcodes", *, by: By = None, ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw share against rank on logarithmic axes, where Zipf's law is a straight line.

        Parameters
        ----------
        statistic : str, default "opcodes"
            The name of a method of `stats`, such as "constants".
        by : str or list of str, optional
            Columns of `modules` to group by. Groups differ in size, so they are compared by shares.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **options : dict
            `title` (False for none), `color` (one, a list, or a dict by the legend's names) and
            `figsize` (in inches). The rest go to the statistic, such as `debug=False`, or `ci=0.95`
            for intervals.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> ax = spvnb.examples().plot.rank_frequency("constants", by="language")
        >>> ax.get_xscale(), ax.get_yscale()
        ('log', 'log')
        """
        from spvnb.views.plots.distributions import rank_frequency_plot

        look = take_look(options)
        return rank_frequency_plot(self._counted(statistic, by, options), ax, **look)

    def coverage(
        self, statistic: str = "opcodes", *, by: By = None, ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw how much of the whole the commonest rows of a statistic cover.

        The curve answers questions such as "how many opcodes make up 90% of all instructions?"

        Parameters
        ----------
        statistic : str, default "opcodes"
            The name of a method of `stats`, such as "constants".
        by : str or list of str, optional
            Columns of `modules` to group by. Groups differ in size, so they are compared by shares.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **options : dict
            `title` (False for none), `color` (one, a list, or a dict by the legend's names) and
            `figsize` (in inches). The rest go to the statistic, such as `debug=False`, or `ci=0.95`
            for intervals.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> ax = spvnb.examples().plot.coverage("opcodes", by="language")
        >>> ax.get_title("left")
        'How much the commonest opcodes cover'
        """
        from spvnb.views.plots.distributions import coverage_plot, ranked

        look = take_look(options)
        counted, bands = self._counted(statistic, by, options), {}
        chosen: Any = {name: options[name] for name in _SAMPLING if name in options}
        if (sampling := Sampling.of(chosen)) and sampling.resampling:
            from spvnb.api.results.coverage_bands import coverage_bands

            groups, _ = ranked(counted)
            rest = {name: value for name, value in options.items() if name not in chosen}
            by_module = self._stats._named(statistic)(by=[*counted.by, "module"], **rest)
            design = sampling.design(self._modules)
            bands = coverage_bands(self._modules._names, design, groups, by_module)
        return coverage_plot(counted, bands, ax, **look)

    def sizes(
        self,
        *,
        by: By = None,
        measure: Literal["bytes", "instructions"] = "bytes",
        ax: "Axes | None" = None,
        **look: Unpack[Look],
    ) -> "Axes":
        """Draw a histogram of module sizes, or a box for each group.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by.
        measure : {"bytes", "instructions"}, default "bytes"
            What a module's size is counted in.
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
        >>> ax = spvnb.examples().plot.sizes(by="generator", measure="instructions")
        >>> ax.get_title("left")
        'Module sizes'
        """
        from spvnb.views.plots.distributions import size_plot

        column = {"bytes": "size_bytes", "instructions": "num_instructions"}.get(measure)
        if column is None:
            raise SpirvError(f"measure must be bytes or instructions, not {measure!r}")
        work = partial(module_labels, columns=by_columns([*by_columns(by), column]))
        return size_plot(self._reduce(work), column, by_columns(by), ax, **look)

    def constants(
        self,
        type: str | None = None,
        *,
        by: By = None,
        top: int | None = None,
        ax: "Axes | None" = None,
        **options: Any,
    ) -> "Axes":
        """Draw the commonest constants as bars.

        Parameters
        ----------
        type : str, optional
            The one type to draw, such as "f32" or "u32"; by default all.
        by : str or list of str, optional
            Columns of `modules` to group by. Groups differ in size, so they are compared by shares.
        top : int, optional
            How many rows to draw. By default it is 20, or fewer if there are many groups or the
            axes are small.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **options : dict
            `title` (False for none), `color` (one, a list, or a dict by the legend's names) and
            `figsize` (in inches). The rest go to `stats.constants`, such as `ci=0.95` for
            intervals.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> ax = spvnb.examples().plot.constants("f32", top=4)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['f32 0.0', 'f32 1.0', 'f32 0.5', 'f32 2.0']
        """
        from spvnb.views.plots.bars import bar_plot

        check_count("top", top or 0, 0)
        look = take_look(options)
        counted = self._counted("constants", by, options)
        if type is not None and type not in (types := list(counted.table["type"].cat.categories)):
            raise SpirvError(f"no constant is of type {type!r}; there are {', '.join(types)}")
        return bar_plot(replace(counted, type=type), "count", top, ax, **look)

    def transitions(
        self, gap: int = 0, *, top: int = UpTo(24), ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw a heatmap of how likely each common opcode is to follow another.

        Parameters
        ----------
        gap : int, default 0
            How many instructions are passed over between each opcode and the next.
        top : int, default 24
            How many opcodes to draw. Small axes lower the default, but never a number that you
            give.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **options : dict
            `title` (False for none), `color` (a colour or a colormap) and `figsize` (in inches).
            The rest go to `stats.transitions`, such as `debug=False`. For `by` or `ci`, use
            `bars("transitions")`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> ax = spvnb.examples().plot.transitions(top=4, debug=False)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['OpLoad', 'OpDecorate', 'OpConstant', 'OpTypePointer']
        """
        from spvnb.views.plots.heatmaps import transition_heatmap

        check_count("top", top, 0)
        look = take_look(options)
        _refuse_intervals(options, "bars('transitions', ci=...)")
        if options.get("by"):
            raise SpirvError("this heatmap is of one group; plot.bars('transitions') takes by")
        table = self._stats.transitions(gap, **options)
        return transition_heatmap(table, ["opcode"], gap, top, ax, **look)

    def held_out(
        self,
        test: Modules[Any],
        *,
        orders: Iterable[int] = range(7),
        gap: int = 0,
        debug: bool = True,
        ax: "Axes | None" = None,
        **look: Unpack[Look],
    ) -> "Axes":
        """Draw the bits that `test` takes under Markov chains of these modules, by order.

        Beside them stands the chains' own entropy, so the plot shows at which order they start to
        learn these modules by heart. Each point is `markov(order).evaluate(test).bits` or
        `markov(order).entropy`.

        Parameters
        ----------
        test : Module, Corpus or Scan
            The modules that are held out.
        orders : iterable of int, default range(7)
            A chain is counted for each.
        gap : int, default 0
            How many instructions are passed over between each opcode and the next.
        debug : bool, default True
            Whether debug instructions count, such as `OpName` and `OpLine`. Without them, those on
            either side become neighbours.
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
        >>> train, test = spvnb.examples().split()
        >>> train.plot.held_out(test, orders=range(4)).get_title("left")
        'Bits against order'
        """
        from spvnb.views.plots.held_out import held_out_plot

        return held_out_plot(self._by_order(test, orders, gap, debug), ax, **look)

    def costs(
        self,
        *,
        by: By = None,
        measure: str = "operations",
        top: int = UpTo(15),
        ax: "Axes | None" = None,
        **look: Unpack[Look],
    ) -> "Axes":
        """Draw the costliest entry points as bars, stacked by kind of operation.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules`, or "stage", the entry point's own. Each group then has one bar,
            which shows its shares.
        measure : str, default "operations"
            The column of `costs` that ranks the bars, such as "weighted_operations" or "max_live".
            Groups are ranked by its mean.
        top : int, default 15
            How many bars to draw. Small axes lower the default, but never a number that you give.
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
        >>> ax = spvnb.examples().select("glsl/*").plot.costs(top=3)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['glsl/pbr.frag.spv', 'glsl/pbr.vert.spv', 'glsl/raymarch.frag.spv']
        """
        from spvnb.views.plots.cost_mix import cost_plot

        check_count("top", top, 0)
        if measure not in (choices := (*SUMS, "max_live")):
            raise SpirvError(f"measure must be one of {', '.join(choices)}, not {measure!r}")
        table = self._reduce(partial(_labelled_costs, by_columns(by)))
        return cost_plot(table, by_columns(by), measure, top, ax, **look)

    def trip_counts(self, *, ax: "Axes | None" = None, **look: Unpack[Look]) -> "Axes":
        """Draw a histogram of how often loops run: exactly, at most, or not known.

        Parameters
        ----------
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
        >>> spvnb.examples().plot.trip_counts().get_title("left")
        'Trip counts'
        """
        from spvnb.views.plots.trip_counts import trip_count_plot

        return trip_count_plot(self._reduce(_trip_counts), ax, **look)

    def _counted(self, statistic: str, by: By, options: dict[str, Any]) -> "Counted":
        from spvnb.views.plots.counted import Counted

        table, columns = self._stats._named(statistic)(by=by, **options), by_columns(by)
        places = group_places(self._modules, columns)
        return Counted(table, statistic, columns, options, places, self._scope)

    def _by_order(
        self, test: Modules[Any], orders: Iterable[int], gap: int, debug: bool
    ) -> pd.DataFrame:
        return by_order(self._modules, test, orders, gap, debug)

    def _reduce(self, work: Callable[[Batch, pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
        return self._modules._reduce(work, concat_frames)

    def __repr__(self) -> str:
        return f"<spvnb plots: {', '.join(self._offered)}>"

    def _repr_html_(self) -> str:
        from spvnb.views.pages.cards import menu_card

        return menu_card("plot", "Each method takes ax= and returns the axes.", self, self._offered)


Plots._offered = tuple(name for name in vars(Plots) if not name.startswith("_"))


def group_places(modules: Modules[Any], by: list[str]) -> dict[str, int]:
    """They come from the modules, so that what a statistic leaves out cannot change a colour."""
    from spvnb.views.core import grouping

    if not by:
        return {}
    try:
        work = partial(module_labels, columns=by_columns([*by, "num_instructions"]))
        table = modules._reduce(work, concat_frames)
        sizes = table["num_instructions"]
    except NotFoundError:  # The groups are of instructions, such as those of one type.
        if by == ["opclass"]:  # Classes have colours of their own.
            return {}
        table = Statistics(modules).opcodes(by=by)
        sizes = table["count"]
    return grouping.places(sizes.groupby(grouping.labels(table, by, ", "), observed=True).sum())


def _refuse_intervals(options: dict[str, Any], instead: str) -> None:
    if options.get("ci") is not None:
        raise SpirvError(f"a heatmap has no place for intervals; plot.{instead} draws them")


def _trip_counts(batch: Batch, _: pd.DataFrame) -> pd.DataFrame:
    return table_named("loops").rows(batch)[["trip_count", "max_trip_count"]]


def _labelled_costs(by: list[str], batch: Batch, extras: pd.DataFrame) -> pd.DataFrame:
    """The rows of `costs`, with the name of each one's `group` if there are groups."""
    from spvnb.views.core.grouping import labels

    costs = table_named("costs").rows(batch)
    if not by:
        return costs
    of_modules = [name for name in by if name != "stage" or name in extras]
    owners = pd.Index(batch.names).get_indexer(pd.Index(costs["module"]))
    keys = module_labels(batch, extras, of_modules).iloc[owners].reset_index(drop=True)
    if of_modules != by:
        keys["stage"] = costs["stage"]
    return costs.assign(group=labels(keys, by, ", "))
