"""`MarkovChain`: what follows what."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from spvnb.api.base import Modules
from spvnb.stats.markov import Chain
from spvnb.support.pandas_compat import lazy_copy
from spvnb.views.core.saving import Plotted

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
    def counts(self) -> pd.DataFrame:
        """Each context and next opcode, as in `stats.transitions`; `share` is the probability."""
        return lazy_copy(self._chain.counts)

    @property
    def matrix(self) -> pd.DataFrame:
        """Probabilities, with a row for each context that something follows. Rows add up to 1."""
        return self._chain.matrix()

    @property
    def entropy(self) -> float:
        """The bits that an opcode takes, on average, once its context is known."""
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
        if not isinstance(corpus, Modules):
            raise TypeError(
                f"surprise takes a module, corpus or scan, not a {type(corpus).__name__}"
            )
        return corpus._reduce(self._chain.surprise, pd.concat)

    def plot(self, *, top: int = 24, ax: "Axes | None" = None) -> "Axes":
        """A heatmap of the probabilities between the `top` commonest contexts and opcodes."""
        from spvnb.views.plots.heatmaps import transition_heatmap

        return transition_heatmap(self.counts, self._chain.context, self.gap, top, ax)

    def graph(self, *, top: int = 14, min_share: float = 0.1) -> "Graph":
        """The `top` commonest states, with the steps between them of at least `min_share`."""
        from spvnb.api.results.graph import Graph
        from spvnb.views.pages.chain import chain_drawing

        return Graph(chain_drawing(self.counts, self._chain.context, top, min_share))

    def __repr__(self) -> str:
        return (
            f"<spvnb.MarkovChain of order {self.order}, gap {self.gap}: "
            f"{len(self.counts):,} transitions, {self.entropy:.2f} bits per instruction>"
        )

    def _repr_html_(self) -> str:
        from spvnb.views.pages.chain import chain_card

        return chain_card(self.counts, self._chain.context, self.gap, self.entropy)
