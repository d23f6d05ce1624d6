"""The one decoder: kernels that split words into instructions and operands, by the grammar.

A module that decodes has sound framing, every operand that the grammar requires, terminated
strings, no result id 0, and closed functions and blocks. Nothing else is promised.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.id_table import IdTable, enter_ids, id_slot
from spvnb.binary.lanes import copy_lanes
from spvnb.binary.numbers import ENCODED_FLOAT, FLOAT, SIGNED, UNSIGNED
from spvnb.grammar import Op
from spvnb.grammar.machine import (
    ACTION,
    DELIMITS,
    EMBEDDED_OPCODE,
    ENDS_BLOCK,
    ENUMERANT,
    EXT_INSTRUCTION,
    FOLLOWING,
    HAS_RESULT,
    HAS_TYPE,
    JUMPS,
    MASK,
    MAY_END_BLOCK,
    NUMBER,
    OPTIONAL,
    SHORTCUT_BITS,
    STRING,
    WORD,
)
from spvnb.support.arrays import Indices, Words
from spvnb.support.kernels import kernel, subkernel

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

_NO_STEP = np.uint32(0)
_FUNCTION, _FUNCTION_END = Op.Function, Op.FunctionEnd
_LINE, _NO_LINE = Op.Line, Op.NoLine
_TYPE_INT, _TYPE_FLOAT, _IMPORT = Op.TypeInt, Op.TypeFloat, Op.ExtInstImport


class Tables(NamedTuple):
    """The arrays of `Machine` that the decoder reads."""

    shortcuts: Words
    opening_starts: Words
    openings: NDArray[np.uint16]
    flags: NDArray[np.uint8]
    steps: Words
    jumps: Words
    set_jumps: Words
    set_names: NDArray[np.uint8]


class Columns(NamedTuple):
    """What the decoder fills; `Batch` says what each is."""

    offsets: Indices
    opcodes: NDArray[np.uint16]
    contexts: Indices
    operand_starts: Indices
    roles: NDArray[np.uint16]
    outcomes: NDArray[np.int64]


@kernel
def decode_modules(
    words: Words, starts: Words, tables: Tables, out: Columns, scratch: tuple[Words, IdTable, Words]
) -> None:
    """Decode each module, and move the sound ones together at the front of `words`."""
    _, opening_starts, openings, flags, steps, jumps, set_jumps, set_names = tables
    offsets, opcodes, contexts, operand_starts, roles, outcomes = out
    result_ids, ids, stack = scratch
    base = row = operand = 0
    for module in range(len(starts) - 1):
        length = np.int64(starts[module + 1]) - starts[module]
        if base != starts[module]:
            for index in range(length):
                words[base + index] = words[starts[module] + index]
        first_row = entered = row
        first_operand = operand
        at, end = base + HEADER_WORDS, base + length
        fault, function, block, last_import, last_set = SOUND, 0, 0, 0, -1

        while True:
            at, row, operand = _take_shortcuts(
                words[:end], tables, out, result_ids, at, row, operand
            )
            if at >= end:
                break
            opcode, size = words[at] & 0xFFFF, words[at] >> 16
            stop = at + size
            if size == 0 or stop > end:
                if not _all_zero(words, at, end):
                    fault = PAST_THE_END if size else ZERO_WORD_COUNT
                break
            offsets[row], opcodes[row], operand_starts[row] = at, opcode, operand

            opening = opening_starts[opcode]
            plain = min(size - 1, openings[opening])
            copy_lanes(roles, operand, openings, opening + 1)
            operand += plain
            step, cursor = np.uint32(openings[opening + 1 + plain]), at + 1 + plain
            depth = context = 0
            while cursor < stop:
                while step == 0 and depth > 0:
                    depth -= 1
                    step = stack[depth]
                role = roles[operand] = step
                action, step, word = steps[role, ACTION], steps[role, FOLLOWING], words[cursor]
                operand += 1
                cursor += 1
                if action == WORD:
                    continue
                if action == STRING:
                    while cursor <= stop and not has_zero_byte(words[cursor - 1]):
                        cursor += 1
                    if cursor > stop:
                        fault = UNTERMINATED_STRING
                elif action == ENUMERANT:
                    stack[depth] = step
                    depth += step != 0
                    step = _jump(jumps, steps[role, JUMPS], word)
                elif action == MASK:
                    for bit in range(_bit_length(word) - 1, -1, -1):
                        if word >> bit & 1:  # the lowest bit's parameters come first
                            stack[depth] = step
                            depth += step != 0
                            step = _jump(jumps, steps[role, JUMPS], np.uint32(bit))
                elif action == EMBEDDED_OPCODE:
                    step = _jump(jumps, steps[role, JUMPS], word)
                else:
                    # Few instructions need a definition, so ids are entered only upon a miss.
                    wanted = words[at + 1 if action == NUMBER else cursor - 2]
                    if ids[id_slot(ids, result_ids, first_row, wanted)] <= first_row:
                        enter_ids(ids, result_ids, first_row, entered, row)
                        entered = row
                    found = _definition(offsets, scratch, first_row, wanted)
                    if action == EXT_INSTRUCTION:
                        if found != last_import:
                            last_import, last_set = found, _imported_set(words, set_names, found)
                        context = last_set
                        step = _jump(jumps, set_jumps[context], word) if context >= 0 else _NO_STEP
                    else:
                        if found and flags[words[found] & 0xFFFF] & HAS_TYPE:  # a switch's selector
                            found = _definition(offsets, scratch, first_row, words[found + 1])
                        context = _number_format(words, found)
                        cursor += number_words(context, flags[opcode], stop - cursor + 1) - 1

            complete = cursor == stop and steps[step, OPTIONAL] != 0
            while depth > 0:
                depth -= 1
                complete &= steps[stack[depth], OPTIONAL] != 0
            if not complete:
                fault = fault or MISSING_OPERAND
                break
            has_result = (flags[opcode] & HAS_RESULT) >> 1
            result = words[at + (flags[opcode] & HAS_TYPE) + has_result]
            if result == 0:
                fault = RESULT_ID_ZERO
                break
            contexts[row], result_ids[row] = context, result * has_result

            if flags[opcode] & DELIMITS:
                if flags[opcode] & ENDS_BLOCK:
                    block = 0
                elif opcode == _FUNCTION:
                    if function:
                        fault, at = OPEN_FUNCTION, function
                        break
                    function = at
                elif block and not _may_end_block(opcodes, flags, row - 1):
                    fault, at = OPEN_BLOCK, block
                    break
                elif opcode == _FUNCTION_END:
                    function = block = 0
                elif function:
                    block = at
            at = stop
            row += 1

        if fault == SOUND and function:
            fault, at = OPEN_FUNCTION, function
        outcomes[module, FAULT], outcomes[module, PLACE] = fault, at - base
        if fault == SOUND:
            base = at
        else:
            _forget_ids(ids, result_ids, first_row, entered)
            row, operand = first_row, first_operand
        outcomes[module, WORD_END] = base
        outcomes[module, INSTRUCTION_END], outcomes[module, OPERAND_END] = row, operand
    operand_starts[row] = operand


@subkernel
def _take_shortcuts(
    words: Words,
    tables: Tables,
    out: Columns,
    result_ids: Words,
    start: Any,
    row: Any,
    operand: Any,
) -> Any:
    """Decode the run of simple, sound instructions at `start`, as most are, in one tight loop."""
    shortcuts, opening_starts, openings, flags = tables[0], tables[1], tables[2], tables[3]
    offsets, opcodes, contexts, operand_starts, roles, _ = out
    # Indices of 32 unsigned bits spare every access the test for counting from the end.
    at, next_row, next_operand = np.uint32(start), np.uint32(row), np.uint32(operand)
    while at < len(words):
        opcode, size = words[at] & 0xFFFF, np.int64(words[at]) >> 16
        stop, count = at + size, size - 1
        if stop > len(words):
            break
        if not shortcuts[opcode] >> min(size, SHORTCUT_BITS - 1) & 1:
            count = np.int64(shortcuts[opcode]) >> SHORTCUT_BITS
            if count == 0:
                break
            last = np.uint32(at + count)
            while last < stop and not has_zero_byte(words[last]):
                last = np.uint32(last + 1)
            if last != stop - 1:
                break
        has_result = (flags[opcode] & HAS_RESULT) >> 1
        result = words[at + (flags[opcode] & HAS_TYPE) + has_result]
        if result == 0:
            break
        offsets[next_row], opcodes[next_row], operand_starts[next_row] = at, opcode, next_operand
        contexts[next_row], result_ids[next_row] = 0, result * has_result
        copy_lanes(roles, next_operand, openings, opening_starts[opcode] + 1)
        at, next_row = np.uint32(stop), np.uint32(next_row + 1)
        next_operand = np.uint32(next_operand + count)
    return np.int64(at), np.int64(next_row), np.int64(next_operand)


@subkernel
def _bit_length(word: Any) -> int:
    length = 0
    while word >> length:
        length += 1
    return length


@subkernel
def has_zero_byte(word: Any) -> Any:
    return (word - 0x01010101) & ~np.int64(word) & 0x80808080 != 0


@subkernel
def number_words(number_format: Any, flags: Any, left: Any) -> Any:
    """With no known format, a constant takes all words that are left, and a case takes one."""
    if number_format:
        return ((number_format & 0xFFFF) + 31) >> 5
    return 1 if flags & ENDS_BLOCK else left


@subkernel
def _all_zero(words: Words, start: Any, end: Any) -> Any:
    while start < end and words[start] == 0:
        start += 1
    return start == end


@subkernel
def _jump(jumps: Words, table: Any, value: Any) -> Any:
    return jumps[table + 2 + value if value < jumps[table] else table + 1]


@subkernel
def _may_end_block(opcodes: NDArray[np.uint16], flags: NDArray[np.uint8], row: Any) -> Any:
    while opcodes[row] == _LINE or opcodes[row] == _NO_LINE:
        row -= 1
    return flags[opcodes[row]] & MAY_END_BLOCK != 0


@subkernel
def _definition(offsets: Indices, scratch: Any, first_row: Any, wanted: Any) -> Any:
    """The offset at which an id was defined; 0, which is in a header, if it was not."""
    result_ids, ids, _ = scratch
    entry = ids[id_slot(ids, result_ids, first_row, wanted)]
    return offsets[entry - 1] if entry > first_row else 0


@subkernel
def _forget_ids(ids: IdTable, result_ids: Words, first_row: Any, entered: Any) -> None:
    """Last in, first out, so that each id is still found where it was put."""
    for row in range(entered - 1, first_row - 1, -1):
        slot = id_slot(ids, result_ids, first_row, result_ids[row])
        if ids[slot] == row + 1:
            ids[slot] = 0


@subkernel
def _number_format(words: Words, at: Any) -> Any:
    """The format of the type declared at this offset; 0 if it is not a number type."""
    opcode = words[at] & 0xFFFF
    if (
        at == 0
        or (opcode != _TYPE_INT and opcode != _TYPE_FLOAT)
        or not 0 < words[at + 2] <= 0xFFFF
    ):
        return 0
    if opcode == _TYPE_INT:
        family = SIGNED if words[at + 3] else UNSIGNED
    else:
        family = ENCODED_FLOAT + (words[at + 3] & 0x3FFF) if words[at] >> 16 > 3 else FLOAT
    return family << 16 | words[at + 2]


@subkernel
def _imported_set(words: Words, names: NDArray[np.uint8], at: Any) -> int:
    """The index of the set imported at this offset, as `Grammar.find_set` picks it; or -1."""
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
