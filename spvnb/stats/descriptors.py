"""Statistics of ids by descriptor: the hash by which `spirv-stats` names an id without its number.

The hash ignores order and collides easily. It is here so that the figures match; use nothing of it
to decide that two things are the same.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT, typed_numbers
from spvnb.binary.series import opcode_column
from spvnb.grammar import Op
from spvnb.grammar.machine import HAS_RESULT, HAS_TYPE
from spvnb.grammar.opcodes import type_opcodes
from spvnb.ir.names import ext_instructions
from spvnb.ir.type_names import spell_types
from spvnb.stats.counting import Occurrences, Statistic
from spvnb.stats.operands import BySlot
from spvnb.support.arrays import Indices, Words, pooled_empty, unsigned
from spvnb.support.kernels import kernel


@per_batch
def _descriptors(batch: Batch) -> tuple[Words, Indices]:
    """For each row: its result's descriptor or 0, and how many operands name it from there on."""
    # These are indexed by row plus one, so that row -1 has no descriptor.
    descriptors, mentions = both = pooled_empty((2, len(batch.opcodes) + 1), np.uint32)
    both.fill(0)
    rows = batch.words, unsigned(batch.offsets), unsigned(batch.operand_starts), batch.machine.flags
    layout = map(unsigned, batch.operand_layout)
    _hash_results(rows, (*layout, batch.roles, batch.machine.is_id, batch.definitions), descriptors)
    _count_mentions(batch.operand_rows, batch.definitions, mentions)
    return descriptors, mentions.view(np.int32)


@kernel
def _hash_results(rows: tuple[Any, ...], operands: tuple[Any, ...], out: Words) -> None:
    words, row_offsets, operand_starts, flags = rows
    offsets, sizes, roles, is_id, definitions = operands
    for row in range(len(row_offsets)):
        head = words[row_offsets[row]]
        if not flags[head & 0xFFFF] & HAS_RESULT:
            continue
        first, end = np.int64(operand_starts[row]), np.int64(operand_starts[row + 1])
        total, items = np.int64(head), 1
        for operand in range(first, end):
            known, literal = out[np.uint32(definitions[operand] + 1)], not is_id[roles[operand]]
            total += np.int64(known) + np.int64(words[offsets[operand]]) * literal
            items += (known != 0) | literal
        if end - first != (head >> 16) - 1:
            for operand in range(first, end):
                for at in range(1, np.int64(sizes[operand])):
                    total += words[offsets[operand] + at]
                    items += 1
        # The sum of (item + index + 123) * 2654435761 over the items, in closed form.
        summed = total + (items * (items - 1) >> 1) + 123 * items
        descriptor = summed * 2654435761 & 0xFFFFFFFF
        out[row + 1] = descriptor + (descriptor == 0)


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
        descriptors, mentions = _descriptors(batch)[0][1:], _descriptors(batch)[1][1:]
        keys = pooled_empty(len(descriptors), np.int64)
        np.multiply(descriptors, mentions != 0, out=keys)  # a second definition is never named
        keys -= 1  # and no descriptor gives SKIP

        def describe(rows: Indices) -> dict[str, Any]:
            return {"descriptor": keys.take(rows) + 1, "label": self._labels(batch, rows)}

        return Occurrences(keys, batch.instruction_starts, describe, mentions)

    def _labels(self, batch: Batch, rows: Indices) -> pa.Array:
        """The opcode, any extended instruction, the type, and a constant's value."""
        types = spell_types(batch, self._known_types)
        opcodes = batch.opcodes.take(rows)
        is_type = np.zeros(1 << 16, np.bool_)
        is_type[list(type_opcodes(batch.grammar))] = True
        type_rows = batch.definition_at(rows, 0)  # the result type, or else the result itself
        typed = is_type.take(opcodes) | (batch.machine.flags.take(opcodes) & HAS_TYPE != 0)
        type_rows = np.where(typed, type_rows, -1)
        is_constant = (opcodes == Op.Constant) | (opcodes == Op.SpecConstant)
        is_extended = (opcodes == Op.ExtInst) | (opcodes == Op.ExtInstWithForwardRefsKHR)
        # Most rows share their label with many others, so each is put together only once.
        keys = (
            np.where(type_rows < 0, 0, types.codes.take(type_rows) + 1).astype(np.int64) << 16
            | opcodes
        )
        codes, firsts = distinct(np.where(is_constant | is_extended, -2 - rows, keys))
        rows, is_constant = rows[firsts], is_constant[firsts]
        values = typed_numbers(batch, batch.operand_starts[rows[is_constant]] + 2).texts
        names = opcode_column(batch, opcodes[firsts])
        labels = pc.binary_join_element_wise(
            pa.array(list(names.categories), TEXT).take(names.codes),
            ext_instructions(batch).instructions.at(rows),
            types.at(type_rows[firsts]),
            values.take(pa.array(np.cumsum(is_constant) - 1, mask=~is_constant)),
            pa.scalar(" ", TEXT),
            null_handling="skip",
        ).dictionary_encode()
        return labels.take(codes)


class SlotDescriptors(BySlot):
    last_column = "descriptor"

    def occurrences(self, batch: Batch) -> Occurrences:
        keys = pooled_empty(len(batch.roles) + 1, np.int64)
        starts = batch.operand_starts[batch.instruction_starts]
        rows = batch.opcodes, batch.operand_starts, _descriptors(batch)[0]
        _key_slots(rows, (unsigned(batch.operand_rows), batch.definitions), unsigned(starts), keys)
        return Occurrences(keys[: starts[-1]], starts, lambda at: {"key": keys.take(at)})


@kernel
def _key_slots(rows: tuple[Any, ...], operands: tuple[Any, ...], starts: Words, out: Any) -> None:
    """Keys of the operands that have a descriptor; `starts` is turned from operands to keys."""
    opcodes, operand_starts, descriptors = rows
    operand_rows, definitions = operands
    start, found = np.int64(0), np.uint32(0)
    for module in range(1, len(starts)):
        for operand in range(start, np.int64(starts[module])):
            row, entry = operand_rows[operand], np.uint32(definitions[operand] + 1)
            slot = operand - operand_starts[row]
            out[found] = np.int64(opcodes[row]) << 48 | slot << 32 | descriptors[entry]
            found = np.uint32(found + ((entry != 0) & (entry <= row + 1)))
        start, starts[module] = np.int64(starts[module]), found
