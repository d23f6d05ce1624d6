"""Statistics of ids by descriptor, the hash that `operand_walk` gives each definition."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT, typed_numbers
from spvnb.binary.series import opcode_column
from spvnb.grammar import Op
from spvnb.grammar.machine import HAS_TYPE
from spvnb.grammar.opcodes import EXTENDED, type_opcodes
from spvnb.ir.names import ext_instructions
from spvnb.ir.type_names import spell_types
from spvnb.stats.counting import Occurrences, Statistic
from spvnb.stats.operand_walk import walk_operands
from spvnb.stats.operands import BySlot
from spvnb.support.arrays import Indices


class IdDescriptors(Statistic):
    keys = ("descriptor",)
    notes = ("label",)
    weighed = "count"

    def __init__(self) -> None:
        self._known_types: dict[int, str] = {}

    def occurrences(self, batch: Batch) -> Occurrences:
        results = walk_operands(batch).results
        keys = results.descriptors
        return Occurrences(
            keys, results.starts, lambda at: {"descriptor": keys.take(at)}, results.mentions
        )

    def annotate(self, batch: Batch, items: Indices) -> dict[str, Any]:
        return {"label": self._labels(batch, walk_operands(batch).results.rows.take(items))}

    def _labels(self, batch: Batch, rows: Indices) -> pa.Array:
        """The opcode, any extended instruction, the type, and a constant's value."""
        types = spell_types(batch, self._known_types)
        opcodes = batch.opcodes.take(rows)
        is_type = batch.has_opcode(rows, *type_opcodes(batch.grammar))
        type_rows = batch.definition_at(rows, 0)  # the result type, or else the result itself
        typed = is_type | (batch.machine.flags.take(opcodes) & HAS_TYPE != 0)
        type_rows = np.where(typed, type_rows, -1)
        is_constant = batch.has_opcode(rows, Op.Constant, Op.SpecConstant)
        is_extended = batch.has_opcode(rows, *EXTENDED)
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
        starts, keys = walk_operands(batch).mentions
        return Occurrences(keys, starts, lambda at: {"key": keys.take(at)})
