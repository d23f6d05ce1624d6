"""Statistics of the operands that are not ids."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.binary.distinct import SKIP, Keys, distinct
from spvnb.binary.literals import decode_texts, numbers_in, strings_in
from spvnb.binary.series import name_column
from spvnb.grammar import Grammar, Op
from spvnb.stats.counting import CodeStatistic, Occurrences, Statistic
from spvnb.stats.operand_walk import SizedLiterals, WordLiterals, walk_operands
from spvnb.stats.ordering import row_identity
from spvnb.support.arrays import Indices, Mask, Rows, indices, lookup, pooled_empty
from spvnb.support.kernels import kernel
from spvnb.support.pandas_compat import STR


def _sized_literals(batch: Batch, is_wanted: Callable[[SizedLiterals], Mask]) -> SizedLiterals:
    literals = walk_operands(batch).sized_literals
    wanted = np.flatnonzero(is_wanted(literals))
    starts = indices(np.searchsorted(wanted, literals.starts))
    return SizedLiterals._make([starts, *(column.take(wanted) for column in literals[1:])])


def _word_literal_rows(batch: Batch) -> Rows:
    """The instruction of each of the walk's `word_literals`."""
    operands = batch.operands_of(~batch.machine.is_id)
    return lookup(batch.operand_rows, operands[batch.operand_sizes(operands) == 1])


class Constants(Statistic):
    keys = ("format", "bits", "text")  # bits alone do not tell apart integers of over 64

    def occurrences(self, batch: Batch) -> Occurrences:
        starts, rows, offsets, sizes, _ = _sized_literals(
            batch, lambda literals: batch.opcodes.take(literals.rows) == Op.Constant
        )
        contexts = batch.contexts.take(rows)
        # Constants of one word are spelt once for each word. Longer ones are rare.
        written = contexts.astype(np.int64) << 32 | batch.words.take(offsets)
        codes, firsts = distinct(np.where(sizes == 1, written, -2 - rows))
        formats, bits, texts = numbers_in(
            batch.words, offsets.take(firsts), sizes.take(firsts), contexts.take(firsts)
        )
        # Words that differ only above the type's width are one constant.
        keys = row_identity([formats, bits, pa.chunked_array([texts])]).codes.astype(np.int64)

        def describe(at: Indices) -> dict[str, Any]:
            spelt = codes.take(at)
            return {"format": formats[spelt], "bits": bits[spelt], "text": texts.take(spelt)}

        return Occurrences(keys.take(codes), starts, describe)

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


class Enums(CodeStatistic):
    keys = ("word",)  # the kind's number, then the value

    def rows(self, batch: Batch) -> Rows:
        machine, (_, keys, roles) = batch.machine, walk_operands(batch).word_literals
        bits = np.bitwise_count(keys & 0xFFFFFFFF) * machine.is_mask[roles]
        return np.repeat(_word_literal_rows(batch), machine.is_enum[roles] * np.maximum(bits, 1))

    def occurrences(self, batch: Batch) -> Occurrences:
        machine, literals = batch.machine, walk_operands(batch).word_literals
        kinds = np.where(machine.is_enum, machine.role_kind_numbers << 32, SKIP)
        starts = np.zeros(len(batch) + 1, np.int32)
        keys = pooled_empty(len(literals.keys), np.int64)
        _key_enumerants(literals, kinds, machine.is_mask, keys, starts)
        if starts[-1] > len(keys):  # a mask has a key for each bit
            keys = pooled_empty(starts[-1], np.int64)
            _key_enumerants(literals, kinds, machine.is_mask, keys, starts)
        return Occurrences(keys[: starts[-1]], starts, lambda at: {"word": keys.take(at)})

    def present(self, table: pa.Table, grammar: Grammar) -> dict[str, Any]:
        kinds, keys = list(grammar.kinds.values()), table["word"].to_numpy()
        return {
            "kind": name_column(keys >> 32, lambda number: kinds[number].name),
            "value": name_column(keys, lambda key: kinds[key >> 32].names_in(key & 0xFFFFFFFF)[0]),
        }


@kernel
def _key_enumerants(
    literals: WordLiterals, kinds: Keys, is_mask: Mask, keys: Keys, starts: Indices
) -> None:
    """Write as many keys as fit, and count them all. `kinds` has each role's part of a key."""
    found = 0
    for module in range(1, len(starts)):
        for item in range(literals.starts[module - 1], literals.starts[module]):
            role, word = literals.roles[item], literals.keys[item] & 0xFFFFFFFF
            while True:
                rest = (word & (word - 1)) * is_mask[role]
                if found < len(keys):
                    keys[found] = kinds[role] | word - rest
                found += kinds[role] != SKIP
                word = rest
                if not rest:
                    break
        starts[module] = found


class Strings(Statistic):
    keys = ("opcode", "string")

    def occurrences(self, batch: Batch) -> Occurrences:
        starts, rows, offsets, sizes, _ = _sized_literals(
            batch, lambda literals: batch.machine.is_string.take(literals.roles)
        )
        opcodes = batch.opcodes.take(rows)
        texts = decode_texts(strings_in(batch.words, offsets, sizes)).dictionary_encode()
        keys = opcodes.astype(np.int64) << 32 | texts.indices.to_numpy()

        def describe(at: Indices) -> dict[str, Any]:
            return {"opcode": opcodes[at], "string": texts.dictionary.take(keys[at] & 0xFFFFFFFF)}

        return Occurrences(keys, starts, describe)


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


class SlotWords(BySlot, CodeStatistic):
    last_column = "word"

    def rows(self, batch: Batch) -> Rows:
        return _word_literal_rows(batch)

    def occurrences(self, batch: Batch) -> Occurrences:
        starts, keys, _ = walk_operands(batch).word_literals
        return Occurrences(keys, starts, lambda at: {"key": keys.take(at)})
