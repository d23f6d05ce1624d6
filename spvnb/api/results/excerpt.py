"""What a listing and a word view share: they can be sliced, highlighted and saved."""

import copy
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.ir.positions import Positions, named_positions
from spvnb.support import formats
from spvnb.support.arguments import check_count, check_limits
from spvnb.support.errors import SpirvError
from spvnb.support.files import StrPath
from spvnb.text.disassembler.selection import Selection
from spvnb.views.core.saving import Savable, page_of

if TYPE_CHECKING:
    from spvnb.views.graphs.engine.text_picture import Code


def is_page(path: StrPath) -> bool:
    return str(path).lower().endswith((".html", ".htm"))


class Excerpt(Savable, ABC):
    """Some instructions of one module. Immutable: each method gives a new one."""

    _TEXT_FORMATS: tuple[str, ...] = ("txt",)

    def __init__(self, batch: Batch, selection: Selection, count: int, limit: int | None) -> None:
        check_limits(limit=limit)
        self._batch, self._selection, self._count, self._limit = batch, selection, count, limit

    @property
    def positions(self) -> NDArray[np.intp]:
        """The positions of the instructions that it holds, in order."""
        return self._selection.positions.copy()

    def __len__(self) -> int:
        return len(self._selection.positions)

    __iter__ = None  # or Python would iterate by indexing, which counts positions in the module

    def __getitem__(self, key: slice | str | Positions) -> Self:
        """A function, as `["main"]`, or positions in the module.

        Those are a slice, as `[100:140]`, or one position, several, a mask, or rows of a table.
        """
        if isinstance(key, str):
            return self.function(key)
        if isinstance(key, int | np.integer) and -self._count <= key < 0:
            key = int(key) + self._count
        if not isinstance(key, slice):
            return self._with(self._selection.among(self._named(key)))
        start, stop, step = key.indices(self._count)
        if step != 1:
            raise SpirvError("instructions are sliced without a step")
        return self._with(self._selection.between(start, stop))

    def function(self, function: str | int | None = None) -> Self:
        """Keep only one function.

        Parameters
        ----------
        function : str or int, optional
            Its name or id; by default the first entry point.

        Returns
        -------
        Listing or WordView
            A new one of the same kind. `listing["main"]` is short for `listing.function("main")`.

        Examples
        --------
        >>> listing = spvnb.examples()["teaching/call.frag.spv"].disassemble()
        >>> print(listing.function("square"), end="")
         %square_f1_ = OpFunction %float None %9
                  %x = OpFunctionParameter %_ptr_Function_float
                 %12 = OpLabel
                       OpLine %1 7 0
                 %18 = OpLoad %float %x
                 %19 = OpLoad %float %x
                 %20 = OpFMul %float %18 %19
                       OpReturnValue %20
                       OpFunctionEnd
        """
        from spvnb.analysis.control.cfg import functions
        from spvnb.analysis.control.function_lookup import find_function

        found, number = functions(self._batch), find_function(self._batch, function)
        return self[int(found.rows[number]) : int(found.end_rows[number]) + 1]

    def highlight(self, positions: Positions, *, context: int | None = None) -> Self:
        """Mark some instructions, and optionally keep only what is around them.

        Parameters
        ----------
        positions : int, list of int, mask or table
            The instructions to mark: a position, several, a mask, or rows of a table such as the
            hits of `search`.
        context : int, optional
            Keep only the marked instructions, and this many on either side of each. By default all
            are kept.

        Returns
        -------
        Listing or WordView
            A new one of the same kind.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.disassemble().highlight(module.search("OpFAdd"), context=1)
                 %28 = OpLoad %float %sum
                 %29 = OpFAdd %float %28 %27  ; <--
                       OpStore %sum %29
        """
        if context is not None:
            check_count("context", context, 0)
        return self._with(self._selection.marking(self._named(positions), context))

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the text, atomically; or, to a name that ends in `.html`, the view as a page.

        Parameters
        ----------
        path : str or os.PathLike
            The file. Another suffix that promises a format, such as `.png`, gets the text and a
            warning.
        format : {"txt", "html", "svg", "png", "pdf"}, optional
            Overrules the suffix. The last three write a picture of the text. A listing takes
            "spvasm" too, which is its text.

        Examples
        --------
        >>> listing = spvnb.examples()["teaching/for.frag.spv"].disassemble()
        >>> listing.save("for.spvasm")
        >>> listing["main"].save("main.svg", format="svg")
        """
        if format is None:
            format = "html" if is_page(path) else "txt"
            if format == "txt" and formats.named_by(path) not in self._TEXT_FORMATS:
                advice = "module.save() writes the binary, and module.instructions is a table"
                formats.warn_of_suffix(path, "text", self._writers(), advice)
        super().save(path, format=format)

    def _writers(self) -> formats.Writers:
        from spvnb.views.graphs.engine import text_picture

        return {
            **dict.fromkeys(self._TEXT_FORMATS, self.__bytes__),
            "html": lambda: page_of(self._batch.names[0], self._repr_html_()),
            **text_picture.writers(self._code),
        }

    def __bytes__(self) -> bytes:
        return str(self).encode()

    @abstractmethod
    def _repr_html_(self) -> str: ...

    @abstractmethod
    def _code(self) -> "Code": ...

    def _named(self, given: Positions) -> NDArray[np.intp]:
        return named_positions(self._batch.names[0], self._count, given)

    def _with(self, selection: Selection) -> Self:
        other = copy.copy(self)
        other._selection = selection
        return other
