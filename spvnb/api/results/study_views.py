"""What `module.explain`, `module.layout` and `module.source_view` give."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.api.results.explanation import Explanation, explain_term
from spvnb.api.results.listing import Listing
from spvnb.binary.batch import Batch
from spvnb.grammar.terms import OPCODE, Term
from spvnb.ir import logical_layout
from spvnb.ir.source_map import source_map_frame
from spvnb.support.arguments import check_limits
from spvnb.support.errors import NotFoundError, did_you_mean
from spvnb.text.disassembler.anatomy import parts_frame, parts_of
from spvnb.text.disassembler.lines import Options
from spvnb.text.disassembler.selection import Selection
from spvnb.views.core.saving import Savable
from spvnb.views.graphs.code import plain_lines
from spvnb.views.pages.explanation import instruction_html, instruction_text
from spvnb.views.pages.module_layout import layout_html, layout_text
from spvnb.views.pages.source_view import (
    line_heat,
    mapped_source,
    run_heat,
    source_html,
    source_text,
)

_LISTED = 1000


class InstructionExplanation(Savable):
    """What `module.explain` gives: one instruction, operand by operand.

    Examples
    --------
    >>> explanation = spvnb.examples()["teaching/minimal.comp.spv"].explain(2)
    >>> explanation.text
    'OpMemoryModel Logical GLSL450'
    >>> explanation.operands[["slot", "kind", "words", "text"]]
       slot             kind     words     text
    0     0  AddressingModel  00000000  Logical
    1     1      MemoryModel  00000001  GLSL450
    """

    def __init__(self, batch: Batch, position: int) -> None:
        self._batch, self._position, self._parts = batch, position, parts_of(batch, position)

    @property
    def position(self) -> int:
        """Its place among the module's instructions, from 0."""
        return self._position

    @property
    def opcode(self) -> str:
        """The name of its opcode, such as `OpLoad`."""
        return self._batch.grammar.opcode_name(int(self._batch.opcodes[self._position]))

    @property
    def text(self) -> str:
        """Its line of the listing."""
        return plain_lines(self._batch, [self._position])[0]

    @property
    def words(self) -> NDArray[np.uint32]:
        """The instruction's words, from the one that holds the word count and the opcode."""
        start = int(self._batch.offsets[self._position])
        return self._batch.words[start : start + (int(self._batch.words[start]) >> 16)].copy()

    @property
    def section(self) -> str:
        """The section of `module.layout()` that it belongs to."""
        numbers = logical_layout.section_numbers(self._batch)
        return logical_layout.NAMES[int(numbers[self._position])]

    @property
    def operands(self) -> pd.DataFrame:
        """One row per operand, with its words and what they mean.

        The columns are `module`, `position`, `slot`, `name`, `kind`, `num_words`, `words` (in hex),
        `text`, `id`, `defined_at` (a position) and `meaning`.
        """
        return parts_frame(self._batch, self._position, self._parts)

    @property
    def about(self) -> Explanation | None:
        """What `spvnb.explain` says of its opcode; None if the grammar does not know it."""
        spec = self._batch.grammar.core.by_name.get(self.opcode)
        return explain_term(self._batch.grammar, Term(OPCODE, spec)) if spec else None

    def __repr__(self) -> str:
        return instruction_text(self._batch, self._position, self._parts)

    def _repr_html_(self) -> str:
        url = about.url if (about := self.about) else None
        return instruction_html(self._batch, self._position, self._parts, url)


class ModuleLayout(Savable):
    """What `module.layout()` gives: the module's sections, in the order that SPIR-V requires.

    `layout["annotations"]` is the listing of one.

    Examples
    --------
    >>> layout = spvnb.examples()["teaching/color.frag.spv"].layout()
    >>> print(layout["annotations"], end="")
                   OpDecorate %color Location 0
                   OpDecorate %vertexColor Location 0
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    @property
    def table(self) -> pd.DataFrame:
        """One row per section, empty ones too.

        The columns are `module`, `section`, the `position` and `offset` of its start,
        `num_instructions`, `num_words`, and its `share` of the words.
        """
        return logical_layout.layout_frame(self._batch)

    @property
    def misplaced(self) -> NDArray[np.intp]:
        """The positions of instructions that come after one of a later section."""
        return logical_layout.misplaced_positions(self._batch)

    __iter__ = None  # or Python would iterate by indexing with numbers

    def __getitem__(self, section: str) -> Listing:
        names = logical_layout.NAMES
        if section not in names:
            hint = did_you_mean(str(section), names) or f"; choose from {', '.join(names)}"
            raise NotFoundError(f"there is no section {section!r}{hint}")
        numbers = logical_layout.section_numbers(self._batch)
        selection = Selection.of(np.flatnonzero(numbers == names.index(section)))
        return Listing(self._batch, selection, Options(header=section == "header"), _LISTED)

    def __repr__(self) -> str:
        return layout_text(self._batch, self.table)

    def _repr_html_(self) -> str:
        return layout_html(self._batch, self.table)


class SourceView(Savable):
    """What `source_view` gives: each line of source, beside the instructions that it became.

    Examples
    --------
    >>> view = spvnb.examples()["glsl-debug/reduce.comp.spv"].source_view()
    >>> view.table.query("opcode == 'OpFAdd'").text.iloc[0].strip()
    'partial[lane] += partial[lane + stride];'
    """

    def __init__(
        self, batch: Batch, function: str | int | None, limit: int | None, color: str | None
    ) -> None:
        check_limits(limit=limit)
        self._batch, self._limit, self._is_whole = batch, limit, function is None
        self._found = mapped_source(batch, function)
        self._heat = None if color is None else line_heat(batch, self._found, color)

    @property
    def table(self) -> pd.DataFrame:
        """One row per instruction, by line.

        The columns are `module`, `position`, `opcode`, `file`, `line`, the line's `text`, and
        `inferred` (true where the line is a neighbour's).
        """
        return source_map_frame(self._batch, self._found)

    def __repr__(self) -> str:
        return source_text(self._batch, self._found, self._limit, self._is_whole, self._heat)

    def _repr_html_(self) -> str:
        return source_html(self._batch, self._found, self._limit, self._is_whole, self._heat)


class RunSourceView(SourceView):
    """The lines of a module's source, with how much of a run each one took."""

    def __init__(
        self, batch: Batch, function: str | int | None, limit: int | None, executed: pd.DataFrame
    ) -> None:
        super().__init__(batch, function, limit, None)
        self._heat = run_heat(batch, self._found, executed)
        self._counts = executed.set_index("position")["count"]

    @property
    def table(self) -> pd.DataFrame:
        """The table of `module.source_view`, with the `count` of each instruction's executions."""
        counts = self._counts.reindex(self._found.positions, fill_value=0)
        return super().table.assign(count=counts.to_numpy())
