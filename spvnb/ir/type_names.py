"""Readable types, such as `vec4<f16>` and `ptr<Uniform, array<Light, 8>>`, for whole batches.

A kernel finds the declarations that are written alike, so that Python spells each only once.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from spvnb.binary import numbers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT, decode_text, string_bytes
from spvnb.grammar import Grammar, Op
from spvnb.ir.names import RowTexts, row_texts
from spvnb.support.arrays import Indices, pooled_empty
from spvnb.support.kernels import kernel

LONGEST = 120
"""A type's text is cut here: nesting could otherwise double it at every level."""
_STRUCT = Op.TypeStruct


@per_batch
def type_names(batch: Batch) -> RowTexts:
    """The text of each type declaration. A constant has the text that it has inside a type."""
    return spell_types(batch, {})


def result_types(batch: Batch, types: RowTexts) -> RowTexts:
    """For each row, the type of its result."""
    operands = batch.operands_of(batch.machine.roles_of_kind("IdResultType"))
    declarations = batch.definitions.take(operands)
    codes = np.where(declarations < 0, -1, types.codes.take(declarations))
    return row_texts(batch, batch.operand_rows.take(operands), codes, types.texts)


@cache
def type_opcodes(grammar: Grammar) -> list[int]:
    """The opcodes whose result is a type."""
    return [
        opcode
        for opcode, spec in grammar.core.by_value.items()
        if spec.name.startswith("OpType") and spec.operands[0].kind == "IdResult"
    ]


def spell_types(batch: Batch, known: dict[int, str]) -> RowTexts:
    """`type_names`, taking from and adding to the texts `known` from other batches."""
    types = batch.rows_of(*type_opcodes(batch.grammar))
    spelt = np.zeros(len(batch.opcodes) + 1, np.bool_)  # row -1 lands in the spare last entry
    spelt[types] = True
    spelt[batch.definitions.take(batch.operands_in(types))] = True
    rows = np.flatnonzero(spelt[:-1])

    naming = batch.rows_of(Op.Name)[::-1]
    naming = naming[batch.word_at(naming, 2) & 0xFF != 0]
    name_rows, shapes = pooled_empty(len(spelt), np.int32), pooled_empty(len(spelt), np.int64)
    name_rows.fill(-1)
    shapes.fill(0)
    name_rows[batch.definition_at(naming, 0)] = naming
    columns = batch.words, batch.offsets, batch.operand_starts, batch.operand_offsets
    _hash_shapes(columns, batch.definitions, name_rows, rows, shapes)

    codes, firsts = distinct(shapes[rows])
    speller = _Speller(batch, name_rows, lambda row: known[shapes.item(row)])
    for row, shape in zip(rows[firsts].tolist(), shapes[rows[firsts]].tolist(), strict=True):
        if shape not in known:
            text = speller.spell(row)
            known[shape] = text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
    texts = [known[shape] for shape in shapes[rows[firsts]].tolist()]
    return row_texts(batch, rows, codes, pa.array(texts, TEXT))


@kernel
def _hash_shapes(
    columns: tuple[Any, ...], definitions: Any, name_rows: Any, rows: Any, out: Any
) -> None:
    """Hash each row's name and words, with each id replaced by the hash of its definition."""
    words, offsets, operand_starts, operand_offsets = columns
    for row in rows:
        shape, operand = np.int64(words[offsets[row]] & 0xFFFF) << 48, operand_starts[row]
        for part in (row, np.int64(name_rows[row])):
            if part < 0:
                continue
            start = offsets[part]
            if part == row and name_rows[row] >= 0 and words[start] & 0xFFFF == _STRUCT:
                continue  # its text is its name alone
            for at in range(start + 2 * (part != row), start + (words[start] >> 16)):
                item = np.int64(words[at])
                if operand < operand_starts[row + 1] and operand_offsets[operand] == at:
                    if definitions[operand] >= 0:  # 0 for the result itself and what comes later
                        item = out[definitions[operand]] | 1 << 40
                    operand += 1
                shape = (shape ^ item) * -0x61C8864680B583EB
                shape ^= shape >> 32 & 0xFFFFFFFF
        out[row] = shape & 0x7FFFFFFFFFFFFFFF


class _Speller:
    """Spells one declaration, given the texts of those before it."""

    def __init__(self, batch: Batch, name_rows: Indices, text_of: Callable[[int], str]) -> None:
        self._batch, self._name_rows, self._text_of = batch, name_rows, text_of
        self._words, self._offsets = batch.words.data, batch.offsets.data
        self._starts, self._definitions = batch.operand_starts.data, batch.definitions.data

    def _words_of(self, row: int) -> Sequence[int]:
        start = self._offsets[row]
        return self._words[start : start + (self._words[start] >> 16)]

    def _name(self, row: int) -> str:
        naming = self._name_rows.item(row)
        return decode_text(string_bytes(self._words_of(naming)[2:])) if naming >= 0 else ""

    def _part(self, row: int, slot: int) -> str:
        batch, operand = self._batch, self._starts[row] + slot
        if (definition := self._definitions[operand]) >= 0:
            return self._text_of(definition) if definition < row else "…"
        kind = batch.grammar.kinds[batch.machine.role_kinds[batch.roles.item(operand)]]
        word = self._words[batch.operand_offsets.item(operand)]
        return "?" if kind.category == "Id" else kind.name_of(word) if kind.by_value else str(word)

    def _parts(self, row: int, start: int = 1) -> str:
        count = min(self._starts[row + 1] - self._starts[row], LONGEST // 2)
        return ", ".join([self._part(row, slot) for slot in range(start, count)])

    def spell(self, row: int) -> str:
        words, part = self._words_of(row), self._part
        match words[0] & 0xFFFF:
            case Op.TypePointer | Op.TypeUntypedPointerKHR:
                return f"ptr<{self._parts(row)}>"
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
                bits = sum(word << 32 * index for index, word in enumerate(words[3:5]))
                return numbers.number_text(self._batch.contexts.item(row), bits)
        opname = self._batch.grammar.opcode_name(words[0] & 0xFFFF)
        if not opname.startswith("OpType"):
            return self._name(row) or "?"
        word = opname[6].lower() + opname[7:]
        return f"{word}<{self._parts(row)}>" if len(words) > 2 else word
