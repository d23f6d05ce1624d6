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
from spvnb.parallel import kernel
from spvnb.stats.counting import Occurrences, Statistic
from spvnb.stats.operands import slot_columns


@per_batch
def _descriptors(batch: Batch) -> tuple[Words, Indices]:
    """For each row: its result's descriptor or 0, and how many operands name it from there on."""
    descriptors = np.zeros(len(batch.opcodes) + 1, np.uint32)  # row -1 has none
    mentions = np.zeros(len(descriptors), np.int32)
    rows = batch.words, batch.offsets, batch.operand_starts, batch.scopes.result_id
    operands = batch.operand_offsets, batch.roles, batch.machine.is_id, batch.definitions
    _hash_results(rows, operands, descriptors, mentions)
    return descriptors, mentions


@kernel
def _hash_results(
    rows: tuple[Any, ...], operands: tuple[Any, ...], descriptors: Words, mentions: Indices
) -> None:
    words, offsets, operand_starts, result_ids = rows
    operand_offsets, roles, is_id, definitions = operands
    for row in range(len(offsets)):
        head = words[offsets[row]]
        total, items, end = np.int64(head), 1, offsets[row] + (head >> 16)
        for operand in range(operand_starts[row + 1] - 1, operand_starts[row] - 1, -1):
            start, definition = operand_offsets[operand], definitions[operand]
            if is_id[roles[operand]]:
                total += descriptors[definition]
                items += descriptors[definition] != 0
                mentions[definition] += definition <= row
            else:
                for at in range(start, end):
                    total += words[at]
                items += end - start
            end = start
        # The sum of (item + index + 123) * 2654435761 over the items, in closed form.
        descriptor = (total + items * (items - 1) // 2 + 123 * items) * 2654435761 & 0xFFFFFFFF
        descriptors[row] = max(descriptor, 1) * (result_ids[row] != 0)


class IdDescriptors(Statistic):
    keys = ("descriptor",)
    notes = ("label",)

    def __init__(self) -> None:
        self._known_types: dict[int, str] = {}

    def occurrences(self, batch: Batch) -> Occurrences:
        descriptors, mentions = (column[:-1] for column in _descriptors(batch))
        keys = np.where((descriptors != 0) & (mentions != 0), descriptors, np.int64(SKIP))

        def describe(rows: Indices) -> dict[str, Any]:
            return {"descriptor": descriptors[rows], "label": self._labels(batch, rows)}

        return Occurrences(keys, batch.instruction_starts, describe, {"count": mentions})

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
        keys = np.empty(len(batch.roles), np.int64)
        rows = batch.opcodes, batch.operand_starts, _descriptors(batch)[0]
        _key_slots(rows, batch.operand_rows, batch.definitions, keys)
        starts = batch.operand_starts[batch.instruction_starts]
        return Occurrences(keys, starts, lambda at: slot_columns(keys[at], "descriptor"))


@kernel
def _key_slots(
    rows: tuple[Any, ...], operand_rows: Indices, definitions: Indices, out: Any
) -> None:
    opcodes, operand_starts, descriptors = rows
    for operand in range(len(out)):
        row, definition = operand_rows[operand], definitions[operand]
        key = np.int64(opcodes[row]) << 48 | operand - operand_starts[row] << 32
        lacking = (definition < 0) | (definition > row)
        out[operand] = key | descriptors[definition] | SKIP * lacking
