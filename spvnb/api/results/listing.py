"""`Listing`: a module's instructions as text, and as a linked view."""

from dataclasses import replace
from typing import TYPE_CHECKING

from spvnb.api.results.excerpt import Excerpt
from spvnb.binary.batch import Batch
from spvnb.text.disassembler.lines import Options
from spvnb.text.disassembler.selection import Selection, listed_rows
from spvnb.views.pages.listing_text import listing_bytes, listing_text

if TYPE_CHECKING:
    from spvnb.views.graphs.engine.text_picture import Code


class Listing(Excerpt):
    """What `module.disassemble()` gives: the instructions as assembly text.

    End a cell with it for a coloured view with links. Index it by a function, as `["main"]`, or by
    positions in the module, as `[100:140]`. It never changes: each method gives a new one.

    `str(listing)` is what spirv-dis prints, and is never cut. Where a string in the module is not
    UTF-8 it has U+FFFD; `bytes(listing)` and `save` keep every byte.

    Examples
    --------
    >>> listing = spvnb.examples()["teaching/minimal.comp.spv"].disassemble()
    >>> print(listing["main"], end="")
           %main = OpFunction %void None %4
              %6 = OpLabel
                   OpLine %1 5 0
                   OpReturn
                   OpFunctionEnd
    """

    _TEXT_FORMATS = ("txt", "spvasm")

    def __init__(
        self,
        batch: Batch,
        selection: Selection,
        options: Options,
        limit: int | None,
        uniformity: bool = False,
    ) -> None:
        super().__init__(batch, selection, len(batch.opcodes), limit)
        self._options, self._uniformity = options, uniformity

    def __bytes__(self) -> bytes:
        return self._bytes_with()

    def _bytes_with(self, **options: bool) -> bytes:
        chosen = replace(self._options, **options)
        return listing_bytes(self._batch, self._selection, chosen, self._uniformity)

    def __str__(self) -> str:
        return bytes(self).decode(errors="replace")

    def __repr__(self) -> str:
        return listing_text(
            self._batch, self._selection, self._options, self._limit, self._uniformity
        )

    def _code(self) -> "Code":
        from spvnb.views.pages.listing_picture import listing_code

        return listing_code(self._batch, self._selection, self._options, self._uniformity)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.listing import listing_html

        return listing_html(
            self._batch, self._selection, self._options, self._limit, self._uniformity
        )


def listing_of(
    batch: Batch, options: Options, debug: bool, limit: int | None, uniformity: bool = False
) -> Listing:
    """Of a whole module, with or without its debug instructions."""
    return Listing(batch, Selection.of(listed_rows(batch, debug)), options, limit, uniformity)
