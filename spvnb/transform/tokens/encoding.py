"""A batch's words as tokens.

The batch's grammar only chooses between spellings of a word, such as `%3`, `3` or `Dim.Cube`. Each
gives the word back, so what the grammar or the vocabulary lacks costs tokens and loses nothing.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.numbers import FLOAT
from spvnb.grammar import grammar_at, machine_at
from spvnb.grammar.machine import TYPED_NUMBER
from spvnb.support.arrays import Indices, Words
from spvnb.support.kernels import Index, inlined_subkernel, kernel, numpy_integers, subkernel
from spvnb.transform.tokens import vocabulary
from spvnb.transform.tokens.vocabulary import (
    BEGIN,
    BOUND,
    BYTE,
    EMBEDDED,
    END,
    HIGH,
    HIGH_VALUES,
    OPCODE,
    OR,
    PADDING,
    SCHEMA,
    SWAPPED,
    token_set,
)

TokenArray = NDArray[np.uint16]
Integers = NDArray[np.int64]

_PLAIN, _USE, _RESULT, _STRING, _MASK, _TYPED, _EXTENDED, _EMBEDDED = range(8)
"""How an operand is spelt. `_PLAIN` is by name where its group has one, and else as a number."""
_NUMBER, _ID, _NTH, _BACK, _AHEAD, _NEW_UP, _NEW_DOWN = numpy_integers(BYTE)[vocabulary.NUMBER :]
_FLOAT32 = FLOAT << 16 | 32
_NO_GROUP = -1


class Spellings(NamedTuple):
    """The arrays of `TokenSet` that the encoder reads, and how a grammar's operands meet them."""

    firsts: Integers
    keys: Integers
    key_tokens: Integers
    opcode_tokens: TokenArray
    role_styles: Integers
    role_groups: Integers
    set_groups: Integers
    version_group: int


class Source(NamedTuple):
    """The columns of `Batch` that the encoder reads."""

    words: Words
    word_starts: Indices
    instruction_starts: Indices
    swapped: NDArray[np.bool_]
    padding: Integers
    offsets: Indices
    contexts: Indices
    operand_starts: Indices
    roles: NDArray[np.uint16]
    operand_sizes: Indices


class Results(NamedTuple):
    """What relative ids are made from. The arrays are empty where ids stay absolute."""

    definitions: Indices
    functions: Words
    earlier: Indices
    """For each row, how many rows of the batch before it have a result."""


def encode(batch: Batch, relative: bool) -> tuple[TokenArray, Integers]:
    """The tokens of all modules, one after another, and how many each has."""
    batch = batch.lent()
    columns = (getattr(batch, name) for name in Source._fields[:-1])
    source = Source._make([*columns, batch.operand_layout[1]])
    results = Results(np.empty(0, np.int32), np.empty(0, np.uint32), np.empty(0, np.int32))
    if relative:
        earlier = np.zeros(len(batch.opcodes) + 1, np.int32)
        np.cumsum(batch.scopes.result_id != 0, out=earlier[1:])
        results = Results(batch.definitions, batch.scopes.function, earlier)

    starts, capacity = np.zeros(len(batch) + 1, np.int64), 4 * len(batch.words)
    while True:  # Only a module of little but masks and huge numbers takes a second turn.
        out = np.empty(capacity, np.uint16)
        _encode(source, results, _spellings(batch.headers), out, starts)
        if starts[-1] <= capacity:
            return out[: starts[-1]].copy(), np.diff(starts)
        capacity = int(starts[-1])


@cache
def _spellings(headers: str | None) -> Spellings:
    machine, tokens = machine_at(headers), token_set()
    styles = np.full(len(machine.role_kinds), _PLAIN, np.int64)
    styles[machine.is_use], styles[machine.is_result] = _USE, _RESULT
    styles[machine.is_string], styles[machine.is_mask] = _STRING, _MASK
    styles[machine.roles_of_kind(TYPED_NUMBER)] = _TYPED
    styles[machine.roles_of_kind("LiteralExtInstInteger")] = _EXTENDED
    styles[machine.roles_of_kind("LiteralSpecConstantOpInteger")] = _EMBEDDED

    def groups(kind: str, owners: list[str]) -> Integers:
        return np.array([tokens.groups.get((kind, owner), _NO_GROUP) for owner in owners], np.int64)

    role_groups = groups("enumerant", machine.role_kinds)
    role_groups[styles == _TYPED] = tokens.groups["float", ""]
    return Spellings(
        tokens.firsts,
        tokens.keys,
        tokens.key_tokens,
        tokens.opcode_tokens,
        styles,
        role_groups,
        groups("extended", [entry.name for entry in grammar_at(headers).sets]),
        tokens.groups["version", "Version"],
    )


@kernel
def _encode(
    source: Source, results: Results, spellings: Spellings, out: TokenArray, starts: Integers
) -> None:
    """Tokens past the end of `out` are counted in `starts`, and not written."""
    words, firsts, relative = source.words, spellings.firsts, len(results.earlier) > 0
    at = np.int64(0)
    for module in range(len(starts) - 1):
        header, first_row = source.word_starts[module], source.instruction_starts[module]
        at = _put(out, at, BEGIN)
        at = _put_named(out, at, spellings, spellings.version_group, np.int64(words[header + 1]))
        at = _put_value(out, at, firsts, _NUMBER, np.int64(words[header + 2]))
        last_result = largest_id = np.int64(0)
        for row in range(first_row, source.instruction_starts[module + 1]):
            cursor = np.int64(source.offsets[row])
            opcode = np.int64(words[cursor]) & 0xFFFF
            if spellings.opcode_tokens[opcode]:
                at = _put(out, at, spellings.opcode_tokens[opcode])
            else:
                at = _put_value(out, _put(out, at, OPCODE), firsts, _NUMBER, opcode)
            cursor += 1
            for operand in range(source.operand_starts[row], source.operand_starts[row + 1]):
                role, word = source.roles[operand], np.int64(words[cursor])
                style = spellings.role_styles[role]
                if style in (_USE, _RESULT):
                    largest_id, action, value = max(largest_id, word), _ID, word
                    if relative and style == _RESULT:
                        action = _NEW_UP if word >= last_result else _NEW_DOWN
                        value, last_result = abs(word - last_result), word
                    elif relative and results.definitions[operand] >= 0:
                        action, value = _reference(results, operand, row, first_row)
                    at, cursor = _put_value(out, at, firsts, action, value), cursor + 1
                else:
                    end, context = cursor + source.operand_sizes[operand], source.contexts[row]
                    at = _put_literal(out, at, spellings, words[cursor:end], role, context)
                    cursor = end

        # What is usual goes without saying, so a model need not foresee the bound.
        bound, schema = np.int64(words[header + 3]), np.int64(words[header + 4])
        if bound != largest_id + 1:
            at = _put_value(out, _put(out, at, BOUND), firsts, _NUMBER, bound)
        if schema:
            at = _put_value(out, _put(out, at, SCHEMA), firsts, _NUMBER, schema)
        if source.padding[module]:
            at = _put_value(out, _put(out, at, PADDING), firsts, _NUMBER, source.padding[module])
        if source.swapped[module]:
            at = _put(out, at, SWAPPED)
        at = starts[module + 1] = _put(out, at, END)


@inlined_subkernel
def _reference(
    results: Results, operand: Index, row: Index, first_row: Index
) -> tuple[Index, Index]:
    """A distance within a function. Else a rank, so that a type has one token wherever used."""
    definition, earlier = results.definitions[operand], results.earlier
    if results.functions[row] == 0 or results.functions[row] != results.functions[definition]:
        return _NTH, np.int64(earlier[definition]) - earlier[first_row]
    distance = np.int64(earlier[definition]) - earlier[row]
    return _BACK if distance < 0 else _AHEAD, abs(distance)


@subkernel
def _put_literal(
    out: TokenArray, at: Index, spellings: Spellings, words: Words, role: Index, context: Index
) -> Index:
    style = spellings.role_styles[role]
    group: Index = spellings.role_groups[role]
    if style == _EXTENDED and 0 <= context < len(spellings.set_groups):
        group = spellings.set_groups[context]
    elif style == _TYPED and context != _FLOAT32:
        group = _NO_GROUP
    for index in range(len(words)):
        word = np.int64(words[index])
        if style == _STRING and _is_text(word):
            for shift in range(0, 32, 8):
                at = _put(out, at, spellings.firsts[BYTE] + (word >> shift & 0xFF))
                if word >> shift == 0:
                    break
        elif style == _EMBEDDED and word < 1 << 16 and spellings.opcode_tokens[word]:
            at = _put(out, _put(out, at, EMBEDDED), spellings.opcode_tokens[word])
        elif style == _MASK and word and _names_every_bit(spellings, group, word):
            while word:
                at = _put(out, at, _named(spellings, group, word & -word))
                word &= word - 1
                if word:
                    at = _put(out, at, OR)
        else:
            at = _put_named(out, at, spellings, group, word)
    return at


@subkernel
def _is_text(word: Index) -> bool:
    """Does nothing but zeros follow the first zero byte?"""
    while word & 0xFF:
        word >>= 8
    return bool(word == 0)


@subkernel
def _names_every_bit(spellings: Spellings, group: Index, mask: Index) -> bool:
    while mask and _named(spellings, group, mask & -mask):
        mask &= mask - 1
    return bool(mask == 0)


@inlined_subkernel
def _named(spellings: Spellings, group: Index, value: Index) -> Index:
    """The token of a group's value, or 0."""
    if group == _NO_GROUP:
        return 0
    key, low, high = group << 32 | value, 0, len(spellings.keys) - 1
    while low < high:
        middle = (low + high) >> 1
        if spellings.keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return spellings.key_tokens[low] if spellings.keys[low] == key else 0


@inlined_subkernel
def _put_named(
    out: TokenArray, at: Index, spellings: Spellings, group: Index, word: Index
) -> Index:
    token = _named(spellings, group, word)
    return _put(out, at, token) if token else _put_value(out, at, spellings.firsts, _NUMBER, word)


@inlined_subkernel
def _put_value(out: TokenArray, at: Index, firsts: Integers, action: Index, value: Index) -> Index:
    """One token if the action's run is long enough. Else the high bytes go first, unless zero."""
    if value >= firsts[action + 1] - firsts[action]:
        for place in range(3, 0, -1):
            byte = value >> 8 * place & 0xFF
            if byte:
                at = _put(out, at, firsts[HIGH] + (place - 1) * HIGH_VALUES + byte - 1)
        value &= 0xFF
    return _put(out, at, firsts[action] + value)


@inlined_subkernel
def _put(out: TokenArray, at: Index, token: Index) -> Index:
    if at < len(out):
        out[np.uint64(at)] = token
    return at + 1
