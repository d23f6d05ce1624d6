"""Kernels that fill one batch's stretch of the columns of `instructions` and `operands`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.columns import Instructions, Sizing, operand_size
from spvnb.binary.interning import Records
from spvnb.binary.lanes import LANES, add, copy_lanes, differences, ramp_lanes
from spvnb.support.arrays import Indices, Mask, Words
from spvnb.support.kernels import kernel

Codes = NDArray[np.signedinteger[Any]]
_CACHED_LITERALS = 1 << 14
"""So few that a list of them is still in the processor's cache when the interner reads it."""
MAX_LITERALS = _CACHED_LITERALS + 0xFFFF
"""The most that `fill_values` lists at a time, as it finishes the instruction that it is in."""


class InstructionColumns(NamedTuple):
    position: Indices
    offset: Indices
    opcode: Codes
    opclass: Codes
    word_count: Indices
    num_operands: Codes


class Values(NamedTuple):
    """The columns that are read from the operands' words."""

    word: Words
    num_words: Indices
    text: Indices
    """Codes, with -1 for an id. Each batch has its own, until `fill_labels` renumbers them."""


@kernel
def fill_runs(values: NDArray[np.int64], starts: Words, out: Codes) -> None:
    """Repeat each value from its start up to the next."""
    for run in range(len(values)):
        for at in range(np.int64(starts[run]), np.int64(starts[run + 1]), LANES):
            ramp_lanes(out, at, values[run], 0)


@kernel
def fill_instructions(
    rows: Instructions,
    instruction_starts: Words,
    word_starts: Indices,
    opcodes: NDArray[np.uint16],
    opcode_codes: Codes,
    class_codes: Codes,
    out: InstructionColumns,
) -> None:
    """`opcode_codes` and `class_codes` are by opcode."""
    assert len(opcode_codes) == len(class_codes) == 1 << 16
    assert len(opcodes) == len(out.opcode) == len(out.opclass)
    for row in range(len(opcodes)):
        opcode = opcodes[row]
        out.opcode[row], out.opclass[row] = opcode_codes[opcode], class_codes[opcode]
    differences(rows.operand_starts, out.num_operands)
    for module in range(len(word_starts) - 1):
        first, end = np.int64(instruction_starts[module]), np.int64(instruction_starts[module + 1])
        if first < end:
            add(rows.offsets[first:end], -word_starts[module], out.offset[first:end])
            differences(rows.offsets[first:end], out.word_count[first : end - 1])
            out.word_count[end - 1] = word_starts[module + 1] - rows.offsets[end - 1]
            for row in range(first, end, LANES):
                ramp_lanes(out.position, row, row - first, 1)


@kernel
def fill_values(
    rows: Instructions,
    sizing: Sizing,
    is_id: Mask,
    first_row: int,
    out: Values,
    has_operands: Mask,
    literals: Records,
) -> tuple[int, int]:
    """Fill rows and list their literals, until those are many. Gives the next row and their count.

    The literals' `text` is left to the interner. `has_operands` is by opcode.
    """
    assert len(out.word) == len(out.num_words) == len(out.text) == len(rows.roles)
    assert len(has_operands) == len(sizing.leading_ids) == 1 << 16
    found = np.uint32(0)
    for row in range(np.uint32(first_row), np.uint32(len(rows.offsets))):
        at, first, end = rows.offsets[row], rows.operand_starts[row], rows.operand_starts[row + 1]
        if first == end:
            continue
        opcode = rows.words[at] & 0xFFFF
        has_operands[opcode] = True
        copy_lanes(out.word, first, rows.words, at + 1)
        ramp_lanes(out.num_words, first, 1, 0)
        ramp_lanes(out.text, first, -1, 0)

        # Those three are right for the ids that an instruction starts with, often all it has.
        ids = sizing.leading_ids[opcode]
        at = np.uint32(at + 1 + ids)
        for operand in range(np.uint32(first + ids), end):
            size, role = operand_size(rows, sizing, row, operand, at), rows.roles[operand]
            out.word[operand], out.num_words[operand], out.text[operand] = rows.words[at], size, -1
            literal = literals[found]
            literal["offset"], literal["size"], literal["role"] = at, size, role
            literal["context"], literal["place"] = rows.contexts[row], operand
            found, at = np.uint32(found + (not is_id[role])), np.uint32(at + size)
        if found >= _CACHED_LITERALS:
            return int(row + 1), int(found)
    return len(rows.offsets), int(found)


@kernel
def fill_places(
    instruction_starts: Words,
    operand_starts: Words,
    opcodes: NDArray[np.uint16],
    opcode_codes: Codes,
    position: Indices,
    opcode: Codes,
    slot: Codes,
) -> None:
    """For each operand: its instruction's position and opcode, and its index in it."""
    assert len(position) == len(opcode) == len(slot) and len(opcode_codes) == 1 << 16
    for module in range(len(instruction_starts) - 1):
        first = instruction_starts[module]
        for row in range(first, instruction_starts[module + 1]):
            start, end = operand_starts[row], operand_starts[row + 1]
            code = opcode_codes[opcodes[row]]
            ramp_lanes(position, start, row - first, 0)
            ramp_lanes(opcode, start, code, 0)
            ramp_lanes(slot, start, 0, 1)
            for operand in range(np.uint32(start + LANES), end):
                position[operand], opcode[operand] = row - first, code
                slot[operand] = operand - start


@kernel
def fill_labels(
    roles: NDArray[np.uint16],
    kind_codes: Codes,
    name_codes: Codes,
    renumbering: Indices,
    kind: Codes,
    name: Codes,
    text: Indices,
) -> None:
    """`renumbering` has the new code of each text, after that of null."""
    assert len(roles) == len(kind) == len(name) == len(text)
    assert len(kind_codes) == len(name_codes) == 1 << 16
    for operand in range(len(roles)):
        role = roles[operand]
        kind[operand], name[operand] = kind_codes[role], name_codes[role]
        text[operand] = renumbering[np.uint32(text[operand] + 1)]
