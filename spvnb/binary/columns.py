"""Kernels that derive further columns from what the decoder wrote."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.decoder import Indices, Words
from spvnb.binary.id_table import IdTable, clear_ids, id_row
from spvnb.grammar import Op
from spvnb.grammar.machine import ENDS_BLOCK, HAS_RESULT, HAS_TYPE
from spvnb.parallel import kernel

_FUNCTION, _FUNCTION_END, _LABEL = Op.Function, Op.FunctionEnd, Op.Label


class Scopes(NamedTuple):
    """For each instruction: its own ids, and those of the function and block it is in; or 0."""

    result_id: Words
    type_id: Words
    function: Words
    block: Words


@kernel
def fill_scopes(words: Words, offsets: Indices, flags: NDArray[np.uint8], out: Scopes) -> None:
    result_ids, type_ids, functions, blocks = out
    function = block = 0
    for row in range(len(offsets)):
        at = offsets[row]
        opcode = words[at] & 0xFFFF
        # Multiplying in place of branching: which instructions have results cannot be predicted.
        typed, has_result = flags[opcode] & HAS_TYPE, (flags[opcode] & HAS_RESULT) >> 1
        result = words[at + typed + has_result] * has_result
        if opcode == _FUNCTION:
            function = result
        elif opcode == _LABEL and function:
            block = result
        elif opcode == _FUNCTION_END:
            block = 0
        result_ids[row], type_ids[row] = result, words[at + typed] * typed
        functions[row], blocks[row] = function, block
        if flags[opcode] & ENDS_BLOCK:
            block = 0
        elif opcode == _FUNCTION_END:
            function = 0


@kernel
def fill_definitions(
    words: Words,
    instruction_starts: Indices,
    result_ids: Words,
    operand_starts: Indices,
    operand_offsets: Indices,
    roles: NDArray[np.uint16],
    is_id: NDArray[np.bool_],
    ids: IdTable,
    out: Indices,
) -> None:
    for module in range(len(instruction_starts) - 1):
        first, end = instruction_starts[module], instruction_starts[module + 1]
        mask = clear_ids(ids, np.int64(end - first))
        for row in range(end - 1, first - 1, -1):  # backwards, so that the first definition stays
            place = id_row(ids, mask, np.int64(result_ids[row]))
            ids[place, 0], ids[place, 1] = result_ids[row], row
        for operand in range(operand_starts[first], operand_starts[end]):
            wanted = np.int64(words[operand_offsets[operand]]) * is_id[roles[operand]]
            place = id_row(ids, mask, wanted)
            out[operand] = (np.int64(ids[place, 1]) + 1) * (ids[place, 0] != 0) - 1


@kernel
def _fill_owners(starts: Indices, out: Indices) -> None:
    for index in range(len(out)):
        out[index] = 0
    for owner in range(len(starts) - 1):
        if starts[owner] < len(out):
            out[starts[owner]] = owner
    latest = 0
    for index in range(len(out)):
        latest = max(latest, out[index])
        out[index] = latest


def owners(starts: Indices) -> Indices:
    """For ranges that begin at `starts` (one more than there are), the range of each item."""
    out = np.empty(starts[-1], np.int32)
    _fill_owners(starts, out)
    return out


@kernel
def _fill_chosen(codes: NDArray[np.uint16], wanted: NDArray[np.bool_], out: NDArray[Any]) -> int:
    found = 0
    for index in range(len(codes)):
        out[found] = index
        found += wanted[codes[index]]
    return found


def chosen(codes: NDArray[np.uint16], wanted: NDArray[np.bool_]) -> NDArray[np.intp]:
    """`flatnonzero(wanted[codes])`, several times as fast."""
    out = np.empty(len(codes) + 1, np.intp)
    out.resize(_fill_chosen(codes, wanted, out), refcheck=False)
    return out


@kernel
def _mark(codes: NDArray[np.uint16], out: NDArray[np.bool_]) -> None:
    for code in codes:
        out[code] = True


def present(codes: NDArray[np.uint16]) -> NDArray[np.intp]:
    """The distinct codes, in order."""
    out = np.zeros(1 << 16, np.bool_)
    _mark(codes, out)
    return np.flatnonzero(out)
