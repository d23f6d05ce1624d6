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
    """A Markov chain over opcodes, from `corpus.markov()` or `run.markov()`."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain

    @property
    def order(self) -> int:
        return self._chain.statistic.order

    @property
    def gap(self) -> int:
        return self._chain.statistic.gap

    @property
    def debug(self) -> bool:
        """Whether debug instructions count, here and in the modules that the chain scores."""
        return self._chain.statistic.debug

    @property
    def counts(self) -> pd.DataFrame:
        """Each context and next opcode, as in `stats.transitions`; `share` is the probability."""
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
        """
        return self._chain.entropy

    def stationary(self) -> "pd.Series[float]":
        """The share of time that an endless walk spends in each state, largest first.

        The walk starts as a module does, and starts again only at a state that nothing follows.
        So what only opens a module, such as `OpCapability`, has a share near 0. In the chain of a
        run, read "invocation" for "module".
        """
        return self._chain.stationary()

    def sample(self, n: int, seed: int | None = None) -> list[str]:
        """The first `n` opcodes of a random walk that starts as a module does."""
        return self._chain.sample(n, seed)

    def surprise(self, corpus: Modules[Any]) -> "pd.Series[float]":
        """For each module of `corpus`, the mean bits per instruction that this chain needs.

        Probabilities are smoothed (Witten-Bell), so that what the chain never saw is costly but
        finite. The instructions that open a module have no context, and are left out.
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
        """How well the chain predicts modules that it was not counted from.

        The result has the `bits` per instruction; `top_1` and so on, the share of instructions
        whose opcode is among that many guesses; `unseen`, the share whose opcode never followed
        anything in training; and the number of `instructions` that were predicted. Smoothing and
        instructions are those of `surprise`, but here each instruction has the same weight.

        Parameters
        ----------
        test
            A module, corpus or scan. `corpus.split` holds one out without leaving twins behind.
        top
            The numbers of guesses to give an accuracy for.
        by
            Columns of the test's `modules`, or "module". The result is then a DataFrame with a row
            for each group, in place of a Series.

        Examples
        --------
        >>> train, test = spvnb.examples().split()
        >>> train.markov(order=2).evaluate(test).index.tolist()
        ['bits', 'top_1', 'top_5', 'unseen', 'instructions']
        >>> train.markov(order=2).evaluate(test, top=3, by="language")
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
        """A heatmap of the probabilities between the `top` commonest contexts and opcodes.

        It takes `title`, `color` and `figsize`, as the methods of `corpus.plot` do.
        """
        from spvnb.views.plots.heatmaps import transition_heatmap

        return transition_heatmap(self.counts, self._chain.context, self.gap, top, ax, **look)

    def graph(self, *, top: int = 14, min_share: float = 0.1) -> "Graph":
        """The `top` commonest states, with the steps between them of at least `min_share`."""
        from spvnb.api.results.graph import Graph
        from spvnb.views.pages.chain import chain_drawing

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
