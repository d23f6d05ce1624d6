"""Telling apart the operands that are not ids, so that each distinct one is spelt only once."""

from functools import lru_cache
from itertools import repeat

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT, decode_texts, numbers_in, strings_in
from spvnb.grammar import Grammar
from spvnb.grammar.machine import ACTION, NEEDS_CONTEXT, NUMBER, STRING
from spvnb.support.arrays import Indices, Rows, Words, indices, pooled_columns, pooled_empty
from spvnb.support.kernels import Index, kernel, subkernel

_ODD = -0x61C8864680B583EB


LITERAL = np.dtype(
    [("offset", "u4"), ("size", "u2"), ("role", "u2"), ("context", "i4"), ("place", "u4")],
    align=True,
)
"""An operand that is not an id. `place` is the index at which its code is wanted."""
_ENTRY = np.dtype([("head", "i8"), ("shape", "i8"), ("literal", LITERAL)], align=True)
"""A distinct literal: its first two words; its kind, size and context; and where it first was."""
Records = NDArray[np.void]


class Interner:
    """Numbers the distinct literals of one batch as they first appear, over several calls."""

    def __init__(self, batch: Batch, codes: Indices) -> None:
        self._words, self._tags, self._codes = batch.words, batch.machine.role_tags, codes
        self._clear(1 << min(len(codes), 1 << 13).bit_length())

    @property
    def distinct(self) -> Records:
        """The first `LITERAL` that had each code."""
        return self._entries["literal"][: self._count]

    def number(self, literals: Records) -> None:
        """Write the code of each `LITERAL` at its place in `codes`."""
        while len(literals := literals[self._number_until_full(literals) :]):
            # A small table stays in the cache, so it grows only when it must.
            known = self.distinct.copy()
            self._clear(4 * self._count)
            self._number_until_full(known)

    def _clear(self, capacity: int) -> None:
        self._slots, self._entries = pooled_columns((2 * capacity, capacity), (np.uint32, _ENTRY))
        self._slots.fill(0)
        self._count = 0

    def _number_until_full(self, literals: Records) -> int:
        done, self._count = _number(
            self._words, literals, self._tags, self._slots, self._entries, self._count, self._codes
        )
        return done


def literal_texts(batch: Batch, operands: Rows) -> tuple[Indices, pa.Array]:
    """For these operands, which are not ids: codes into texts, which may repeat."""
    literals, codes = pooled_empty(len(operands), LITERAL), pooled_empty(len(operands), np.int32)
    literals["offset"] = batch.operand_offsets.take(operands)
    literals["size"] = batch.operand_sizes(operands)
    literals["role"], literals["place"] = batch.roles.take(operands), np.arange(len(operands))
    literals["context"] = batch.contexts.take(batch.operand_rows.take(operands))
    interner = Interner(batch, codes)
    interner.number(literals)
    places, texts = spell(batch, interner.distinct)
    return places.take(codes), pa.concat_arrays(texts)


def _columns(literals: Records) -> tuple[Indices, Indices, NDArray[np.uint16], Indices]:
    offsets, sizes, contexts = (indices(literals[name]) for name in ("offset", "size", "context"))
    return offsets, sizes, literals["role"].copy(), contexts


@kernel
def _number(
    words: Words,
    literals: Records,
    tags: NDArray[np.int64],
    slots: Words,
    entries: Records,
    count: int,
    codes: Indices,
) -> tuple[int, int]:
    """Gives how many literals were numbered before `entries` was full, and its new count.

    `slots` is a hash table with linear probing. It holds a code plus one, or 0 where it is free.
    """
    mask = len(slots) - 1
    for index in range(len(literals)):
        literal = literals[index]
        start, size, tag = literal["offset"], literal["size"], tags[literal["role"]]
        context = literal["context"] if tag & NEEDS_CONTEXT else 0
        head = np.int64(words[start + (size > 1)]) << 32 | words[start]
        shape = context << 32 | tag << 16 | size
        digest = (head + shape * _ODD) * _ODD
        for at in range(np.uint32(start + 2), np.uint32(start + size)):
            digest = ((digest ^ digest >> 32) + words[at]) * _ODD

        slot = np.uint32((digest ^ digest >> 32) * _ODD >> 32 & mask)
        while slots[slot]:
            entry = entries[np.uint32(slots[slot] - 1)]
            is_alike = entry["head"] == head and entry["shape"] == shape
            if is_alike and _same_tail(words, entry["literal"]["offset"], start, size):
                break
            slot = np.uint32(slot + 1 & mask)
        else:
            if count == len(entries):
                return index, count
            entry = entries[count]
            entry["head"], entry["shape"], first = head, shape, entry["literal"]
            first["offset"], first["size"], first["context"] = start, size, context
            first["role"], first["place"] = literal["role"], literal["place"]
            count += 1
            slots[slot] = count
        codes[literal["place"]] = slots[slot] - 1
    return len(literals), count


@subkernel
def _same_tail(words: Words, one: Index, other: Index, size: Index) -> bool:
    """Are two literals of this size equal after their first two words?"""
    done = np.uint32(2)
    while done < size and words[one + done] == words[other + done]:
        done = np.uint32(done + 1)
    return bool(done >= size)


def spell(batch: Batch, literals: Records) -> tuple[Indices, list[pa.Array]]:
    """Where each literal's text is, counting through the texts of strings, numbers and the rest.

    Two texts may be equal, as a name and an enumerant.
    """
    offsets, sizes, roles, contexts = _columns(literals)
    machine, grammar = batch.machine, batch.grammar
    actions = machine.steps[:, ACTION].take(roles)
    strings, typed = np.flatnonzero(actions == STRING), np.flatnonzero(actions == NUMBER)
    others = np.flatnonzero((actions != STRING) & (actions != NUMBER))
    kinds = map(machine.role_kinds.__getitem__, roles[others].tolist())
    words = contexts[others].tolist(), batch.words[offsets[others]].tolist()
    texts = [
        decode_texts(strings_in(batch.words, offsets.take(strings), sizes.take(strings))),
        numbers_in(batch.words, offsets[typed], sizes[typed], contexts[typed]).texts,
        pa.array(list(map(_word_text, repeat(grammar), kinds, *words)), TEXT),
    ]
    places = np.empty(len(roles), np.int32)
    places[np.concatenate([strings, typed, others])] = np.arange(len(roles))
    return places, texts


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
