"""Statistics of ids by descriptor: the hash by which `spirv-stats` names an id without its number.

The hash ignores order and collides easily. It is here so that the figures match; use nothing of it
to decide that two things are the same.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.decoder import Indices, Words
from spvnb.binary.distinct import SKIP
from spvnb.binary.literals import TEXT, typed_numbers
from spvnb.binary.series import opcode_column
from spvnb.grammar import Op
from spvnb.ir.names import ext_instructions
from spvnb.ir.type_names import spell_types, type_opcodes
from spvnb.parallel import kernel, room, unsigned
from spvnb.stats.counting import Occurrences, Statistic
from spvnb.stats.operands import slot_columns


@per_batch
def _descriptors(batch: Batch) -> tuple[Words, Indices]:
    """For each row: its result's descriptor or 0, and how many operands name it from there on."""
    descriptors, mentions = room((2, len(batch.opcodes) + 1), np.uint32)
    descriptors[0] = 0  # these are indexed by row plus one, so that row -1 has no descriptor
    rows = batch.words, unsigned(batch.offsets), batch.scopes.result_id
    layout = map(unsigned, (batch.operand_rows, *batch.operand_layout))
    _hash_results(rows, (*layout, batch.roles, batch.machine.is_id, batch.definitions), descriptors)
    mentions.fill(0)
    _count_mentions(batch.operand_rows, batch.definitions, mentions)
    return descriptors, mentions.view(np.int32)


@kernel
def _hash_results(rows: tuple[Any, ...], operands: tuple[Any, ...], out: Words) -> None:
    """One pass over all operands, with products for branches, which could not be predicted."""
    words, row_offsets, result_ids = rows
    operand_rows, offsets, sizes, roles, is_id, definitions = operands
    for row in range(len(result_ids)):
        out[row + 1] = 0
    total = items = 0
    previous = -1
    for operand in range(len(roles)):
        row, start, literal = (
            np.int64(operand_rows[operand]),
            offsets[operand],
            1 - is_id[roles[operand]],
        )
        same_row, previous = row == previous, row
        known = out[np.uint32((definitions[operand] + 1) * (definitions[operand] < row))]
        total = total * same_row + np.int64(known) + np.int64(words[start]) * literal
        items = items * same_row + (known != 0) + np.int64(sizes[operand]) * literal
        for at in range(1, np.int64(sizes[operand])):
            total += words[start + at]
        # The sum of (item + index + 123) * 2654435761 in closed form; the first word is item 0.
        summed = total + words[row_offsets[row]] + (items * (items + 1) >> 1) + 123 * (items + 1)
        out[row + 1] = max(summed * 2654435761 & 0xFFFFFFFF, 1) * (result_ids[row] != 0)


@kernel
def _count_mentions(operand_rows: Indices, definitions: Indices, out: Words) -> None:
    for operand in range(len(definitions)):
        out[np.uint32(definitions[operand] + 1)] += definitions[operand] <= operand_rows[operand]


class IdDescriptors(Statistic):
    keys = ("descriptor",)
    notes = ("label",)
    weighed = "count"

    def __init__(self) -> None:
        self._known_types: dict[int, str] = {}

    def occurrences(self, batch: Batch) -> Occurrences:
        descriptors, mentions = (column[1:] for column in _descriptors(batch))
        keys = room(len(descriptors), np.int64)
        keys[:] = descriptors
        keys[mentions == 0] = SKIP

        def describe(rows: Indices) -> dict[str, Any]:
            return {"descriptor": descriptors[rows], "label": self._labels(batch, rows)}

        return Occurrences(keys, batch.instruction_starts, describe, mentions)

    def _labels(self, batch: Batch, rows: Indices) -> pa.Array:
        """The opcode, any extended instruction, the type, and a constant's value."""
        opcodes = batch.opcodes[rows]
        types = np.where(np.isin(opcodes, type_opcodes(batch.grammar)), rows, -1)
        typed = batch.scopes.type_id[rows] != 0
        types[typed] = batch.definition_at(rows[typed], 0)
        is_constant = (opcodes == Op.Constant) | (opcodes == Op.SpecConstant)
        values = typed_numbers(batch, batch.operand_starts[rows[is_constant]] + 2).texts
        names = opcode_column(batch, opcodes)
        return pc.binary_join_element_wise(
            pa.array(list(names.categories), TEXT).take(names.codes),
            ext_instructions(batch).instructions.at(rows),
            spell_types(batch, self._known_types).at(types),
            values.take(pa.array(np.cumsum(is_constant) - 1, mask=~is_constant)),
            pa.scalar(" ", TEXT),
            null_handling="skip",
        )


class SlotDescriptors(Statistic):
    keys = ("opcode", "slot", "descriptor")

    def occurrences(self, batch: Batch) -> Occurrences:
        keys = room(len(batch.roles), np.int64)
        rows = batch.opcodes, batch.operand_starts, _descriptors(batch)[0]
        _key_slots(rows, unsigned(batch.operand_rows), batch.definitions, keys)
        starts = batch.operand_starts[batch.instruction_starts]
        return Occurrences(keys, starts, lambda at: slot_columns(keys[at], "descriptor"))


@kernel
def _key_slots(rows: tuple[Any, ...], operand_rows: Words, definitions: Indices, out: Any) -> None:
    opcodes, operand_starts, descriptors = rows
    for operand in range(len(out)):
        row, definition = operand_rows[operand], definitions[operand]
        key = np.int64(opcodes[row]) << 48 | operand - operand_starts[row] << 32
        lacking = (definition < 0) | (definition > row)
        out[operand] = key | descriptors[np.uint32(definition + 1)] | SKIP * lacking
