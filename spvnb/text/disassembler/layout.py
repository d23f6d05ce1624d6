"""Spelt instructions joined into lines, with the results aligned as spirv-dis aligns them."""

import numpy as np

from spvnb.binary.byte_texts import Bytes, ByteTexts, put_byte, put_text
from spvnb.binary.lanes import LANES, ramp_lanes
from spvnb.support.arrays import Indices
from spvnb.support.kernels import Index, inlined_subkernel, kernel
from spvnb.text.disassembler.spelling import SpeltColumns
from spvnb.text.disassembler.terminal import BLUE, PLAIN

_UNKNOWN_NOTE = "  ; note: ID bound may be incorrect after reassembly"
_BEFORE_RESULT, _AFTER_RESULT, _AFTER_UNKNOWN = np.arange(3, dtype=np.int64)
"""The indices of the punctuation."""
_EQUALS = " = "
_EQUALS_WIDTH = len(_EQUALS)
_SPACE, _NEWLINE = np.frombuffer(b" \n", np.uint8)


def lay_out(spelt: SpeltColumns, margin: int, indents: Indices, *, colour: bool) -> ByteTexts:
    """A line, with its break, for each instruction.

    Opcodes start in column `margin` if the result is short enough, and then come the `indents`.
    """
    around_result = (BLUE, PLAIN + _EQUALS) if colour else ("", _EQUALS)
    punctuation = ByteTexts.of([*around_result, _UNKNOWN_NOTE])
    expected = len(spelt.texts.data) + len(spelt.texts.starts) + (margin + 24) * len(indents)
    return ByteTexts.written(
        len(indents), expected, lambda out: _write_lines(spelt, margin, indents, punctuation, out)
    )


@kernel
def _write_lines(
    spelt: SpeltColumns, margin: Index, indents: Indices, punctuation: ByteTexts, out: ByteTexts
) -> Index:
    at, texts = out.starts[0], spelt.texts
    for line in range(len(indents)):
        result = np.int64(spelt.results[line])
        if result >= 0:
            width = texts.starts[result + 1] - texts.starts[result] + _EQUALS_WIDTH
            at = put_text(out.data, at, punctuation, _BEFORE_RESULT)
            at = put_text(out.data, _put_spaces(out.data, at, margin - width), texts, result)
            at = put_text(out.data, at, punctuation, _AFTER_RESULT)
        else:
            at = _put_spaces(out.data, at, margin)
        at = _put_spaces(out.data, at, np.int64(indents[line]))
        at = put_text(out.data, at, spelt.opcode_names, np.int64(spelt.opcodes[line]))
        for operand in range(np.int64(spelt.starts[line]), spelt.starts[line + 1]):
            if operand != result:
                at = put_text(out.data, put_byte(out.data, at, _SPACE), texts, operand)
        if spelt.is_unknown[line]:
            at = put_text(out.data, at, punctuation, _AFTER_UNKNOWN)
        at = out.starts[line + 1] = put_byte(out.data, at, _NEWLINE)
    return at


@inlined_subkernel
def _put_spaces(out: Bytes, at: Index, count: Index) -> Index:
    for done in range(0, count, LANES):
        ramp_lanes(out, at + done, _SPACE, 0)
    return at + max(count, 0)
