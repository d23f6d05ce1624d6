"""Statistics of the operands that are not ids."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.binary import numbers
from spvnb.binary.batch import Batch, Rows
from spvnb.binary.decoder import Indices
from spvnb.binary.distinct import SKIP, distinct
from spvnb.binary.literals import decode_texts, raw_strings, typed_numbers
from spvnb.binary.series import name_column
from spvnb.grammar import Grammar, Op
from spvnb.stats.counting import Occurrences, Statistic


def _module_starts(batch: Batch, operands: Rows) -> Rows:
    return np.searchsorted(operands, batch.operand_starts[batch.instruction_starts])


class Constants(Statistic):
    keys = ("format", "bits", "text")  # bits alone do not tell apart integers of over 64

    def occurrences(self, batch: Batch) -> Occurrences:
        operands = batch.operand_starts.take(batch.rows_of(Op.Constant)) + 2
        formats, bits, texts = typed_numbers(batch, operands)
        keys = formats.astype(np.int64) << 32 | texts.dictionary_encode().indices.to_numpy()
        for half in (bits >> np.uint64(32), bits & np.uint64(0xFFFFFFFF)):  # NaNs share their text
            keys = distinct(keys).codes.astype(np.int64) << 32 | half.astype(np.int64)

        def describe(at: Indices) -> dict[str, Any]:
            return {"format": formats[at], "bits": bits[at], "text": texts.take(at)}

        return Occurrences(keys, _module_starts(batch, operands), describe)

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        formats, bits = table["format"].to_numpy(), table["bits"].to_numpy()
        texts = pd.array(table["text"], dtype="str")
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
        words = batch.operand_words(operands)
        is_mask = machine.is_mask.take(batch.roles.take(operands)) & (words != 0)
        bits = np.unpackbits(words[is_mask].view(np.uint8), bitorder="little")
        copies = np.where(is_mask, np.bitwise_count(words), 1)
        operands, words = np.repeat(operands, copies), np.repeat(words, copies)
        words[np.repeat(is_mask, copies)] = 1 << (np.flatnonzero(bits) & 31)
        keys = machine.role_kind_numbers.take(batch.roles.take(operands)) << 32 | words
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
        strings = decode_texts(raw_strings(batch, operands))
        keys = opcodes.astype(np.int64) << 32 | strings.dictionary_encode().indices.to_numpy()

        def describe(at: Indices) -> dict[str, Any]:
            return {"opcode": opcodes[at], "string": strings.take(at)}

        return Occurrences(keys, _module_starts(batch, operands), describe)


class SlotWords(Statistic):
    keys = ("opcode", "slot", "word")

    def occurrences(self, batch: Batch) -> Occurrences:
        operands = batch.operands_of(~batch.machine.is_id)
        rows = batch.operand_rows.take(operands)
        slots = operands - batch.operand_starts.take(rows)
        keys = batch.opcodes.take(rows).astype(np.int64) << 48 | slots << 32
        keys |= batch.operand_words(operands)
        keys[batch.operand_sizes(operands) > 1] = SKIP
        return Occurrences(
            keys, _module_starts(batch, operands), lambda at: slot_columns(keys[at], "word")
        )


def slot_columns(keys: np.typing.NDArray[np.int64], last: str) -> dict[str, Any]:
    """Keys of `opcode << 48 | slot << 32 | word`, taken apart."""
    opcodes, slots = (keys >> 48).astype(np.uint16), (keys >> 32).astype(np.uint16)
    return {"opcode": opcodes, "slot": slots, last: keys.astype(np.uint32)}
