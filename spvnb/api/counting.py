"""`stats`, `markov` and `plot`, for anything that can be worked on a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import pandas as pd

from spvnb.api.base import Modules
from spvnb.api.markov import MarkovChain
from spvnb.api.plots import Plots
from spvnb.api.statistics import Part, Statistics, tabulate
from spvnb.binary.batch import Batch
from spvnb.stats.instructions import Transitions
from spvnb.stats.markov import Chain
from spvnb.support.parallel import map_threads


class Countable(ABC):
    @abstractmethod
    def _reduce(
        self, work: Callable[[Batch, pd.DataFrame], Part], merge: Callable[[Sequence[Part]], Part]
    ) -> Part:
        """See `Reducible`. Both functions can be pickled, and `merge` takes its own results."""

    @property
    def stats(self) -> Statistics:
        """Histograms of opcodes, constants, capabilities and more, as DataFrames."""
        return Statistics(self)

    @property
    def plot(self) -> Plots:
        """Plots of the statistics."""
        return Plots(self)

    def markov(self, order: int = 1, gap: int = 0) -> MarkovChain:
        """The chain that predicts an opcode from the `order` before it.

        `gap` instructions are passed over between each opcode and the next.
        """
        statistic = Transitions(order, gap)
        return MarkovChain(Chain(statistic, tabulate(self, statistic)))


class Counted(Modules, Countable):
    def _reduce(
        self, work: Callable[[Batch, pd.DataFrame], Part], merge: Callable[[Sequence[Part]], Part]
    ) -> Part:
        return merge(map_threads(lambda part: work(*part), self._contents.parts))
