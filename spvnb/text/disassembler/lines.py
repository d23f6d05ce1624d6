"""A module as text, laid out byte for byte as spirv-dis lays it out.

Bytes of a string that are not UTF-8 stay as surrogate escapes. Source lines, gaps and marks are
comments, so they do not hinder assembling; inlined constants do.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.text.disassembler.comments import headings, remarks
from spvnb.text.disassembler.nesting import in_structured_order, nested_indents
from spvnb.text.disassembler.notes import inlined_constants, source_notes
from spvnb.text.disassembler.selection import Selection
from spvnb.text.disassembler.spelling import UNKNOWN_OPCODE, spell
from spvnb.text.disassembler.terminal import BLUE, GREY, PLAIN, coloured, uncoloured

OPCODE_COLUMN = 15
_UNKNOWN_NOTE = "  ; note: ID bound may be incorrect after reassembly"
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


def disassemble(batch: Batch, selection: Selection, options: Options) -> str:
    """The selected instructions of a batch of one module. Only a whole one has the header."""
    positions = selection.positions
    if options.reorder_blocks:
        positions = in_structured_order(batch, positions)
    lines = _lines(batch, positions, options)
    if options.offsets or options.comments:
        _add_comments(lines, _comments(batch, positions, options))
    has_notes = options.nested or options.source or options.comments or len(selection.marked)
    if has_notes or not selection.is_whole:
        lines = _with_notes(batch, selection, positions, options, lines)
    header = header_lines(batch) if options.header and selection.is_whole else []
    return "\n".join([*header, *lines, ""])


def header_lines(batch: Batch) -> list[str]:
    _, version, generator, bound, schema = batch.words[:5].tolist()
    vendor, tool = batch.grammar.generators.get(generator >> 16, ("", ""))
    maker = f"{vendor} {tool}".strip() or f"Unknown({generator >> 16})"
    return [
        "; SPIR-V",
        f"; Version: {version >> 16 & 0xFF}.{version >> 8 & 0xFF}",
        f"; Generator: {maker}; {generator & 0xFFFF}",
        f"; Bound: {bound}",
        f"; Schema: {schema}",
    ]


def _lines(batch: Batch, positions: NDArray[np.intp], options: Options) -> list[str]:
    spelling = spell(batch, positions, raw_ids=options.raw_ids, for_spirv_as=True)
    opcodes, results, starts, texts, _ = spelling
    if options.colour:
        texts = coloured(batch, spelling)
    if options.inline_constants:
        for place, value in inlined_constants(batch, spelling).items():
            texts[place] = value
    if options.nested:
        indents = nested_indents(batch)[positions].tolist()
        opcodes = [" " * indent + opcode for indent, opcode in zip(indents, opcodes, strict=True)]
    width = OPCODE_COLUMN if options.indent else 0
    margin, lines = " " * width, []
    before, equals = (BLUE, f"{PLAIN} = ") if options.colour else ("", " = ")
    for opcode, result, start, end in zip(opcodes, results, starts, starts[1:], strict=False):
        if result >= 0:
            head = f"{before}{texts[result].rjust(width - 3)}{equals}{opcode}"
            lines.append(" ".join([head, *texts[start:result], *texts[result + 1 : end]]))
        else:
            note = _UNKNOWN_NOTE if UNKNOWN_OPCODE in opcode else ""
            lines.append(" ".join([margin + opcode, *texts[start:end]]) + note)
    return lines


def _comments(batch: Batch, positions: NDArray[np.intp], options: Options) -> list[str]:
    """What follows each line; empty for none."""
    said = (
        remarks(batch, raw_ids=options.raw_ids, colour=options.colour) if options.comments else {}
    )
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
