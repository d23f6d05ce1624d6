"""A module as text, laid out byte for byte as spirv-dis lays it out.

Bytes of a string that are not UTF-8 stay as they are. Source lines, gaps and marks are comments, so
they do not hinder assembling; inlined constants do.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.byte_texts import ByteTexts
from spvnb.grammar import Op
from spvnb.text.disassembler.comments import headings, remarks
from spvnb.text.disassembler.layout import lay_out
from spvnb.text.disassembler.nesting import in_structured_order, nested_indents
from spvnb.text.disassembler.notes import inlined_constants, source_notes
from spvnb.text.disassembler.selection import Selection
from spvnb.text.disassembler.spelling import spell_columns
from spvnb.text.disassembler.terminal import GREY, PLAIN, coloured, uncoloured

OPCODE_COLUMN = 15
_FIRST_COMMENT_COLUMN, _LAST_STICKY_COLUMN = 52, 256


@dataclass(frozen=True)
class Options:
    """See `Module.disassemble`. The last three are flags of `spvnb dis`, which no view follows."""

    raw_ids: bool = False
    header: bool = True
    indent: bool = True
    offsets: bool = False
    nested: bool = False
    inline_constants: bool = False
    source: bool = False
    # A listing's HTML ids are made from the repr, so what no view follows stays out of it.
    comments: bool = field(default=False, repr=False)
    colour: bool = field(default=False, repr=False)
    reorder_blocks: bool = field(default=False, repr=False)

    @property
    def is_bare(self) -> bool:
        """Does each instruction's line depend on no analysis of its module, and stand alone?"""
        return self == Options(self.raw_ids, self.header, self.indent)


def disassemble(
    batch: Batch, selection: Selection, options: Options, added: Mapping[int, str] | None = None
) -> bytes:
    """The selected instructions of a batch of one module. Only a whole one has the header.

    `added` are further comments, by position.
    """
    positions = selection.positions
    if options.reorder_blocks:
        positions = in_structured_order(batch, positions)
    lines = instruction_lines(batch, positions, options)
    header = header_text(batch, 0) if options.header and selection.is_whole else ""
    has_comments = options.offsets or options.comments or added
    has_notes = options.nested or options.source or options.comments or len(selection.marked)
    if not has_comments and not has_notes and selection.is_whole:
        return header.encode() + lines.data.tobytes()
    texts = [line.removesuffix("\n") for line in lines.strings()]
    if has_comments:
        _add_comments(texts, _comments(batch, positions, options, added or {}))
    if has_notes or not selection.is_whole:
        texts = _with_notes(batch, selection, positions, options, texts)
    return (header + "\n".join([*texts, ""])).encode(errors="surrogateescape")


def header_text(batch: Batch, module: int) -> str:
    _, version, generator, bound, schema = batch.module_words(module)[:5].tolist()
    vendor, tool = batch.grammar.generators.get(generator >> 16, ("", ""))
    maker = f"{vendor} {tool}".strip() or f"Unknown({generator >> 16})"
    return (
        "; SPIR-V\n"
        f"; Version: {version >> 16 & 0xFF}.{version >> 8 & 0xFF}\n"
        f"; Generator: {maker}; {generator & 0xFFFF}\n"
        f"; Bound: {bound}\n"
        f"; Schema: {schema}\n"
    )


def instruction_lines(batch: Batch, rows: NDArray[np.intp], options: Options) -> ByteTexts:
    """Without comments and notes. The batch may hold many modules if the options are bare."""
    spelt = spell_columns(batch, rows, raw_ids=options.raw_ids, for_spirv_as=True)
    if options.colour or options.inline_constants:
        spelling = spelt.as_lists(batch, rows)
        texts = coloured(batch, spelling) if options.colour else spelling.texts
        if options.inline_constants:
            for place, value in inlined_constants(batch, spelling).items():
                texts[place] = value
        spelt = spelt._replace(texts=ByteTexts.of(texts))
    indents = nested_indents(batch)[rows] if options.nested else np.zeros(len(rows), np.int32)
    return lay_out(spelt, OPCODE_COLUMN if options.indent else 0, indents, colour=options.colour)


def _comments(
    batch: Batch, positions: NDArray[np.intp], options: Options, added: Mapping[int, str]
) -> list[str]:
    """What follows each line; empty for none."""
    said = (
        remarks(batch, raw_ids=options.raw_ids, colour=options.colour) if options.comments else {}
    )
    said = said | {at: [*said.get(at, []), text] for at, text in added.items() if text}
    offset = f"{GREY}0x{{:08x}}{PLAIN}" if options.colour else "0x{:08x}"
    starts = batch.offsets[positions].tolist()
    return [
        ", ".join([offset.format(4 * start)] * options.offsets + said.get(position, []))
        for position, start in zip(positions.tolist(), starts, strict=True)
    ]


def _add_comments(lines: list[str], comments: list[str]) -> None:
    """Comments stand in a column, which a long line pushes right until a line has none."""
    column = _FIRST_COMMENT_COLUMN
    for index, (line, comment) in enumerate(zip(lines, comments, strict=True)):
        if not comment:
            column = _FIRST_COMMENT_COLUMN
            continue
        length = len(uncoloured(line).encode(errors="surrogateescape"))
        column = max(min(column, _LAST_STICKY_COLUMN), (length + 5) // 4 * 4)
        lines[index] = f"{line}{' ' * (column - length)}; {comment}"


def _with_notes(
    batch: Batch,
    selection: Selection,
    positions: NDArray[np.intp],
    options: Options,
    lines: list[str],
) -> list[str]:
    marked = set(selection.marked.tolist())
    titles = headings(batch, raw_ids=options.raw_ids) if options.comments else {}
    notes = source_notes(batch, positions) if options.source else {}
    margin = " " * (OPCODE_COLUMN if options.indent else 0)
    is_label = (batch.opcodes[positions] == Op.Label).tolist()
    noted = []
    for position, line, skipped, opens_block in zip(
        positions.tolist(), lines, selection.skipped(), is_label, strict=True
    ):
        if skipped:
            noted.append(f"{margin}; ... {skipped:,} more")
        if position in titles:
            blanks = 1 + (options.nested and int(batch.opcodes[position]) == Op.Function)
            noted += [*[""] * blanks, f"{margin}; {titles[position]}"]
        if options.nested and opens_block:
            noted.append("")
        if position in notes:
            noted.append("; {}  {}".format(*notes[position]).rstrip())
        noted.append(f"{line}  ; <--" if position in marked else line)
    return noted
