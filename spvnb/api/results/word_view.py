"""`WordView` and `word_view`: a binary's words beside what they mean, even if it is damaged."""

from typing import TYPE_CHECKING

import numpy as np

from spvnb.api.results.excerpt import Excerpt
from spvnb.io.loading.salvaging import salvage_source
from spvnb.io.sources import Source
from spvnb.support.errors import SpirvError
from spvnb.text.disassembler.selection import Selection
from spvnb.text.salvage import Salvage

if TYPE_CHECKING:
    from spvnb.views.graphs.engine.text_picture import Code

_REPR_INSTRUCTIONS = 40


class WordView(Excerpt):
    """What `module.word_view()` and `spvnb.word_view(source)` give. `str()` has every row."""

    def __init__(self, found: Salvage, raw_ids: bool, limit: int | None) -> None:
        super().__init__(found.batch, Selection.of(np.arange(found.rows)), found.rows, limit)
        self._found, self._raw_ids = found, raw_ids

    @property
    def error(self) -> SpirvError | None:
        """Why the binary does not load, with the `offset` of the word at fault; else None."""
        return self._found.error

    def __str__(self) -> str:
        from spvnb.views.pages.words import words_text

        return words_text(self._found, self._selection, self._raw_ids, None)

    def __repr__(self) -> str:
        from spvnb.views.pages.words import words_text

        limit = min(self._limit or _REPR_INSTRUCTIONS, _REPR_INSTRUCTIONS)
        return words_text(self._found, self._selection, self._raw_ids, limit)

    def _code(self) -> "Code":
        from spvnb.views.graphs.engine.text_picture import Code

        return Code(self._batch.names[0], [[(line, "")] for line in str(self).splitlines()])

    def _repr_html_(self) -> str:
        from spvnb.views.pages.words import words_html

        return words_html(self._found, self._selection, self._raw_ids, self._limit)


def word_view(source: Source, *, raw_ids: bool = False, limit: int | None = 20) -> WordView:
    """The words of one module, from anything that `spvnb.read` takes, whether or not it loads.

    Of a damaged file it shows the good part and marks the word at fault; `.error` says why. At
    most `limit` instructions are shown: the first, or the last ones before a fault.
    """
    return WordView(salvage_source(source), raw_ids, limit)
