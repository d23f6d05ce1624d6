"""How a module and a corpus show themselves."""

from collections import Counter

from spvnb.api.base import CorpusBase, ModuleBase
from spvnb.io.loading.contents import errors_frame
from spvnb.io.loading.summary import labels_table
from spvnb.ir.overview import class_counts, overview
from spvnb.support.parallel import map_threads

_CARD_COLUMNS = "folder version generator language stages size_bytes num_instructions".split()


class ModuleCard(ModuleBase):
    def __repr__(self) -> str:
        from spvnb.views.core.html import plural

        stages = labels_table(self._contents, ["stages"])["stages"][0] or "no entry point"
        size = f"{plural(len(self._batch.opcodes), 'instruction')}, {self._batch.sizes[0]:,} bytes"
        return f"<spvnb.Module {self.name!r}: {stages}, {size}>"

    def _repr_html_(self) -> str:
        from spvnb.views.pages.cards import module_card

        return module_card(overview(self._batch), class_counts(self._batch))


class CorpusCard(CorpusBase):
    def __repr__(self) -> str:
        from spvnb.views.core.html import plural

        instructions = sum(len(batch.opcodes) for batch in self._batches)
        failed = f", {len(self._contents.errors):,} not loaded" if self._contents.errors else ""
        held = f"{plural(len(self), 'module')}, {plural(instructions, 'instruction')}"
        return f"<spvnb.Corpus of {held}{failed}>"

    def _repr_html_(self) -> str:
        from spvnb.views.pages.cards import corpus_card

        classes = sum(map_threads(class_counts, self._batches), Counter[str]())
        modules = labels_table(self._contents, _CARD_COLUMNS)
        return corpus_card(modules, errors_frame(self._contents.errors), classes)
