"""`WordView` and `word_view`: a binary's words beside what they mean, even if it is damaged."""

import os
from itertools import islice
from pathlib import Path

import numpy as np

from spvnb.api.results.excerpt import Excerpt
from spvnb.binary.diagnosis import diagnose, mangling
from spvnb.grammar import current_headers
from spvnb.io import sources
from spvnb.support.errors import MAX_MODULE_BYTES, SpirvError
from spvnb.text.disassembler.selection import Selection
from spvnb.text.salvage import Salvage, salvage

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

    def _repr_html_(self) -> str:
        from spvnb.views.pages.words import words_html

        return words_html(self._found, self._selection, self._raw_ids, self._limit)


def word_view(source: sources.Source, *, raw_ids: bool = False, limit: int | None = 20) -> WordView:
    """The words of one module, from anything that `spvnb.read` takes, whether or not it loads.

    Of a damaged file it shows the good part and marks the word at fault; `.error` says why. At
    most `limit` instructions are shown: the first, or the last ones before a fault.
    """
    from spvnb.text.assembler.assembling import assemble_file

    items = sources.read(sources.plan(source, carve=False))
    held = list(islice((item for item in items if not isinstance(item, sources.Notice)), 2))
    if len(held) != 1:
        place = str(source) if isinstance(source, str | Path) else None
        raise SpirvError(
            f"holds {'several modules' if held else 'no module'}, not one", source=place
        )
    item, headers = held[0], current_headers()
    if isinstance(item, sources.Failure):
        return WordView(_not_spirv(source, item, headers), raw_ids, limit)
    data = item.data
    if item.is_assembly:
        data = assemble_file(item.name, data, headers, must_decode=False)
    found = salvage(item.name, data, headers)
    if found.error and (conversion := mangling(data)):
        cause = f"{found.error.cause}; {conversion}"
        found = found._replace(error=SpirvError(cause, source=item.name, offset=found.error.offset))
    return WordView(found, raw_ids, limit)


def _not_spirv(source: sources.Source, failure: sources.Failure, headers: str | None) -> Salvage:
    """A file whose very first word is at fault. Any other failure, such as no file, is raised."""
    data = bytes(source) if isinstance(source, bytes | bytearray | memoryview) else None
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if os.access(path, os.R_OK) and path.is_file() and path.stat().st_size <= MAX_MODULE_BYTES:
            data = path.read_bytes()
    if data is None or diagnose(data) not in failure.error.cause:
        raise failure.error
    error = SpirvError(failure.error.cause, source=failure.name, offset=0)
    return salvage(failure.name, data, headers)._replace(error=error)
