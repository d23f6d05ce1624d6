"""Readable types, such as `vec4<f16>` and `ptr<Uniform, array<Light, 8>>`, for whole batches.

Declarations that are written alike have one hash, so that Python spells each only once.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT, decode_text, string_bytes
from spvnb.grammar import Op
from spvnb.grammar.opcodes import type_opcodes
from spvnb.ir.hashing import hash_in_order
from spvnb.ir.names import RowTexts, naming_rows, row_texts
from spvnb.support.arrays import Rows, lookup, pooled_empty
from spvnb.support.graphs import Adjacency, reach

LONGEST = 120
"""A type's text is cut here: nesting could otherwise double it at every level."""


@per_batch
def type_names(batch: Batch) -> RowTexts:
    """The text of each type declaration. A constant has the text that it has inside a type."""
    return spell_types(batch, {})


def result_types(batch: Batch, types: RowTexts) -> RowTexts:
    """For each row, the type of its result."""
    operands = batch.operands_of(batch.machine.is_result_type)
    codes = lookup(types.codes, batch.definitions.take(operands))
    return row_texts(batch, batch.operand_rows.take(operands), codes, types.texts)


def spell_types(batch: Batch, known: dict[int, str], wanted: Rows | None = None) -> RowTexts:
    """`type_names`, taking from and adding to the texts `known` from other batches.

    With `wanted`, only of those rows and what they are made of.
    """
    types = batch.rows_of(*type_opcodes(batch.grammar))
    if wanted is not None:
        operands = Adjacency(batch.operand_starts, batch.definitions)
        types = types[reach(operands, wanted[wanted >= 0])[types]]
    parts = batch.definitions.take(batch.operands_in(types))
    shapes = parts[batch.has_opcode(parts, Op.ConstantComposite)]
    extents = batch.definitions.take(batch.operands_in(shapes))
    extents = extents[batch.has_opcode(extents, Op.Constant)]
    rows = np.flatnonzero(batch.mask_at(np.concatenate([types, parts, extents])))

    hashes = _spelling_hashes(batch, rows)
    codes, firsts = distinct(hashes[rows])
    by_row = hashes.data
    speller = _Speller(batch, lambda row: known.get(by_row[row], "?"))
    keys = hashes[rows[firsts]].tolist()
    for row, key in zip(rows[firsts].tolist(), keys, strict=True):
        if key not in known:
            known[key] = _cut(speller.spell(row))
    return row_texts(batch, rows, codes, pa.array([known[key] for key in keys], TEXT))


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"


def _spelling_hashes(batch: Batch, rows: Rows) -> NDArray[np.int64]:
    """By row: a structural hash in which names count, and a named struct is its name alone."""
    tokens = pooled_empty(len(batch.opcodes), np.uint64)
    tokens.fill(1)  # A part that comes later is spelt unlike an undefined one, which counts as 0.
    naming, names = naming_rows(batch)[rows], np.zeros(len(rows), np.uint64)
    is_named = (naming >= 0) & ~batch.has_opcode(rows, Op.Constant, Op.TypePointer)
    blank = names[is_named]
    names[is_named] = hash_in_order(batch, naming[is_named], tokens, blank, blank != 0)
    is_whole = is_named & batch.has_opcode(rows, Op.TypeStruct)
    tokens[rows[is_whole]] = names[is_whole]
    others = rows[~is_whole]
    hash_in_order(batch, others, tokens, names[~is_whole], np.ones(len(others), np.bool_))
    tokens[rows] >>= np.uint64(1)
    return tokens.view(np.int64)


class _Speller:
    """Spells one declaration, given the texts of those before it."""

    def __init__(self, batch: Batch, text_of: Callable[[int], str]) -> None:
        self._batch, self._text_of = batch, text_of
        self._naming = naming_rows(batch).data
        self._storage_classes = batch.grammar.kinds["StorageClass"]
        self._words, self._offsets = batch.words.data, batch.offsets.data
        self._starts, self._definitions = batch.operand_starts.data, batch.definitions.data

    def _words_of(self, row: int) -> Sequence[int]:
        start = self._offsets[row]
        return self._words[start : start + (self._words[start] >> 16)]

    def _name(self, row: int) -> str:
        naming = self._naming[row]
        return decode_text(string_bytes(self._words_of(naming)[2:])) if naming >= 0 else ""

    def _part(self, row: int, slot: int) -> str:
        batch, operand = self._batch, self._starts[row] + slot
        if 0 <= (definition := self._definitions[operand]) < row:
            return self._text_of(definition)
        if definition >= 0:
            return (batch.opcodes[definition] == Op.TypeStruct and self._name(definition)) or "…"
        kind = batch.grammar.kinds[batch.machine.role_kinds[batch.roles.item(operand)]]
        word = self._words[batch.operand_offsets.item(operand)]
        return "?" if kind.category == "Id" else kind.name_of(word) if kind.by_value else str(word)

    def _parts(self, row: int, start: int = 1) -> str:
        first, text_of = self._starts[row], self._text_of
        definitions = self._definitions[first : min(self._starts[row + 1], first + LONGEST // 2)]
        return ", ".join(
            [
                text_of(definition) if 0 <= definition < row else self._part(row, slot)
                for slot, definition in enumerate(definitions[start:], start)
            ]
        )

    def spell(self, row: int) -> str:
        words, part = self._words_of(row), self._part
        match words[0] & 0xFFFF:
            case Op.TypePointer:
                return f"ptr<{self._storage_classes.name_of(words[2])}, {part(row, 2)}>"
            case Op.TypeUntypedPointerKHR:
                return f"ptr<{part(row, 1)}>"
            case Op.TypeStruct:
                return self._name(row) or f"struct{{{self._parts(row)}}}"
            case Op.TypeArray | Op.TypeRuntimeArray:
                return f"array<{self._parts(row)}>"
            case Op.TypeFunction:
                return f"fn({self._parts(row, 2)}) -> {part(row, 1)}"
            case Op.TypeInt:
                return numbers.format_name(numbers.int_format(words[2], words[3]))
            case Op.TypeFloat:
                return numbers.format_name(numbers.float_format(*words[2:4]))
            case Op.TypeVector | Op.TypeVectorIdEXT:
                return f"vec{part(row, 2)}<{part(row, 1)}>"
            case Op.TypeMatrix:
                return f"mat{words[3]}x{part(row, 1).removeprefix('vec')}"
            case Op.TypeSampledImage:
                return f"sampled<{part(row, 1)}>"
            case Op.TypeImage:
                traits = (
                    "MS" * (words[6] == 1) + "Array" * (words[5] == 1) + "Depth" * (words[4] == 1)
                )
                texel = f"{part(row, 1)}, {part(row, 7)}" if words[8] else part(row, 1)
                return f"image{part(row, 2)}{traits}<{texel}>"
            case Op.TypeOpaque:
                return decode_text(string_bytes(words[2:]))
            case Op.Constant:
                bits = numbers.join_words(words[3:5])
                return numbers.number_text(self._batch.contexts.item(row), bits)
            case Op.ConstantComposite:  # the shape of a tensor
                return f"[{self._parts(row, 2)}]"
        if words[0] & 0xFFFF not in type_opcodes(self._batch.grammar):
            return self._name(row) or "?"
        opname = self._batch.grammar.opcode_name(words[0] & 0xFFFF)
        word = opname[6].lower() + opname[7:]
        return f"{word}<{self._parts(row)}>" if len(words) > 2 else word
