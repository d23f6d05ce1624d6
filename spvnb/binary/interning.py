"""Telling apart the operands that are not ids, so that each distinct one is spelt only once."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from spvnb.binary import numbers
from spvnb.binary.batch import Batch, Rows
from spvnb.binary.decoder import Indices, Words
from spvnb.binary.literals import TEXT, decode_texts, numbers_in, strings_in
from spvnb.grammar import Grammar
from spvnb.grammar.machine import ACTION, EXT_INSTRUCTION, NUMBER, STRING
from spvnb.parallel import kernel, room, unsigned


class Interned(NamedTuple):
    """Literals that are equal in kind, context and words share a code."""

    codes: Words
    """For each literal asked about."""
    offsets: Indices
    """This and the rest have one entry per code."""
    sizes: Indices
    roles: Indices
    contexts: Indices


def literal_texts(batch: Batch, operands: Rows) -> tuple[Indices, pa.Array]:
    """For these operands, which are in order and not ids: codes into texts, which may repeat."""
    interned = intern(batch, operands.astype(np.int32), *batch.operand_layout)
    return interned.codes.view(np.int32), spell(batch, interned)


def intern(batch: Batch, operands: Indices, offsets: Indices, sizes: Indices) -> Interned:
    """`operands` must be in order; `offsets` and `sizes` are those of all the batch's operands."""
    machine = batch.machine
    codes, entries = room(len(operands), np.uint32), room((len(operands) + 1, 4), np.int32)
    table = room(2 << len(operands).bit_length(), np.uint32)
    table.fill(0)
    found = _intern(
        (batch.words, unsigned(batch.operand_starts), batch.contexts),
        (unsigned(operands), unsigned(offsets), unsigned(sizes), batch.roles),
        (machine.role_kind_numbers, machine.steps),
        (table, entries, codes),
    )
    return Interned(codes, *entries[1 : found + 1].T.copy())


@kernel
def _intern(
    rows: tuple[Any, ...], operands: tuple[Any, ...], grammar: tuple[Any, ...], out: tuple[Any, ...]
) -> int:
    words, operand_starts, contexts = rows
    chosen, offsets, sizes, roles = operands
    kinds, steps = grammar
    table, entries, codes = out
    mask, row, found = len(table) - 1, 0, 0
    for index in range(len(chosen)):
        operand = chosen[index]
        start, size = np.int64(offsets[operand]), np.int64(sizes[operand])
        role, context = roles[operand], 0
        if steps[role, ACTION] == NUMBER or steps[role, ACTION] == EXT_INSTRUCTION:
            while operand_starts[row + 1] <= operand:
                row += 1
            context = contexts[row]
        mixed = (kinds[role] << 32 ^ context << 40 ^ words[start]) * -0x61C8864680B583EB
        for at in range(1, size):
            mixed = (mixed ^ mixed >> 32 ^ words[start + at]) * -0x61C8864680B583EB
        slot = mixed >> 32 & mask
        while True:
            entry = table[slot]
            if entry == 0:
                found += 1
                entry = table[slot] = np.uint32(found)
                entries[entry, 0], entries[entry, 1] = start, size
                entries[entry, 2], entries[entry, 3] = role, context
                break
            other, other_role = np.uint32(entries[entry, 0]), np.uint32(entries[entry, 2])
            same = (entries[entry, 1] == size) & (entries[entry, 3] == context)
            same &= (kinds[other_role] == kinds[role]) & (words[other] == words[start])
            for at in range(1, size * same):
                same &= words[other + at] == words[start + at]
            if same:
                break
            slot = (slot + 1) & mask
        codes[index] = entry - 1
    return found


def spell(batch: Batch, interned: Interned) -> pa.Array:
    """The text of each code. Two may be equal, such as a name and an enumerant."""
    _, offsets, sizes, roles, contexts = interned
    machine, grammar = batch.machine, batch.grammar
    actions = machine.steps[roles, ACTION]
    strings, typed = np.flatnonzero(actions == STRING), np.flatnonzero(actions == NUMBER)
    others = np.flatnonzero((actions != STRING) & (actions != NUMBER))
    columns = roles[others], contexts[others], batch.words[offsets[others]]
    texts = [
        decode_texts(strings_in(batch.words, offsets[strings], sizes[strings])),
        numbers_in(batch.words, offsets[typed], sizes[typed], contexts[typed]).texts,
        pa.array(
            [
                _word_text(grammar, machine.role_kinds[role], context, word)
                for role, context, word in zip(*(c.tolist() for c in columns), strict=True)
            ],
            TEXT,
        ),
    ]
    places = np.empty(len(roles), np.intp)
    places[np.concatenate([strings, typed, others])] = np.arange(len(roles))
    return pa.concat_arrays(texts).take(places)


@lru_cache(1 << 12)
def _word_text(grammar: Grammar, kind_name: str, context: int, word: int) -> str:
    kind = grammar.kinds[kind_name]
    if kind.category != "Literal":
        return "|".join(kind.names_in(word))
    if kind_name == "LiteralExtInstInteger":
        return grammar.sets[context].name_of(word) if context >= 0 else f"Unknown({word})"
    if kind_name == "LiteralSpecConstantOpInteger":
        return grammar.opcode_name(word)
    return numbers.number_text(numbers.F32, word) if kind_name == "LiteralFloat" else str(word)
