"""The one decoder: kernels that split words into instructions and operands, by the grammar.

A module that decodes has sound framing, every operand that the grammar requires, terminated
strings, no result id 0, and closed functions and blocks. Nothing else is promised.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.id_table import IdTable, clear_ids, id_row
from spvnb.binary.numbers import ENCODED_FLOAT, FLOAT, SIGNED, UNSIGNED
from spvnb.grammar import Op
from spvnb.grammar.machine import (
    ACTION,
    EMBEDDED_OPCODE,
    ENDS_BLOCK,
    ENUMERANT,
    EXT_INSTRUCTION,
    FOLLOWING,
    HAS_TYPE,
    JUMPS,
    MASK,
    MAY_END_BLOCK,
    NUMBER,
    OPTIONAL,
    RESULT,
    STRING,
    WORD,
)
from spvnb.parallel import kernel, subkernel

Words = NDArray[np.uint32]
Indices = NDArray[np.int32]

MAGIC = 0x07230203
HEADER_WORDS = 5
STACK_DEPTH = 256

(
    SOUND,
    ZERO_WORD_COUNT,
    PAST_THE_END,
    UNTERMINATED_STRING,
    MISSING_OPERAND,
    RESULT_ID_ZERO,
    OPEN_FUNCTION,
    OPEN_BLOCK,
) = range(8)
FAULT, PLACE, WORD_END, INSTRUCTION_END, OPERAND_END = range(5)
"""The columns of `Columns.outcomes`. PLACE is a fault's offset, or else the module's length."""

_FUNCTION, _FUNCTION_END, _LABEL = Op.Function, Op.FunctionEnd, Op.Label
_LINE, _NO_LINE = Op.Line, Op.NoLine
_TYPE_INT, _TYPE_FLOAT, _IMPORT = Op.TypeInt, Op.TypeFloat, Op.ExtInstImport


class Tables(NamedTuple):
    """The arrays of `Machine` that the decoder reads."""

    first_steps: Indices
    flags: NDArray[np.uint8]
    steps: Indices
    jumps: Indices
    set_jumps: Indices
    set_names: NDArray[np.uint8]


class Columns(NamedTuple):
    """What the decoder fills; `Batch` says what each is."""

    offsets: Indices
    opcodes: NDArray[np.uint16]
    contexts: Indices
    operand_starts: Indices
    operand_offsets: Indices
    roles: NDArray[np.uint16]
    outcomes: NDArray[np.int64]


@kernel
def decode_modules(
    words: Words,
    starts: NDArray[np.int64],
    tables: Tables,
    out: Columns,
    ids: IdTable,
    stack: Indices,
) -> None:
    """Decode each module, and move the sound ones together at the front of `words`."""
    first_steps, flags, steps, jumps, set_jumps, set_names = tables
    offsets, opcodes, contexts, operand_starts, operand_offsets, roles, outcomes = out
    base = row = operand = 0
    for module in range(len(starts) - 1):
        length = starts[module + 1] - starts[module]
        if base != starts[module]:
            for index in range(length):
                words[base + index] = words[starts[module] + index]
        first_row, first_operand = row, operand
        mask = clear_ids(ids, length >> 1)
        at, end = base + HEADER_WORDS, base + length
        fault, function, block, may_end = SOUND, 0, 0, False

        while at < end:
            opcode, stop = words[at] & 0xFFFF, at + (words[at] >> 16)
            if stop == at or stop > end:
                if not _all_zero(words, at, end):
                    fault = ZERO_WORD_COUNT if stop == at else PAST_THE_END
                break

            offsets[row], opcodes[row], operand_starts[row] = at, opcode, operand
            step, depth, context, cursor = np.int64(first_steps[opcode]), 0, 0, at + 1
            while cursor < stop:
                while step == 0 and depth > 0:
                    depth -= 1
                    step = stack[depth]
                operand_offsets[operand], roles[operand] = cursor, step
                operand += 1
                role, action, word = step, steps[step, ACTION], np.int64(words[cursor])
                step = steps[role, FOLLOWING]
                cursor += 1
                if action == WORD:
                    continue
                if action == RESULT:
                    place = id_row(ids, mask, word)
                    if word == 0:
                        fault = RESULT_ID_ZERO
                    elif ids[place, 0] == 0:
                        ids[place, 0], ids[place, 1] = word, at
                elif action == STRING:
                    while cursor <= stop and not _has_zero_byte(words[cursor - 1]):
                        cursor += 1
                    if cursor > stop:
                        fault = UNTERMINATED_STRING
                elif action == NUMBER:
                    context = _number_format(words, flags, ids, mask, at)
                    if context:
                        cursor += ((context & 0xFFFF) - 1) >> 5
                    elif not flags[opcode] & ENDS_BLOCK:
                        cursor = stop
                elif action == EXT_INSTRUCTION:
                    context = _imported_set(words, set_names, ids, mask, cursor - 2)
                    step = _jump(jumps, set_jumps[context], word) if context >= 0 else 0
                elif action == EMBEDDED_OPCODE:
                    step = _jump(jumps, steps[role, JUMPS], word)
                elif action == ENUMERANT:
                    stack[depth] = step
                    depth += 1
                    step = _jump(jumps, steps[role, JUMPS], word)
                elif action == MASK and word != 0:
                    for bit in range(31, -1, -1):  # the lowest bit's parameters come first
                        if word >> bit & 1:
                            stack[depth] = step
                            depth += step != 0
                            step = _jump(jumps, steps[role, JUMPS], np.int64(bit))
            contexts[row] = context
            row += 1

            complete = cursor == stop and steps[step, OPTIONAL] != 0
            for waiting in range(depth):
                complete &= steps[stack[waiting], OPTIONAL] != 0
            if fault == SOUND and not complete:
                fault = MISSING_OPERAND
            if fault != SOUND:
                break

            if _FUNCTION <= opcode <= _FUNCTION_END or opcode == _LABEL:
                if opcode == _FUNCTION and function:
                    fault, at = OPEN_FUNCTION, function
                    break
                if opcode == _FUNCTION:
                    function = at
                elif opcode in (_LABEL, _FUNCTION_END) and function:
                    if block and not may_end:
                        fault, at = OPEN_BLOCK, block
                        break
                    block = at if opcode == _LABEL else 0
                    function = function if opcode == _LABEL else 0
            elif flags[opcode] & ENDS_BLOCK:
                block = 0
            if opcode != _LINE and opcode != _NO_LINE:
                may_end = flags[opcode] & MAY_END_BLOCK != 0
            at = stop

        if fault == SOUND and function:
            fault, at = OPEN_FUNCTION, function
        outcomes[module, FAULT], outcomes[module, PLACE] = fault, at - base
        if fault == SOUND:
            base = at
        else:
            row, operand = first_row, first_operand
        outcomes[module, WORD_END] = base
        outcomes[module, INSTRUCTION_END], outcomes[module, OPERAND_END] = row, operand
    operand_starts[row] = operand


@subkernel
def _all_zero(words: Words, start: int, end: int) -> bool:
    while start < end and words[start] == 0:
        start += 1
    return start == end


@subkernel
def _has_zero_byte(word: int) -> bool:
    return (word - 0x01010101) & ~word & 0x80808080 != 0


@subkernel
def _jump(jumps: Indices, table: int, value: int) -> np.int64:
    return np.int64(jumps[table + 2 + value if value < jumps[table] else table + 1])


@subkernel
def _definition(words: Words, ids: IdTable, mask: int, use: int) -> np.int64:
    """Where the id at offset `use` was defined; 0, which is in a header, if it was not."""
    place = id_row(ids, mask, np.int64(words[use]))
    return np.int64(ids[place, 1]) if ids[place, 0] else np.int64(0)


@subkernel
def _number_format(
    words: Words, flags: NDArray[np.uint8], ids: IdTable, mask: int, instruction: int
) -> int:
    """The format of a constant's value or a switch's cases, by the first operand; 0 if unknown."""
    at = _definition(words, ids, mask, instruction + 1)
    if at and flags[words[at] & 0xFFFF] & HAS_TYPE:
        at = _definition(words, ids, mask, at + 1)
    opcode = words[at] & 0xFFFF
    if at == 0 or opcode not in (_TYPE_INT, _TYPE_FLOAT) or not 0 < words[at + 2] <= 0xFFFF:
        return 0
    if opcode == _TYPE_INT:
        family = SIGNED if words[at + 3] else UNSIGNED
    else:
        family = ENCODED_FLOAT + (words[at + 3] & 0x3FFF) if words[at] >> 16 > 3 else FLOAT
    number_format: int = family << 16 | words[at + 2]
    return number_format


@subkernel
def _imported_set(words: Words, names: NDArray[np.uint8], ids: IdTable, mask: int, use: int) -> int:
    """The index in `Grammar.sets` of the set whose id is at `use`, as `find_set` picks; or -1."""
    at = _definition(words, ids, mask, use)
    if at == 0 or words[at] & 0xFFFF != _IMPORT:
        return -1
    for index in range(len(names)):
        for place in range(names.shape[1]):
            byte = words[at + 2 + (place >> 2)] >> 8 * (place & 3) & 0xFF
            if names[index, place] == 0:
                if byte == 0 or names[index, place - 1] == 0x2E:
                    return index
                break
            if names[index, place] != (byte | 0x20 if 0x41 <= byte <= 0x5A else byte):
                break
    return -1
