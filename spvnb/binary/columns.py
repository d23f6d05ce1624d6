"""Kernels that derive further columns from what the decoder wrote."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.decoder import number_words, result_id, string_length
from spvnb.binary.id_table import IdTable, defining_row, enter_ids
from spvnb.binary.lanes import LANES, ramp_lanes
from spvnb.grammar import Op
from spvnb.grammar.machine import ACTION, DELIMITS, ENDS_BLOCK, HAS_TYPE, NUMBER, STRING
from spvnb.support.arrays import Indices, Mask, Words, pooled_empty, unsigned
from spvnb.support.kernels import Index, inlined_subkernel, kernel

_FUNCTION, _FUNCTION_END, _LABEL = Op.Function, Op.FunctionEnd, Op.Label


class Instructions(NamedTuple):
    """The columns of a `Batch` that tell where its operands are, as kernels take them."""

    words: Words
    offsets: Words
    contexts: Indices
    operand_starts: Words
    roles: NDArray[np.uint16]


class Sizing(NamedTuple):
    """The arrays of `Machine` that tell how long an operand is."""

    leading_ids: NDArray[np.uint8]
    steps: Words
    flags: NDArray[np.uint8]


class Layout(NamedTuple):
    """For each operand: where it starts, and how many words it has."""

    offsets: Indices
    sizes: Indices


class Scopes(NamedTuple):
    """For each instruction: its own ids, and those of the function and block it is in; or 0."""

    result_id: Words
    type_id: Words
    function: Words
    block: Words


@kernel
def fill_scopes(words: Words, offsets: Words, flags: NDArray[np.uint8], out: Scopes) -> None:
    result_ids, type_ids, functions, blocks = out
    assert len(offsets) == len(result_ids) == len(type_ids) == len(functions) == len(blocks)
    assert len(flags) == 1 << 16
    function = block = 0
    for row in range(len(offsets)):
        at = offsets[row]
        opcode = words[at] & 0xFFFF
        flag = flags[opcode]
        typed, result = flag & HAS_TYPE, result_id(words, at, flag)
        result_ids[row], type_ids[row] = result, words[at + typed] * typed
        functions[row], blocks[row] = function, block
        if flag & DELIMITS:
            if opcode == _FUNCTION:
                function = functions[row] = result
            elif opcode == _LABEL and function:
                block = blocks[row] = result
            elif opcode == _FUNCTION_END:
                function = block = blocks[row] = 0
            elif flag & ENDS_BLOCK:
                block = 0


@inlined_subkernel
def operand_size(
    rows: Instructions, sizing: Sizing, row: Index, operand: Index, at: Index
) -> Index:
    """The words of an operand of this row, which starts at offset `at`."""
    head = rows.words[rows.offsets[row]]
    left = np.int64(rows.offsets[row] + (head >> 16) - at)
    if operand + 1 == rows.operand_starts[row + 1]:
        return np.uint32(left)
    action = sizing.steps[rows.roles[operand], ACTION]
    if action == STRING:
        return np.uint32(string_length(rows.words, at, at + left))
    if action == NUMBER:
        return np.uint32(number_words(rows.contexts[row], sizing.flags[head & 0xFFFF], left))
    return np.uint32(1)


@kernel
def fill_layout(rows: Instructions, sizing: Sizing, out: Layout) -> None:
    assert len(out.offsets) == len(out.sizes) == len(rows.roles)
    assert len(rows.operand_starts) == len(rows.offsets) + 1 and len(sizing.leading_ids) == 1 << 16
    for row in range(len(rows.offsets)):
        at, first, end = rows.offsets[row], rows.operand_starts[row], rows.operand_starts[row + 1]
        head = rows.words[at]
        ramp_lanes(out.offsets, first, at + 1, 1)
        ramp_lanes(out.sizes, first, 1, 0)
        count = np.int64(end) - first
        if count > LANES or count + 1 != np.int64(head) >> 16:
            ids = sizing.leading_ids[head & 0xFFFF]
            at = np.uint32(at + 1 + ids)
            for operand in range(np.uint32(first + ids), end):
                size = operand_size(rows, sizing, row, operand, at)
                out.offsets[operand], out.sizes[operand] = at, size
                at = np.uint32(at + size)


@kernel
def fill_definitions(
    rows: Instructions,
    instruction_starts: Words,
    result_ids: Words,
    operand_offsets: Words,
    is_id: Mask,
    ids: IdTable,
    out: Indices,
) -> None:
    assert len(operand_offsets) == len(rows.roles) == len(out)
    for module in range(len(instruction_starts) - 1):
        first, end = instruction_starts[module], instruction_starts[module + 1]
        enter_ids(ids, result_ids, first, first, end)
        for operand in range(rows.operand_starts[first], rows.operand_starts[end]):
            wanted = np.uint32(rows.words[operand_offsets[operand]] * is_id[rows.roles[operand]])
            out[operand] = defining_row(ids, first, wanted)


@kernel
def _fill_owners(starts: Words, out: Indices) -> None:
    for owner in range(len(starts) - 1):
        ramp_lanes(out, starts[owner], owner, 0)
        for at in range(starts[owner] + LANES, np.int64(starts[owner + 1]), LANES):
            ramp_lanes(out, at, owner, 0)


def owners(starts: Indices) -> Indices:
    """For ranges that begin at `starts` (one more than there are), the range of each item."""
    out = pooled_empty(starts[-1], np.int32)
    _fill_owners(unsigned(starts), out)
    return out


@kernel
def _fill_chosen(codes: NDArray[np.uint16], wanted: NDArray[np.bool_], out: Indices) -> int:
    found = np.uint32(0)
    for index in range(len(codes)):
        out[found] = index
        found = np.uint32(found + wanted[codes[index]])
    return int(found)


def chosen(codes: NDArray[np.uint16], wanted: NDArray[np.bool_]) -> NDArray[np.intp]:
    """`flatnonzero(wanted[codes])`, several times as fast."""
    scratch = pooled_empty(len(codes) + 1, np.int32)
    found = _fill_chosen(codes, wanted, scratch)
    out = pooled_empty(found, np.intp)
    out[:] = scratch[:found]
    return out


@kernel
def _fill_naming(definitions: Indices, is_used: NDArray[np.uint8], out: Indices) -> int:
    found = np.uint32(0)
    for operand in range(len(definitions)):
        out[found] = operand
        found = np.uint32(found + is_used[np.uint32(definitions[operand] + 1)])
    return int(found)


def naming(definitions: Indices, is_used: NDArray[np.bool_]) -> Indices:
    """`flatnonzero(is_used[definitions + 1])`, several times as fast."""
    scratch = pooled_empty(len(definitions) + 1, np.int32)
    return scratch[: _fill_naming(definitions, is_used.view(np.uint8), scratch)].copy()


@kernel
def _sort_by_code(codes: NDArray[np.uint16], ends: Words, out: Indices) -> None:
    """Leaves in `ends` where each code's places end in `out`."""
    for index in range(len(codes)):
        ends[codes[index]] += 1
    start = 0
    for code in range(len(ends)):
        ends[code], start = start, start + ends[code]
    for index in range(len(codes)):
        code = codes[index]
        place = ends[code]
        out[place], ends[code] = index, place + 1


def places_by_code(codes: NDArray[np.uint16]) -> dict[int, Indices]:
    """For each code that is present, the places that have it, in order."""
    ends = np.zeros(int(codes.max(initial=0)) + 1, np.uint32)
    places = pooled_empty(len(codes), np.int32)
    _sort_by_code(codes, ends, places)
    found = np.flatnonzero(np.diff(ends, prepend=0))
    bounds = pairwise([0, *ends[found].tolist()])
    return {
        code: places[start:end] for code, (start, end) in zip(found.tolist(), bounds, strict=True)
    }


@kernel
def _mark(codes: NDArray[np.uint16], out: NDArray[np.bool_]) -> None:
    assert len(out) == 1 << 16
    for index in range(len(codes)):
        out[codes[index]] = True


def present(codes: NDArray[np.uint16]) -> NDArray[np.intp]:
    """The distinct codes, in order."""
    out = np.zeros(1 << 16, np.bool_)
    _mark(codes, out)
    return np.flatnonzero(out)


@kernel
def fill_has_code(codes: NDArray[np.uint16], rows: Words, wanted: Mask, out: Mask) -> None:
    assert len(rows) == len(out) and len(wanted) == 1 << 16
    for at in range(len(rows)):
        out[at] = rows[at] < len(codes) and wanted[codes[rows[at]]]


@kernel
def fill_marks(codes: NDArray[np.uint16], wanted: Mask, out: Mask) -> None:
    assert len(codes) == len(out) and len(wanted) == 1 << 16
    for row in range(len(codes)):
        out[row] = wanted[codes[row]]
