"""`MarkovChain`: what follows what."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack, overload

import pandas as pd

from spvnb.api.base import Modules
from spvnb.api.results.statistics import By, by_columns, tabulate
from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.io.loading.summary import module_labels
from spvnb.stats.instructions import Transitions
from spvnb.stats.markov import Chain, Predictor, scores
from spvnb.support.arguments import check_count
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import lazy_copy
from spvnb.views.core.saving import Plotted
from spvnb.views.plots.look import Look, UpTo

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from spvnb.api.results.graph import Graph


class MarkovChain(Plotted):
    """A Markov chain over opcodes, from `corpus.markov()` or `run.markov()`.

    It gives the chance of each opcode after a *context*, which is the `order` opcodes before it.

    Examples
    --------
    >>> chain = spvnb.examples().markov(debug=False)
    >>> chain.matrix.loc["OpAccessChain"].nlargest(2).round(2).to_dict()
    {'OpLoad': 0.79, 'OpStore': 0.16}
    """

    def __init__(self, chain: Chain) -> None:
        self._chain = chain

    @property
    def order(self) -> int:
        """How many opcodes the chain predicts from."""
        return self._chain.statistic.order

    @property
    def gap(self) -> int:
        """How many instructions are passed over between each opcode and the next."""
        return self._chain.statistic.gap

    @property
    def debug(self) -> bool:
        """Whether debug instructions count, here and in the modules that the chain scores."""
        return self._chain.statistic.debug

    @property
    def counts(self) -> pd.DataFrame:
        """One row per context and next opcode, as in `stats.transitions`.

        `share` is the probability.
        """
        return lazy_copy(self._chain.counts)

    @property
    def matrix(self) -> pd.DataFrame:
        """Probabilities, with a row for each context that something follows. Rows add up to 1."""
        return self._chain.matrix()

    @property
    def entropy(self) -> float:
        """The bits that an opcode takes, given its context, in the modules that were counted.

        This is a training figure, which falls as a higher order learns those modules by heart.
        `evaluate` gives the bits that other modules take.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> [round(corpus.markov(order).entropy, 1) for order in range(3)]
        [5.4, 2.3, 1.7]
        """
        return self._chain.entropy

    def stationary(self) -> "pd.Series[float]":
        """Work out the share of time that an endless walk spends in each state.

        The walk starts as a module does, and starts again only at a state that nothing follows. So
        what only opens a module, such as `OpCapability`, has a share near 0. In the chain of a run,
        read "invocation" for "module".

        Returns
        -------
        pandas.Series
            The shares, indexed by context, the largest first.

        Examples
        --------
        >>> chain = spvnb.examples().markov(debug=False)
        >>> chain.stationary().head(3).round(2).to_dict()
        {'OpLoad': 0.16, 'OpLabel': 0.09, 'OpAccessChain': 0.07}
        """
        return self._chain.stationary()

    def sample(self, n: int, seed: int | None = None) -> list[str]:
        """Take a random walk that starts as a module does.

        Parameters
        ----------
        n : int
            How many opcodes to give.
        seed : int, optional
            Equal seeds give equal walks. By default the walk differs on each call.

        Returns
        -------
        list of str
            The walk's first `n` opcodes.

        Examples
        --------
        >>> chain = spvnb.examples().markov(debug=False)
        >>> chain.sample(4, seed=1)
        ['OpCapability', 'OpExtension', 'OpExtInstImport', 'OpMemoryModel']
        """
        return self._chain.sample(n, seed)

    def surprise(self, corpus: Modules[Any]) -> "pd.Series[float]":
        """Score modules by the mean bits per instruction that this chain needs for them.

        Probabilities are smoothed (Witten-Bell), so that what the chain never saw is costly but
        finite. The instructions that open a module have no context, and are left out.

        Parameters
        ----------
        corpus : Module, Corpus or Scan
            The modules to score.

        Returns
        -------
        pandas.Series
            The bits, indexed by module name. The more, the less a module is like those that were
            counted. It is NaN for one that is too short to predict.

        Examples
        --------
        >>> builds = spvnb.examples().groupby("folder")
        >>> chain = builds["glsl"].markov(debug=False)
        >>> for folder in ("hlsl", "opencl"):
        ...     print(folder, round(chain.surprise(builds[folder]).mean(), 1))
        hlsl 3.1
        opencl 3.7
        """
        _check_modules("surprise", corpus)
        return corpus._reduce(self._chain.predictor.surprise, pd.concat)

    @overload
    def evaluate(
        self, test: Modules[Any], *, top: int | Iterable[int] = ..., by: None = None
    ) -> "pd.Series[float]": ...
    @overload
    def evaluate(
        self, test: Modules[Any], *, top: int | Iterable[int] = ..., by: str | Sequence[str]
    ) -> pd.DataFrame: ...
    def evaluate(
        self, test: Modules[Any], *, top: int | Iterable[int] = (1, 5), by: By = None
    ) -> "pd.Series[float] | pd.DataFrame":
        """Measure how well the chain predicts modules that it was not counted from.

        Smoothing and instructions are those of `surprise`, but here each instruction has the same
        weight.

        Parameters
        ----------
        test : Module, Corpus or Scan
            The modules to predict. `corpus.split` holds some out without leaving twins behind.
        top : int or iterable of int, default (1, 5)
            The numbers of guesses to give an accuracy for.
        by : str or list of str, optional
            Columns of the test's `modules` to group by, or "module" for each module alone.

        Returns
        -------
        pandas.Series or pandas.DataFrame
            The `bits` per instruction; `top_1` and so on, the share of instructions whose opcode is
            among that many guesses; `unseen`, the share whose opcode never followed anything in
            training; and the number of `instructions` that were predicted. A Series has one dtype,
            so that number is a float there, as in pandas' `describe`. With `by` it is a DataFrame
            with a row for each group, and the number is an integer.

        Examples
        --------
        >>> train, test = spvnb.examples().split()
        >>> train.markov(order=2).evaluate(test).round(2)
        bits               2.16
        top_1              0.57
        top_5              0.87
        unseen             0.00
        instructions    7586.00
        dtype: float64
        """
        _check_modules("evaluate", test)
        guesses = list(top) if isinstance(top, Iterable) else [top]
        for number in guesses:
            check_count("top", number, 1)
        self._chain.check_not_empty()
        columns = by_columns(by)
        work = partial(_labelled_sums, self._chain.predictor, guesses, columns)
        labels, sums = test._reduce(work, _joined)
        if not sums["instructions"].any():
            raise SpirvError("there is nothing to predict: no test module has enough instructions")
        if not columns:
            return scores(sums.sum().to_frame().T).iloc[0].rename(None)
        groups = [labels[name] for name in columns]
        return scores(sums.groupby(groups, dropna=False, observed=True).sum())

    def plot(
        self, *, top: int = UpTo(24), ax: "Axes | None" = None, **look: Unpack[Look]
    ) -> "Axes":
        """Draw the probabilities between the commonest contexts and opcodes as a heatmap.

        Parameters
        ----------
        top : int, default 24
            How many contexts and opcodes to draw. Small axes lower the default, but never a number
            that you give.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **look : dict
            `title` (False for none), `color` (a colour or a colormap) and `figsize` (in inches).

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> ax = spvnb.examples().markov(debug=False).plot(top=4)
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['OpLoad', 'OpDecorate', 'OpConstant', 'OpTypePointer']
        """
        from spvnb.views.plots.heatmaps import transition_heatmap

        check_count("top", top, 0)
        return transition_heatmap(self.counts, self._chain.context, self.gap, top, ax, **look)

    def graph(self, *, top: int = 14, min_share: float = 0.1) -> "Graph":
        """Draw the commonest states as a graph, with the likely steps between them.

        Parameters
        ----------
        top : int, default 14
            How many states to draw.
        min_share : float, default 0.1
            The least probability that a step needs to be drawn.

        Returns
        -------
        Graph
            End a cell with it to see it.

        Examples
        --------
        >>> graph = spvnb.examples().markov(debug=False).graph(top=4, min_share=0.2)
        >>> list(graph.to_networkx())
        ['OpLoad', 'OpDecorate', 'OpConstant', 'OpTypePointer']
        """
        from spvnb.api.results.graph import Graph
        from spvnb.views.pages.chain import chain_drawing

        check_count("top", top, 0)
        return Graph(chain_drawing(self.counts, self._chain.context, top, min_share))

    def __repr__(self) -> str:
        return (
            f"<spvnb.MarkovChain of order {self.order}, gap {self.gap}"
            f"{'' if self.debug else ', without debug instructions'}: {len(self.counts):,} "
            f"transitions, {self.entropy:.2f} bits per instruction in training>"
        )

    def _repr_html_(self) -> str:
        from spvnb.views.pages.chain import chain_card

        return chain_card(self.counts, self._chain.context, self.gap, self.debug, self.entropy)


def chain_of(modules: Modules[Any], statistic: Transitions) -> MarkovChain:
    return MarkovChain(Chain(statistic, tabulate(modules, statistic)))


def by_order(
    train: Modules[Any], test: Modules[Any], orders: Iterable[int], gap: int, debug: bool
) -> pd.DataFrame:
    """For each order, what `evaluate` gives and the `entropy`. One chain is held at a time."""
    _check_modules("held_out", test)
    wanted = list(orders) if isinstance(orders, Iterable) else []
    if not (statistics := [Transitions(order, gap, debug) for order in wanted]):
        raise SpirvError(f"orders must be some whole numbers, such as range(7), not {orders!r}")
    rows = {
        chain.order: {**chain.evaluate(test, top=()), "entropy": chain.entropy}
        for chain in map(partial(chain_of, train), statistics)
    }
    return pd.DataFrame.from_dict(rows, orient="index").sort_index()


def _check_modules(method: str, given: object) -> None:
    if not isinstance(given, Modules):
        raise TypeError(f"{method} takes a module, corpus or scan, not a {type(given).__name__}")


def _labelled_sums(
    predictor: Predictor, top: list[int], by: list[str], batch: Batch, extras: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return module_labels(batch, extras, by), predictor.sums(batch, top).reset_index(drop=True)


def _joined(
    parts: Sequence[tuple[pd.DataFrame, pd.DataFrame]],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    labels, sums = zip(*parts, strict=True)
    return concat_frames(list(labels)), concat_frames(list(sums))
