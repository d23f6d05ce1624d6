"""The operands that are not ids, as text: strings, enumerants and numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch, Rows
from spvnb.binary.decoder import Indices, Words
from spvnb.binary.distinct import distinct
from spvnb.grammar.machine import TYPED_NUMBER
from spvnb.parallel import kernel

TEXT = pa.large_string()


def decode_text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def string_bytes(words: Words | Sequence[int]) -> bytes:
    """The string that starts at the first of these words, without its terminator."""
    return np.asarray(words, "<u4").tobytes().partition(b"\0")[0]


def string_words(text: str | bytes) -> list[int]:
    data = text.encode() if isinstance(text, str) else text
    words: list[int] = np.frombuffer(data + bytes(4 - len(data) % 4), "<u4").tolist()
    return words


@kernel
def _measure_strings(words: Words, starts: Indices, out: NDArray[np.int64]) -> None:
    for index in range(len(starts)):
        at = starts[index]
        while (words[at] - 0x01010101) & ~np.int64(words[at]) & 0x80808080 == 0:
            at += 1
        first, second, third = (
            words[at] & 0xFF != 0,
            words[at] & 0xFF00 != 0,
            words[at] & 0xFF0000 != 0,
        )
        out[2 * index] = 4 * starts[index]
        out[2 * index + 1] = 4 * at + first + (first & second) + (first & second & third)


def raw_strings(batch: Batch, operands: Rows) -> pa.Array:
    """The bytes of these string operands, which must be in order."""
    bounds = np.full(2 * len(operands) + 1, 4 * len(batch.words), np.int64)
    _measure_strings(batch.words, batch.operand_offsets.take(operands), bounds)
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(batch.words)]
    strings_and_gaps = pa.Array.from_buffers(pa.large_binary(), 2 * len(operands), buffers)
    return strings_and_gaps.take(np.arange(0, 2 * len(operands), 2))


def decode_texts(strings: pa.Array) -> pa.Array:
    """`decode_text` of each. ASCII, which nearly all are, needs no work."""
    texts = strings.view(TEXT)
    foreign = pc.invert(pc.string_is_ascii(texts))
    if not foreign.true_count:
        return texts
    decoded = [decode_text(data) for data in strings.filter(foreign).to_pylist()]
    return pc.replace_with_mask(texts, foreign, pa.array(decoded, TEXT))


def strings_at(batch: Batch, rows: Rows, slot: int) -> pa.Array:
    """The string in operand `slot` of each of these instructions, which must be in order."""
    return decode_texts(raw_strings(batch, batch.operand_starts.take(rows) + slot))


class Numbers(NamedTuple):
    formats: Indices
    bits: NDArray[np.uint64]
    """The low 64 at most, and none above the type's width."""
    texts: pa.Array


def typed_numbers(batch: Batch, operands: Rows) -> Numbers:
    """The values of these operands of `OpConstant`, `OpSpecConstant` or `OpSwitch`."""
    formats = batch.contexts.take(batch.operand_rows.take(operands))
    offsets, sizes = batch.operand_offsets.take(operands), batch.operand_sizes(operands)
    high = np.where(sizes > 1, batch.words.take(offsets + 1, mode="clip"), 0).astype(np.uint64)
    bits = high << np.uint64(32) | batch.words.take(offsets)
    texts, places = [pa.array([], TEXT)], [np.empty(0, np.intp)]
    for number_format in np.unique(formats).tolist():
        chosen = np.flatnonzero(formats == number_format)
        if 0 < (width := number_format & 0xFFFF) < 64:
            bits[chosen] &= np.uint64((1 << width) - 1)
        values = numbers.typed_values(number_format, bits[chosen])
        if values is None:
            spans = zip(offsets[chosen].tolist(), sizes[chosen].tolist(), strict=True)
            wide = (int.from_bytes(batch.words[at : at + n].tobytes(), "little") for at, n in spans)
            texts.append(pa.array([numbers.number_text(number_format, n) for n in wide], TEXT))
        elif values.dtype.kind in "iu":
            texts.append(pa.array(values).cast(TEXT))
        else:
            patterns, codes = np.unique(bits[chosen], return_inverse=True)
            texts.append(pa.array(numbers.float_texts(number_format, patterns), TEXT).take(codes))
        places.append(chosen)
    return Numbers(formats, bits, pa.concat_arrays(texts).take(np.argsort(np.concatenate(places))))


def literal_texts(batch: Batch, operands: Rows) -> tuple[Indices, pa.Array]:
    """For these operands, which are in order and not ids: codes into texts, which may repeat."""
    machine = batch.machine
    roles = batch.roles.take(operands)
    is_string = machine.is_string.take(roles)
    is_number = machine.roles_of_kind(TYPED_NUMBER).take(roles)
    is_word = ~(is_string | is_number)

    words = operands[is_word]
    kinds = machine.role_kind_numbers.take(roles[is_word])
    extended = np.flatnonzero(kinds == machine.kind_names.index("LiteralExtInstInteger"))
    sets = batch.contexts.take(batch.operand_rows.take(words[extended]))
    kinds[extended] = len(machine.kind_names) + 1 + sets
    keys = kinds << 32 | batch.operand_words(words)
    word_codes, firsts = distinct(keys)
    word_texts = [_word_text(batch, *divmod(key, 1 << 32)) for key in keys[firsts].tolist()]

    strings = raw_strings(batch, operands[is_string]).dictionary_encode()
    typed = typed_numbers(batch, operands[is_number]).texts.dictionary_encode()
    codes = np.empty(len(operands), np.int32)
    codes[is_word] = word_codes
    codes[is_number] = typed.indices.to_numpy() + len(word_texts)
    codes[is_string] = strings.indices.to_numpy() + len(word_texts) + len(typed.dictionary)
    parts = [pa.array(word_texts, TEXT), typed.dictionary, decode_texts(strings.dictionary)]
    return codes, pa.concat_arrays(parts)


def _word_text(batch: Batch, kind_number: int, word: int) -> str:
    """Kind numbers beyond the grammar's own stand for no extended set, then for each set."""
    grammar, kind_names = batch.grammar, batch.machine.kind_names
    if kind_number >= len(kind_names):
        index = kind_number - len(kind_names) - 1
        return grammar.sets[index].name_of(word) if index >= 0 else f"Unknown({word})"
    kind = grammar.kinds[kind_names[kind_number]]
    if kind.category != "Literal":
        return "|".join(kind.names_in(word))
    if kind.name == "LiteralSpecConstantOpInteger":
        return grammar.opcode_name(word)
    return numbers.number_text(numbers.F32, word) if kind.name == "LiteralFloat" else str(word)
