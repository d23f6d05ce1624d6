"""The one decoder: kernels that split words into instructions and operands, by the grammar.

A module that decodes has sound framing, every operand that the grammar requires, terminated
strings, no result id 0, and closed functions and blocks. Nothing else is promised.

`find_instructions` follows the word counts, which tells how large the columns must be, and
`decode_modules` fills them. docs/development.md takes an instruction through both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.id_table import IdTable, defining_row, enter_ids, forget_ids
from spvnb.binary.lanes import add, copy_lanes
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
    MAX_PREFIX,
    MAY_END_BLOCK,
    NUMBER,
    OPTIONAL,
    STRING,
    WORD,
)
from spvnb.support.arrays import Indices, Words
from spvnb.support.kernels import Index, kernel, subkernel

MAGIC = 0x07230203
HEADER_WORDS = 5
MAX_WORD_COUNT = 0xFFFF
STACK_DEPTH = 256

(
    NO_FAULT,
    ZERO_WORD_COUNT,
    PAST_THE_END,
    UNTERMINATED_STRING,
    MISSING_OPERAND,
    RESULT_ID_ZERO,
    OPEN_FUNCTION,
    OPEN_BLOCK,
) = range(8)

_NO_STEP = np.uint32(0)
_FUNCTION, _FUNCTION_END = Op.Function, Op.FunctionEnd
_LINE, _NO_LINE = Op.Line, Op.NoLine
_TYPE_INT, _TYPE_FLOAT, _IMPORT = Op.TypeInt, Op.TypeFloat, Op.ExtInstImport


class Tables(NamedTuple):
    """The arrays of `Machine` that the decoder reads."""

    prefix_lengths: NDArray[np.uint8]
    prefix_steps: NDArray[np.uint16]
    flags: NDArray[np.uint8]
    steps: Words
    jumps: Words
    set_jumps: Words
    set_names: NDArray[np.uint8]


class Framing(NamedTuple):
    """Where the modules and their instructions lie in the words as they were given."""

    word_starts: Words
    instruction_starts: Words
    ends: Words
    """For each module, where its last whole instruction ends."""
    offsets: Words


class Columns(NamedTuple):
    """What the decoder fills; `Batch` says what each is."""

    offsets: Words
    opcodes: NDArray[np.uint16]
    contexts: Indices
    operand_starts: Words
    roles: NDArray[np.uint16]


class Outcomes(NamedTuple):
    """What came of each module. One that has a fault takes up no words and no rows."""

    faults: Indices
    fault_offsets: Indices
    word_ends: Indices
    instruction_ends: Indices


class Scratch(NamedTuple):
    result_ids: Words
    """For each row, its result id or 0."""
    ids: IdTable
    stack: Words
    """The steps to go on with after the parameters of an enumerant."""


@kernel
def find_instructions(words: Words, out: Framing) -> None:
    """Fill all but `word_starts`. A module is followed up to its first impossible word count."""
    row = np.uint32(0)
    for module in range(len(out.ends)):
        at, end = np.uint32(out.word_starts[module] + HEADER_WORDS), out.word_starts[module + 1]
        while at < end:
            size = words[at] >> 16
            if size == 0 or at + size > end:
                break
            out.offsets[row] = at
            at, row = np.uint32(at + size), np.uint32(row + 1)
        out.ends[module], out.instruction_starts[module + 1] = at, row


@kernel
def decode_modules(
    words: Words,
    framing: Framing,
    tables: Tables,
    scratch: Scratch,
    out: Columns,
    outcomes: Outcomes,
) -> None:
    """Decode each module, and move those without a fault together at the front of `words`."""
    base = first = np.uint32(0)
    out.operand_starts[0] = 0
    for module in range(len(framing.ends)):
        start, stop = framing.word_starts[module], framing.ends[module]
        found = framing.instruction_starts[module]
        end = np.uint32(first + framing.instruction_starts[module + 1] - found)
        if base != start:
            for index in range(np.int64(stop) - start):
                words[base + index] = words[start + index]
        add(framing.offsets[found : found + end - first], base - start, out.offsets[first:end])

        # Each check stops where the one before it failed, so the module's first fault is reported.
        fault, at = NO_FAULT, np.int64(base) + stop - start
        if not _all_zero(words, stop, framing.word_starts[module + 1]):
            fault = PAST_THE_END if words[stop] >> 16 else ZERO_WORD_COUNT
        operand_fault, checked = _read_operands(words, tables, scratch, out, first, end)
        if operand_fault != NO_FAULT:
            fault, at = operand_fault, np.int64(out.offsets[checked])
        scope_fault, row = _check_scopes(out.opcodes, tables.flags, first, checked, fault)
        if scope_fault != NO_FAULT:
            fault, at = scope_fault, np.int64(out.offsets[row])

        outcomes.faults[module], outcomes.fault_offsets[module] = fault, at - base
        if fault == NO_FAULT:
            base, first = np.uint32(at), end
        else:
            forget_ids(scratch.ids, scratch.result_ids, first, checked)
        outcomes.word_ends[module], outcomes.instruction_ends[module] = base, first


@subkernel
def _read_operands(
    words: Words, tables: Tables, scratch: Scratch, out: Columns, first: Index, end: Index
) -> tuple[int, Index]:
    """Fill the columns for one module's rows. Gives a fault and its row, or else `end`."""
    prefix_lengths, prefix_steps, flags, steps, jumps, set_jumps, set_names = tables
    offsets, opcodes, contexts, operand_starts, roles = out
    result_ids, ids, stack = scratch
    assert len(flags) == len(prefix_lengths) == len(prefix_steps) == 1 << 16
    assert prefix_steps.shape[1] == MAX_PREFIX + 1 and steps.shape[1] == 4
    assert (
        len(offsets) == len(opcodes) == len(contexts) == len(result_ids) == len(operand_starts) - 1
    )
    assert end <= len(offsets)
    operand, entered = np.uint32(operand_starts[first]), first
    last_import, last_set = 0, -1
    for row in range(first, end):
        at = offsets[row]
        opcode, size = np.uint16(words[at]), np.int64(words[at]) >> 16
        stop, flag = at + size, flags[opcode]
        opcodes[row], contexts[row] = opcode, 0

        # The prefix is all of most instructions, and its roles are copied in one go.
        taken = np.uint32(min(size - 1, prefix_lengths[opcode]))
        copy_lanes(roles, operand, prefix_steps, opcode * (MAX_PREFIX + 1))
        step = np.uint32(prefix_steps[opcode, taken])
        operand, cursor = np.uint32(operand + taken), np.uint32(at + 1 + taken)

        depth = 0
        while cursor < stop:
            role = roles[operand] = step
            action, step, word = steps[role, ACTION], steps[role, FOLLOWING], words[cursor]
            length = 1
            if action == STRING:
                length = string_length(words, cursor, stop)
                if cursor + length > stop:
                    return UNTERMINATED_STRING, np.uint32(row)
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
            elif action != WORD:
                # Few instructions need a definition, so ids are entered only upon a miss.
                wanted = words[at + 1 if action == NUMBER else cursor - 1]
                if defining_row(ids, first, wanted) < 0:
                    enter_ids(ids, result_ids, first, entered, np.uint32(row))
                    entered = np.uint32(row)
                found = _definition(offsets, ids, first, wanted)
                if action == EXT_INSTRUCTION:
                    if found != last_import:
                        last_import, last_set = found, _imported_set(words, set_names, found)
                    context = contexts[row] = last_set
                    step = _jump(jumps, set_jumps[context], word) if context >= 0 else _NO_STEP
                else:
                    if found and flags[words[found] & 0xFFFF] & HAS_TYPE:  # a switch's selector
                        found = _definition(offsets, ids, first, words[found + 1])
                    context = contexts[row] = _number_format(words, found)
                    length = number_words(context, flag, stop - cursor)
            operand, cursor = np.uint32(operand + 1), np.uint32(cursor + length)
            if step == 0 and depth > 0:
                depth -= 1
                step = stack[depth]

        complete = cursor == stop and steps[step, OPTIONAL] != 0
        while depth > 0:
            depth -= 1
            complete &= steps[stack[depth], OPTIONAL] != 0
        if not complete:
            return MISSING_OPERAND, np.uint32(row)
        result = 0
        if flag & HAS_RESULT:
            result = words[np.uint32(at + 1 + (flag & HAS_TYPE))]
            if result == 0:
                return RESULT_ID_ZERO, np.uint32(row)
        result_ids[row], operand_starts[row + 1] = result, operand
    return NO_FAULT, end


@subkernel
def _check_scopes(
    opcodes: NDArray[np.uint16], flags: NDArray[np.uint8], first: Index, end: Index, fault: int
) -> tuple[int, Index]:
    """The fault and the row of a function or block that these rows leave open.

    If another `fault` cut the rows short, the last function may yet be closed after them.
    """
    assert len(flags) == 1 << 16 and end <= len(opcodes)
    function: Index = -1
    block: Index = -1
    for row in range(first, end):
        opcode = opcodes[row]
        if flags[opcode] & DELIMITS:
            if flags[opcode] & ENDS_BLOCK:
                block = -1
            elif opcode == _FUNCTION:
                if function >= 0:
                    return OPEN_FUNCTION, function
                function = np.int64(row)
            elif block >= 0 and not _may_end_block(opcodes, flags, np.int64(row) - 1):
                return OPEN_BLOCK, block
            elif opcode == _FUNCTION_END:
                function = block = -1
            elif function >= 0:
                block = np.int64(row)
    return OPEN_FUNCTION if function >= 0 and fault == NO_FAULT else NO_FAULT, function


@subkernel
def result_id(words: Words, at: Index, flag: Index) -> Index:
    """Of the instruction at this offset, or 0. It multiplies, as a branch would be mispredicted."""
    has_result = (flag & HAS_RESULT) >> 1
    return np.uint32(words[at + (flag & HAS_TYPE) + has_result] * has_result)


@subkernel
def string_length(words: Words, start: Index, stop: Index) -> Index:
    """The words of the string at `start`. They reach past `stop` if it has not ended by then."""
    last = np.uint32(start)
    while last < stop and not has_zero_byte(words[last]):
        last = np.uint32(last + 1)
    return np.int64(last) - np.int64(start) + 1


@subkernel
def _bit_length(word: Index) -> int:
    length = 0
    while word >> length:
        length += 1
    return length


@subkernel
def has_zero_byte(word: Index) -> bool:
    return bool((word - 0x01010101) & ~np.int64(word) & 0x80808080)


@subkernel
def number_words(number_format: Index, flags: Index, left: Index) -> Index:
    """With no known format, a constant takes all words that are left, and a case takes one."""
    if number_format:
        return ((number_format & 0xFFFF) + 31) >> 5
    return 1 if flags & ENDS_BLOCK else np.int64(left)


@subkernel
def _all_zero(words: Words, start: Index, end: Index) -> bool:
    at = np.int64(start)
    while at < end and words[at] == 0:
        at += 1
    return bool(at == end)


@subkernel
def _jump(jumps: Words, table: Index, value: Index) -> Index:
    return jumps[table + 2 + value if value < jumps[table] else table + 1]


@subkernel
def _may_end_block(opcodes: NDArray[np.uint16], flags: NDArray[np.uint8], row: Index) -> bool:
    while opcodes[row] == _LINE or opcodes[row] == _NO_LINE:
        row -= 1
    return bool(flags[opcodes[row]] & MAY_END_BLOCK)


@subkernel
def _definition(offsets: Words, ids: IdTable, first_row: Index, wanted: Index) -> Index:
    """The offset at which an id was defined; 0, which is in a header, if it was not."""
    row = defining_row(ids, first_row, wanted)
    return offsets[row] if row >= 0 else 0


@subkernel
def _number_format(words: Words, at: Index) -> Index:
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
def _imported_set(words: Words, names: NDArray[np.uint8], at: Index) -> int:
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
