"""Interactive explorers."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, cast

from spvnb.api.base import CorpusBase, ModuleBase, Modules
from spvnb.api.statistics import Reducible, Statistics

if TYPE_CHECKING:
    from spvnb.api.corpus import Corpus
    from spvnb.api.module import Module
    from spvnb.widgets.explorer import Explorer
    from spvnb.widgets.markov import MarkovExplorer


class Explorable(Modules):
    def explore_markov(self, opcode: str | None = None, *, gap: int = 0) -> MarkovExplorer:
        """A widget that shows what precedes and follows an opcode, by default the commonest.

        `gap` instructions are passed over on either side. Click a bar to move to its opcode.
        """
        from spvnb.widgets.markov import MarkovExplorer

        stats = Statistics(cast(Reducible, self))
        opcodes = stats.opcodes()["opcode"].tolist()
        return MarkovExplorer(stats.transitions, opcodes, self._batches[0].grammar, opcode, gap)


class ModuleExplore(Explorable, ModuleBase):
    def explore(
        self, *, view: str = "listing", position: int | None = None
    ) -> Explorer[Corpus, Module]:
        """A widget with the module's summary, listing, words, graphs and reflection.

        An instruction that is clicked in one view is marked in the others. `view` and `position`
        say where to start, and are attributes of the result, as `module` is.
        """
        from spvnb.api.corpus import Corpus

        explorer = Corpus(self._contents).explore()
        explorer.position, explorer.view = position, view
        return explorer


class CorpusExplore(Explorable, CorpusBase):
    def explore(self) -> Explorer[Corpus, Module]:
        """A widget to filter the modules, watch their opcodes follow, and look into any of them.

        The result's `corpus`, `module` and `position` are the selection, to read or to set, and
        `filter(stage="Fragment")` does what the controls do.
        """
        from spvnb.api.opening import load
        from spvnb.widgets.explorer import Explorer

        return Explorer(cast("Corpus", self), partial(load, progress=False))
