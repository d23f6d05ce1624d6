"""A module's words in hex, each coloured by its field, beside what they mean.

Of a damaged file it shows the instructions that decode, the word at fault and a few after it.
"""

from typing import NamedTuple

import numpy as np

from spvnb.binary.decoder import HEADER_WORDS, MAGIC
from spvnb.ir.tables import version_name
from spvnb.text.disassembler.selection import Selection
from spvnb.text.disassembler.spelling import spell
from spvnb.text.disassembler.tokens import Token, instruction_tokens, token_kinds
from spvnb.text.salvage import Salvage
from spvnb.views.core.html import cut, plural, render
from spvnb.views.pages.listing import short
from spvnb.views.pages.operand_tips import operand_tips

MOST_WORDS = 18
"""Of one instruction."""
UNDECODED_WORDS = 12
_CAPTION, _MEANING = 10, 60


class Field(NamedTuple):
    """Some of a word's digits."""

    digits: str
    kind: str
    caption: str


class Word(NamedTuple):
    fields: list[Field]
    tip: str
    is_fault: bool = False


class Row(NamedTuple):
    offset: int
    words: list[Word]
    more_words: int
    meaning: list[Token]
    is_marked: bool = False
    skipped: int = 0
    """Instructions left out before it."""


def words_html(found: Salvage, selection: Selection, raw_ids: bool, limit: int | None) -> str:
    rows, note = _rows(found, selection, raw_ids, limit)
    name = found.batch.names[0]
    size = plural(found.size // 4, "word")
    return render("words", name=name, size=size, rows=rows, note=note, fault=_fault(found))


def words_text(found: Salvage, selection: Selection, raw_ids: bool, limit: int | None) -> str:
    rows, note = _rows(found, selection, raw_ids, limit)
    lines = []
    for row in rows:
        if row.skipped:
            lines.append(f"{'':7}... {row.skipped:,} more")
        digits = ["".join(field.digits for field in word.fields) for word in row.words]
        cells = [f"[{d}]" if w.is_fault else d for w, d in zip(row.words, digits, strict=True)]
        cells += ["..."] * bool(row.more_words)
        meaning = "".join(text for text, _ in row.meaning) + "  <--" * row.is_marked
        lines.append(f"{row.offset:5}  {' '.join(cells[:5]):44}  {meaning}")
        lines += [f"{'':7}{' '.join(cells[at : at + 5])}" for at in range(5, len(cells), 5)]
    return "\n".join(filter(None, [*lines, _fault(found), note]))


def _fault(found: Salvage) -> str:
    return f"word {found.error.offset or 0}: {found.error.cause}" if found.error else ""


def _rows(
    found: Salvage, selection: Selection, raw_ids: bool, limit: int | None
) -> tuple[list[Row], str]:
    shown, focus = selection, selection.marked
    if limit is not None and len(selection.positions) > limit:
        if found.error and not len(focus) and selection.is_whole:
            focus = selection.positions[-1:]
        shown = selection.nearest_to(focus, limit)
    rows = _instruction_rows(found, shown, raw_ids)
    if selection.is_whole and rows:
        rows[0] = rows[0]._replace(skipped=int(shown.positions[0]))
    if selection.is_whole or (selection.positions[:1] == 0).any():
        rows.insert(0, _header_row(found))
    reaches_end = selection.is_whole or (selection.positions[-1:] == found.rows - 1).any()
    if found.error and reaches_end:
        rows += _undecoded_rows(found)
    note = ""
    if len(shown.positions) < len(selection.positions):
        tally = f"{len(shown.positions):,} of {len(selection.positions):,} instructions"
        note = f"Showing {tally}. Take a part with view[start:stop], or raise limit=."
    return rows, note


def _header_row(found: Salvage) -> Row:
    values = found.words[:HEADER_WORDS].tolist()
    names = ("magic", "version", "generator", "bound", "schema")
    words = [
        Word([Field(_digits(found, at), "header", name)], name, _is_fault(found, at))
        for at, name in enumerate(names[: len(values)])
    ]
    meaning = "not a whole header" if values[:1] == [MAGIC] else "not the header of SPIR-V"
    if found.size >= 4 * HEADER_WORDS and values[0] == MAGIC:
        maker = found.batch.grammar.generator_name(values[2])
        meaning = f"SPIR-V {version_name(values[1])}, {maker}, ids below {values[3]}"
    return Row(0, words, 0, [(meaning, "comment")])


def _instruction_rows(found: Salvage, shown: Selection, raw_ids: bool) -> list[Row]:
    batch, positions = found.batch, shown.positions
    spelling = spell(batch, positions, raw_ids=raw_ids)
    kinds, tips = token_kinds(batch, spelling), operand_tips(batch, spelling)
    offsets = batch.operand_offsets[spelling.operands].tolist()
    sizes = batch.operand_sizes(spelling.operands).tolist()
    lines = instruction_tokens(batch, positions, raw_ids=raw_ids)
    marks = np.isin(positions, shown.marked).tolist()
    rows = []
    for index, skipped in enumerate(shown.skipped()):
        start = int(batch.offsets[positions[index]])
        count, words = int(batch.words[start]) >> 16, [_first_word(found, start)]
        for place in range(spelling.starts[index], spelling.starts[index + 1])[:MOST_WORDS]:
            values = batch.words[offsets[place] :][: min(sizes[place], MOST_WORDS)].tolist()
            for part, value in enumerate(values):
                caption = "high word" if part else cut(spelling.texts[place], _CAPTION)
                fields = [Field(f"{value:08x}", kinds[place], caption)]
                is_string = kinds[place] == "string"
                words.append(Word(_characters(value) if is_string else fields, tips[place]))
        meaning = [(short(text, _MEANING), kind) for text, kind in lines[index][: 2 * MOST_WORDS]]
        meaning += [(" …", "")] * (len(meaning) < len(lines[index]))
        more = max(count - MOST_WORDS, 0)
        rows.append(Row(start, words[:MOST_WORDS], more, meaning, marks[index], skipped))
    return rows


def _first_word(found: Salvage, at: int) -> Word:
    count, opcode = divmod(int(found.words[at]), 1 << 16)
    fields = [
        Field(f"{count:04x}", "count", str(count)),
        Field(f"{opcode:04x}", "opcode", str(opcode)),
    ]
    tip = f"{plural(count, 'word')}, {found.batch.grammar.opcode_name(opcode)}"
    return Word(fields, tip, _is_fault(found, at))


def _characters(value: int) -> list[Field]:
    """A string fills a word from its low byte, so hex shows the characters from right to left."""
    length = (value.to_bytes(4, "little") + b"\0").index(0)
    fields = [
        Field(f"{byte:02x}", "string", chr(byte) if 32 <= byte < 127 else "·")
        if at < length
        else Field(f"{byte:02x}", "padding", "")
        for at, byte in enumerate(value.to_bytes(4, "little"))
    ]
    return fields[::-1]


def _undecoded_rows(found: Salvage) -> list[Row]:
    """What follows the good part, with a row of its own for a fault that lies far into it."""
    start, fault = found.good_words, (found.error and found.error.offset) or 0
    rows = []
    for first in [start, fault] if fault >= start + UNDECODED_WORDS else [start]:
        end = min(first + UNDECODED_WORDS, len(found.words))
        words = [
            Word([Field(_digits(found, at), "padding", "")], f"word {at}", _is_fault(found, at))
            for at in range(first, end)
        ]
        if words and first == start and fault >= start and 4 * first + 4 <= found.size:
            words[0] = _first_word(found, first)
        more = (fault if fault >= end else len(found.words)) - end
        rows += [Row(first, words, more, [("not decoded", "comment")])] * bool(words)
    return rows


def _digits(found: Salvage, at: int) -> str:
    missing = max(4 * at + 4 - found.size, 0)
    digits = f"{found.words[at]:08x}"
    if missing and found.is_swapped:
        return digits[: -2 * missing] + "··" * missing
    return "··" * missing + digits[2 * missing :]


def _is_fault(found: Salvage, at: int) -> bool:
    return found.error is not None and (found.error.offset or 0) == at
