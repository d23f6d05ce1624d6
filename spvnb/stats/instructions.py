"""Statistics of instructions, alone and in sequence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import SKIP, Keys, distinct
from spvnb.binary.literals import TEXT
from spvnb.binary.series import text_column
from spvnb.grammar import Grammar
from spvnb.grammar.opcodes import EXTENDED
from spvnb.ir.debug import is_debug
from spvnb.ir.names import RowTexts, ext_instructions
from spvnb.ir.type_names import result_types, type_names
from spvnb.stats.counting import EVERY_ROW, CodeStatistic, Occurrences, SequenceStatistic
from spvnb.support.arguments import check_count
from spvnb.support.arrays import Indices, Rows, pooled_empty
from spvnb.support.kernels import kernel


def _text_keys(texts: RowTexts, rows: Rows | slice = EVERY_ROW) -> Keys:
    """For each row a number that is equal where the text is; 0 where there is none."""
    canonical: Keys = np.append(texts.texts.dictionary_encode().indices.to_numpy() + 1, 0)
    return canonical.astype(np.int64).take(texts.codes[rows])


class Opcodes(CodeStatistic):
    weighed = "words"

    def __init__(
        self, *, by_type: bool = False, debug: bool = True, extended: bool = False
    ) -> None:
        self.debug = debug
        self.keys = ("type",) * by_type + ("opcode",) + ("extended",) * extended
        self.shares_within = ("type",) * by_type

    def occurrences(self, batch: Batch) -> Occurrences:
        keys, texts = pooled_empty(len(batch.opcodes), np.int64), {}
        keys[:] = batch.opcodes
        if "type" in self.keys:
            texts["type"] = result_types(batch, type_names(batch))
            keys |= _text_keys(texts["type"]) << 16
        if "extended" in self.keys:
            texts["extended"] = ext_instructions(batch).instructions
            keys = distinct(keys).codes | _text_keys(texts["extended"]) << 32
        if not self.debug:
            keys[is_debug(batch)] = SKIP

        def describe(rows: Indices) -> dict[str, Any]:
            return {"opcode": batch.opcodes[rows]} | {key: texts[key].at(rows) for key in texts}

        return Occurrences(keys, batch.instruction_starts, describe, batch.word_counts)

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        columns = super().present(table, grammar)
        if columns.pop("extended", None) is not None:
            parts = pa.array(list(columns["opcode"]), TEXT), table["extended"], pa.scalar(" ", TEXT)
            columns["opcode"] = text_column(
                pc.binary_join_element_wise(*parts, null_handling="skip")
            )
        return columns


@dataclass
class ExtInstructions(CodeStatistic):
    debug: bool = True
    keys = ("set", "instruction")

    def rows(self, batch: Batch) -> Rows:
        rows = batch.rows_of(*EXTENDED)
        return rows if self.debug else rows[~is_debug(batch)[rows]]

    def occurrences(self, batch: Batch) -> Occurrences:
        sets, names = ext_instructions(batch)
        rows = self.rows(batch)
        keys = _text_keys(sets, rows) << 32 | _text_keys(names, rows)

        def describe(at: Indices) -> dict[str, Any]:
            return {"set": sets.at(rows[at]), "instruction": names.at(rows[at])}

        return Occurrences(keys, np.searchsorted(rows, batch.instruction_starts), describe)


def windows(starts: Rows, parts: dict[str, tuple[NDArray[Any], int]]) -> Occurrences:
    """Tuples that cross no start. Each part is a 16-bit column and its distance from the first."""
    total, reach = int(starts[-1]), max(ahead for _, ahead in parts.values())
    keys = pooled_empty(total, np.int64)
    for number, (values, ahead) in enumerate(parts.values()):
        if number >= 3 and number % 2:  # the key is full, so renumber it
            keys[:] = distinct(keys).codes
        if number:
            _shift_in(keys, values[ahead:])
        else:
            keys[:] = values
    lengths = np.minimum(np.diff(starts), min(reach, total))
    behind = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths), lengths)
    keys[np.repeat(starts[1:], lengths) + behind] = SKIP

    def describe(rows: Indices) -> dict[str, Any]:
        return {name: values[rows + min(ahead, total)] for name, (values, ahead) in parts.items()}

    return Occurrences(keys, starts, describe)


@kernel
def _shift_in(keys: Keys, values: NDArray[np.uint16]) -> None:
    for at in range(min(len(keys), len(values))):
        keys[at] = keys[at] << 16 | values[at]


def _arities(batch: Batch) -> NDArray[np.uint16]:
    starts, out = batch.operand_starts, pooled_empty(len(batch.opcodes), np.uint16)
    np.subtract(starts[1:], starts[:-1], out=out, casting="unsafe")
    return out


class _OpcodeSequence(SequenceStatistic):
    debug: bool
    """Without debug instructions, those on either side of one are neighbours."""

    def rows(self, batch: Batch) -> Rows | slice:
        return EVERY_ROW if self.debug else np.flatnonzero(~is_debug(batch))


@dataclass
class Arities(_OpcodeSequence):
    debug: bool = True
    keys = ("opcode", "num_operands")
    span = 1

    def along(self, batch: Batch, rows: Rows | slice, starts: Rows) -> Occurrences:
        opcodes, arities = batch.opcodes[rows], _arities(batch)[rows]
        return windows(starts, {"opcode": (opcodes, 0), "num_operands": (arities, 0)})


@dataclass
class ArityTransitions(_OpcodeSequence):
    debug: bool = True
    keys = ("opcode", "next_opcode", "next_num_operands")
    shares_within = ("opcode",)
    span = 2

    def along(self, batch: Batch, rows: Rows | slice, starts: Rows) -> Occurrences:
        opcodes = batch.opcodes[rows]
        parts = (opcodes, 0), (opcodes, 1), (_arities(batch)[rows], 1)
        return windows(starts, dict(zip(self.keys, parts, strict=True)))


@dataclass
class Transitions(_OpcodeSequence):
    """`order` opcodes and the one that follows, with `gap` instructions between each two."""

    order: int = 1
    gap: int = 0
    debug: bool = True

    def __post_init__(self) -> None:
        check_count("order", self.order, 0)
        check_count("gap", self.gap, 0)
        earlier = [f"previous_opcode_{back}" for back in range(self.order - 1, 0, -1)]
        self.shares_within = (*earlier, "opcode") if self.order else ()
        self.keys = (*self.shares_within, "next_opcode")

    @property
    def span(self) -> int:
        return int(self.order) * (int(self.gap) + 1) + 1

    def along(self, batch: Batch, rows: Rows | slice, starts: Rows) -> Occurrences:
        opcodes, stride = batch.opcodes[rows], int(self.gap) + 1
        return windows(starts, {key: (opcodes, at * stride) for at, key in enumerate(self.keys)})
