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
    """What `word_view` gives: a binary's words beside what they mean.

    It comes from `module.word_view()` or `spvnb.word_view(source)`, and is sliced and highlighted
    as a `Listing` is. `str()` has every row.
    """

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
    """Show the words of one module beside what they mean, whether or not it loads.

    Of a damaged file it shows the good part, and marks the word at fault.

    Parameters
    ----------
    source : str, os.PathLike or bytes
        Anything that `spvnb.read` takes.
    raw_ids : bool, default False
        Show ids as numbers, in place of names.
    limit : int or None, default 20
        The most instructions to show: the first, or the last ones before a fault. None shows all.

    Returns
    -------
    WordView
        End a cell with it to see it. Its `error` says why the module does not load.

    Examples
    --------
    >>> data = spvnb.examples()["teaching/minimal.comp.spv"].to_bytes()
    >>> view = spvnb.word_view(data[:40])
    >>> view.error.offset, view.error.cause
    (7, 'OpExtInstImport runs past the end: it has 6 words, 3 remain')
    """
    return WordView(salvage_source(source), raw_ids, limit)
