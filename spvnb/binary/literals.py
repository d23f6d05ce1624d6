"""String and number operands as text, one at a time or by the column."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.binary.byte_texts import Bytes
from spvnb.binary.decoder import has_zero_byte
from spvnb.binary.distinct import distinct
from spvnb.binary.lanes import LANES, copy_lanes
from spvnb.support.arrays import Indices, Rows, Words, pooled_empty, unsigned
from spvnb.support.kernels import kernel

TEXT = pa.large_string()
Bits = NDArray[np.uint64]


def decode_text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def joined(*parts: pa.Array | str) -> pa.Array:
    """For each place, the parts' texts run together; null where one of them is null."""
    texts = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*texts)


def string_bytes(words: Words | Sequence[int]) -> bytes:
    """The string that starts at the first of these words, without its terminator."""
    return np.asarray(words, "<u4").tobytes().partition(b"\0")[0]


def string_words(text: str | bytes) -> list[int]:
    data = text.encode() if isinstance(text, str) else text
    words: list[int] = np.frombuffer(data + bytes(4 - len(data) % 4), "<u4").tolist()
    return words


@kernel
def _join_strings(
    words: Words, data: Bytes, starts: Words, ends: NDArray[np.int64], out: Bytes
) -> None:
    """`data` is the bytes of `words`."""
    end = 0
    for index in range(len(starts)):
        last = np.int64(starts[index])
        while not has_zero_byte(words[last]):
            last += 1
        one, two, three = data[4 * last] != 0, data[4 * last + 1] != 0, data[4 * last + 2] != 0
        start = 4 * np.int64(starts[index])
        size = 4 * last + one + (one & two) + (one & two & three) - start
        for done in range(0, size, LANES):
            copy_lanes(out, end + done, data, start + done)
        end += size
        ends[index + 1] = end


def strings_in(words: Words, offsets: Indices, sizes: Indices) -> pa.Array:
    """The bytes of the strings that have these offsets and sizes in words."""
    ends, data = np.zeros(len(offsets) + 1, np.int64), pooled_empty(4 * int(sizes.sum()), np.uint8)
    _join_strings(words, words.view(np.uint8), unsigned(offsets), ends, data)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(data[: ends[-1]])]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets), buffers)


def raw_strings(batch: Batch, operands: Rows) -> pa.Array:
    """The bytes of these string operands."""
    offsets = batch.operand_offsets.take(operands)
    return strings_in(batch.words, offsets, batch.operand_sizes(operands))


def decode_texts(strings: pa.Array, decode: Callable[[bytes], str] = decode_text) -> pa.Array:
    """`decode` of each. ASCII, which nearly all are, needs no work."""
    texts = strings.view(TEXT)
    if np.frombuffer(strings.buffers()[2], np.uint8).max(initial=0) < 0x80:
        return texts
    foreign = pc.invert(pc.string_is_ascii(texts))
    decoded = [decode(data) for data in strings.filter(foreign).to_pylist()]
    return pc.replace_with_mask(texts, foreign, pa.array(decoded, TEXT))


def strings_at(batch: Batch, rows: Rows, slot: int) -> pa.Array:
    """The string in operand `slot` of each of these instructions."""
    return decode_texts(raw_strings(batch, batch.operand_starts.take(rows) + slot))


def strings_or_nulls(batch: Batch, operands: Rows) -> pa.Array:
    """The strings in these operands, and null for operand -1."""
    is_absent = operands < 0
    if not is_absent.any():
        return decode_texts(raw_strings(batch, operands))
    texts = decode_texts(raw_strings(batch, operands[~is_absent]))
    return texts.take(pa.array(np.cumsum(~is_absent) - 1, mask=is_absent))


def number_bits_in(words: Words, offsets: Indices, sizes: Indices, formats: Indices) -> Bits:
    """The low 64 bits at most of these typed literals, and none above the type's width."""
    high = np.where(sizes > 1, words.take(offsets + 1, mode="clip"), 0).astype(np.uint64)
    widths = formats & 0xFFFF
    spare = np.where((widths > 0) & (widths < 64), 64 - widths, 0).astype(np.uint64)
    return (high << np.uint64(32) | words.take(offsets)) << spare >> spare


def typed_bits(batch: Batch, operands: Rows) -> tuple[Indices, Bits]:
    """The formats and bits of these operands of `OpConstant`, `OpSpecConstant` or `OpSwitch`."""
    formats = batch.contexts.take(batch.operand_rows.take(operands))
    offsets, sizes = batch.operand_offsets.take(operands), batch.operand_sizes(operands)
    return formats, number_bits_in(batch.words, offsets, sizes, formats)


class Numbers(NamedTuple):
    formats: Indices
    bits: Bits
    texts: pa.Array


def typed_numbers(batch: Batch, operands: Rows) -> Numbers:
    """The values of these operands of `OpConstant`, `OpSpecConstant` or `OpSwitch`."""
    formats = batch.contexts.take(
        np.searchsorted(batch.operand_starts, operands.astype(np.int32), side="right") - 1
    )
    offsets, sizes = batch.operand_offsets.take(operands), batch.operand_sizes(operands)
    return numbers_in(batch.words, offsets, sizes, formats)


def numbers_in(words: Words, offsets: Indices, sizes: Indices, formats: Indices) -> Numbers:
    bits = number_bits_in(words, offsets, sizes, formats)
    texts, places = [pa.array([], TEXT)], [np.empty(0, np.intp)]
    for number_format in formats[distinct(formats.astype(np.int64)).firsts].tolist():
        chosen = np.flatnonzero(formats == number_format)
        values = numbers.typed_values(number_format, bits[chosen])
        if values is None:
            spans = zip(offsets[chosen].tolist(), sizes[chosen].tolist(), strict=True)
            wide = (int.from_bytes(words[at : at + n].tobytes(), "little") for at, n in spans)
            texts.append(pa.array([numbers.number_text(number_format, n) for n in wide], TEXT))
        elif values.dtype.kind in "iu":
            texts.append(pa.array(values).cast(TEXT))
        else:
            patterns, codes = np.unique(bits[chosen], return_inverse=True)
            texts.append(pa.array(numbers.float_texts(number_format, patterns), TEXT).take(codes))
        places.append(chosen)
    return Numbers(formats, bits, pa.concat_arrays(texts).take(np.argsort(np.concatenate(places))))
