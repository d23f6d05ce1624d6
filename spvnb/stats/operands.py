"""Statistics of the operands that are not ids."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.binary.columns import chosen
from spvnb.binary.distinct import SKIP, Keys
from spvnb.binary.interning import intern
from spvnb.binary.literals import decode_texts, numbers_in, strings_in
from spvnb.binary.series import name_column
from spvnb.grammar import Grammar, Op
from spvnb.stats.counting import Occurrences, Statistic
from spvnb.stats.ordering import row_identity
from spvnb.support.arrays import Indices, Rows, pooled_empty, unsigned
from spvnb.support.kernels import kernel
from spvnb.support.pandas_compat import STR


def _module_starts(batch: Batch, operands: Rows) -> Rows:
    return np.searchsorted(
        operands, batch.operand_starts[batch.instruction_starts].astype(operands.dtype)
    )


class Constants(Statistic):
    keys = ("format", "bits", "text")  # bits alone do not tell apart integers of over 64

    def occurrences(self, batch: Batch) -> Occurrences:
        rows = batch.rows_of(Op.Constant)
        operands = batch.operand_starts.take(rows) + 2
        literals = intern(batch, operands, *batch.operand_layout)
        formats, bits, texts = numbers_in(
            batch.words, literals.offsets, literals.sizes, literals.contexts
        )
        # Words that differ only above the type's width are one constant.
        keys = row_identity([formats, bits, pa.chunked_array([texts])]).codes.astype(np.int64)
        keys = keys.take(literals.codes)

        def describe(at: Indices) -> dict[str, Any]:
            codes = literals.codes.take(at)
            return {"format": formats[codes], "bits": bits[codes], "text": texts.take(codes)}

        return Occurrences(keys, _module_starts(batch, operands), describe)

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        formats, bits = table["format"].to_numpy(), table["bits"].to_numpy()
        texts = pd.array(table["text"], dtype=STR)
        return {
            "type": name_column(formats, numbers.format_name),
            "bits": bits,
            "value": _values(formats, bits, texts),
            "text": texts,
        }


def _values(formats: Indices, bits: np.typing.NDArray[np.uint64], texts: Any) -> Any:
    values = np.full(len(bits), np.nan)
    for number_format in np.unique(formats).tolist():
        chosen = formats == number_format
        typed = numbers.typed_values(number_format, bits[chosen])
        if typed is None:  # an integer of an odd width has a decimal text, anything else hex
            typed = np.array([np.nan if "x" in text else float(text) for text in texts[chosen]])
        with np.errstate(invalid="ignore"):
            values[chosen] = typed.astype(np.float64)
    return values


class Enums(Statistic):
    keys = ("word",)  # the kind's number, then the value

    def occurrences(self, batch: Batch) -> Occurrences:
        machine = batch.machine
        operands = batch.operands_of(machine.is_enum)
        words, roles = batch.operand_words(operands), batch.roles.take(operands)
        keys = machine.role_kind_numbers.take(roles) << 32 | words
        several = np.flatnonzero(machine.is_mask.take(roles) & (words & (words - 1) != 0))
        which, bits = np.nonzero(words[several, None] & (1 << np.arange(32)))
        keys[several] = SKIP
        kinds = machine.role_kind_numbers[roles[several[which]]]
        keys = np.insert(keys, several[which], kinds << 32 | 1 << bits)
        operands = np.insert(operands, several[which], operands[several[which]])
        return Occurrences(keys, _module_starts(batch, operands), lambda at: {"word": keys[at]})

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        kinds, keys = list(grammar.kinds.values()), table["word"].to_numpy()
        return {
            "kind": name_column(keys >> 32, lambda number: kinds[number].name),
            "value": name_column(keys, lambda key: kinds[key >> 32].names_in(key & 0xFFFFFFFF)[0]),
        }


class Strings(Statistic):
    keys = ("opcode", "string")

    def occurrences(self, batch: Batch) -> Occurrences:
        operands = batch.operands_of(batch.machine.is_string)
        opcodes = batch.opcodes.take(batch.operand_rows.take(operands))
        literals = intern(batch, operands.astype(np.int32), *batch.operand_layout)
        strings = strings_in(batch.words, literals.offsets, literals.sizes)
        texts = decode_texts(strings).dictionary_encode()  # the bytes after a terminator may differ
        keys = opcodes.astype(np.int64) << 32 | texts.indices.to_numpy().take(literals.codes)

        def describe(at: Indices) -> dict[str, Any]:
            return {"opcode": opcodes[at], "string": texts.dictionary.take(keys[at] & 0xFFFFFFFF)}

        return Occurrences(keys, _module_starts(batch, operands), describe)


class BySlot(Statistic):
    """Counts keys of `opcode << 48 | slot << 32 | word`, and shows the word as `last_column`."""

    keys = ("key",)
    last_column: str

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        keys = table["key"].to_numpy()
        return {
            "opcode": name_column(keys >> 48 & 0xFFFF, grammar.opcode_name),
            "slot": keys >> 32 & 0xFFFF,
            self.last_column: keys & 0xFFFFFFFF,
        }


class SlotWords(BySlot):
    last_column = "word"

    def occurrences(self, batch: Batch) -> Occurrences:
        operands = chosen(batch.roles, ~batch.machine.is_id, np.uint32)
        keys = pooled_empty(len(operands), np.int64)
        places = map(unsigned, (batch.operand_rows, *batch.operand_layout))
        _key_words((batch.words, batch.opcodes, batch.operand_starts), (operands, *places), keys)
        return Occurrences(keys, _module_starts(batch, operands), lambda at: {"key": keys.take(at)})


@kernel
def _key_words(rows: tuple[Any, ...], operands: tuple[Any, ...], out: Keys) -> None:
    words, opcodes, operand_starts = rows
    literals, operand_rows, offsets, sizes = operands
    for index in range(len(literals)):
        at = literals[index]
        row = operand_rows[at]
        key = np.int64(opcodes[row]) << 48 | np.int64(at) - operand_starts[row] << 32
        out[index] = key | words[offsets[at]] | SKIP * (sizes[at] > 1)
