"""What a listing can add for its reader: the values of constants, and lines of the source."""

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import PLAIN_SCALAR_CONSTANTS
from spvnb.ir.constant_table import constant_texts_at
from spvnb.ir.constants import is_specializable
from spvnb.ir.source import locations, source_files
from spvnb.text.disassembler.selection import Ordered
from spvnb.text.disassembler.spelling import Spelling

LONGEST_VALUE = 64
LONGEST_SOURCE_LINE = 160
_INLINED = (*PLAIN_SCALAR_CONSTANTS, Op.ConstantComposite, Op.ConstantNull)
_ABOUT_THE_ID = (Op.Name, Op.Decorate, Op.DecorateString, Op.GroupDecorate)


def inlined_constants(batch: Batch, spelling: Spelling) -> dict[int, str]:
    """The value of each operand that uses a constant, by its place in the spelling.

    A specialization constant has no one value, and a long composite reads better as a name.
    """
    operands = spelling.operands
    is_use = batch.machine.is_use[batch.roles[operands]]
    is_use &= ~np.isin(batch.opcodes[batch.operand_rows[operands]], _ABOUT_THE_ID)
    is_use &= batch.has_opcode(batch.definitions[operands], *_INLINED)
    places = np.flatnonzero(is_use)
    places = places[~is_specializable(batch, batch.definitions[operands[places]])]
    texts = constant_texts_at(batch, batch.definitions[operands[places]]).to_pylist()
    uses = zip(places.tolist(), texts, strict=True)
    return {place: text for place, text in uses if len(text) <= LONGEST_VALUE and "…" not in text}


def source_notes(batch: Batch, positions: Ordered) -> dict[int, tuple[str, str]]:
    """By position, where the source line changes: its place, such as "a.frag:12", and its text."""
    files, (file_numbers, lines, _) = source_files(batch), locations(batch)
    known = positions[(lines[positions] > 0) & (batch.opcodes[positions] != Op.Label)]
    known = known[(batch.scopes.function[known] != 0) | (batch.opcodes[known] == Op.Line)]
    changes = (np.diff(column[known], prepend=-1) != 0 for column in (file_numbers, lines))
    notes = {}
    for position in known[np.logical_or(*changes)].tolist():
        file, line = files[file_numbers[position]], int(lines[position])
        name = file.name.replace("\\", "/").rpartition("/")[2]
        notes[position] = f"{_one_line(name)}:{line}", _one_line(file.lines.get(line, ""))
    return notes


def _one_line(text: str) -> str:
    text = " ".join(text[: 4 * LONGEST_SOURCE_LINE].split())
    return text if len(text) <= LONGEST_SOURCE_LINE else text[: LONGEST_SOURCE_LINE - 1] + "…"
