"""Telling apart the operands that are not ids, so that each distinct one is spelt only once."""

from functools import lru_cache
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.binary.distinct import Keys, distinct
from spvnb.binary.literals import TEXT, decode_texts, numbers_in, strings_in
from spvnb.grammar import Grammar
from spvnb.grammar.machine import ACTION, IS_LONG, NEEDS_CONTEXT, NUMBER, STRING
from spvnb.support.arrays import Indices, Rows, Words, pooled_empty, unsigned
from spvnb.support.kernels import kernel

_ODD = -0x61C8864680B583EB


class Interned(NamedTuple):
    """Literals that are equal in kind, context and words share a code."""

    codes: Indices
    """For each literal asked about."""
    offsets: Indices
    """This and the rest have one entry per code."""
    sizes: Indices
    roles: NDArray[np.uint16]
    contexts: Indices


def literal_texts(batch: Batch, operands: Rows) -> tuple[Indices, pa.Array]:
    """For these operands, which are in order and not ids: codes into texts, which may repeat."""
    interned = intern(batch, operands.astype(np.int32), *batch.operand_layout)
    places, texts = spell(batch, interned)
    return places.take(interned.codes), texts


def intern(batch: Batch, operands: Indices, offsets: Indices, sizes: Indices) -> Interned:
    """`operands` must be in order; `offsets` and `sizes` are those of all the batch's operands."""
    machine = batch.machine
    keys, spans = (
        pooled_empty(len(operands), np.int64),
        pooled_empty((len(operands) + 1, 4), np.uint32),
    )
    rows = batch.words, unsigned(batch.operand_starts), batch.contexts
    columns = unsigned(operands), unsigned(offsets), unsigned(sizes), batch.roles
    for seed in count():  # a collision of two hashes is found, and another seed undoes it
        hashed = _key_literals(rows, columns, machine.role_tags, seed, keys, spans)
        codes, firsts = distinct(keys)
        owners = np.full(len(firsts), -1, np.int32)
        if _all_alike(batch.words, spans[:hashed], unsigned(codes), owners):
            break
    chosen = operands.take(firsts)
    contexts = np.where(owners < 0, 0, spans[:, 3].take(owners)).astype(np.int32)
    return Interned(
        codes, offsets.take(chosen), sizes.take(chosen), batch.roles.take(chosen), contexts
    )


@kernel
def _key_literals(
    rows: tuple[Any, ...], columns: tuple[Any, ...], tags: Keys, seed: int, keys: Keys, spans: Words
) -> int:
    """A plain word is its own key. Anything else is hashed, and gets a row of `spans`."""
    words, operand_starts, contexts = rows
    chosen, offsets, sizes, roles = columns
    row = hashed = np.uint32(0)
    for index in range(len(chosen)):
        operand = chosen[index]
        start, tag = offsets[operand], tags[roles[operand]]
        key = tag << 32 | words[start]
        if tag & (IS_LONG | NEEDS_CONTEXT):
            context = 0
            if tag & NEEDS_CONTEXT:
                while row + 16 < len(contexts) and operand_starts[row + 16] <= operand:
                    row = np.uint32(row + 16)
                while operand_starts[row + 1] <= operand:
                    row = np.uint32(row + 1)
                context = contexts[row]
            key = (key * _ODD + seed) * _ODD + context
            for at in range(np.int64(start) + 1, np.int64(start + sizes[operand])):
                key = (key ^ key >> 32) * _ODD + words[at]
            # The tag stays, so that only literals of one kind can collide.
            key = (key ^ key >> 32) * _ODD & ~(0xFFF << 32) | tag << 32
            spans[hashed, 0], spans[hashed, 1] = index, start
            spans[hashed, 2], spans[hashed, 3] = sizes[operand], context
            hashed = np.uint32(hashed + 1)
        keys[index] = key
    return int(hashed)


@kernel
def _all_alike(words: Words, spans: Words, codes: Words, owners: Indices) -> bool:
    """Is each span equal to the first that has its code? That one becomes the code's owner."""
    differences = 0
    for span in range(len(spans)):
        code = codes[spans[span, 0]]
        if owners[code] < 0:
            owners[code] = span
            continue
        owner = np.uint32(owners[code])
        if spans[owner, 2] != spans[span, 2] or spans[owner, 3] != spans[span, 3]:
            return False
        for at in range(np.int64(spans[span, 2])):
            differences |= words[spans[owner, 1] + at] ^ words[spans[span, 1] + at]
    return differences == 0


def spell(batch: Batch, interned: Interned) -> tuple[Indices, pa.Array]:
    """Where each code's text is, and the texts. Two may be equal, as a name and an enumerant."""
    _, offsets, sizes, roles, contexts = interned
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
    return places, pa.concat_arrays(texts)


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
