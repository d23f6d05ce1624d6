"""String and number operands as text, one at a time or by the column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.binary.decoder import has_zero_byte
from spvnb.binary.distinct import distinct
from spvnb.binary.lanes import LANES, copy_lanes
from spvnb.support.arrays import Indices, Rows, Words, pooled_empty, unsigned
from spvnb.support.kernels import kernel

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
def _join_strings(
    words: Words, starts: Words, ends: NDArray[np.int64], out: NDArray[np.uint8]
) -> None:
    data, end = words.view(np.uint8), 0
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
    ends, joined = (
        np.zeros(len(offsets) + 1, np.int64),
        pooled_empty(4 * int(sizes.sum()), np.uint8),
    )
    _join_strings(words, unsigned(offsets), ends, joined)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(joined)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets), buffers)


def raw_strings(batch: Batch, operands: Rows) -> pa.Array:
    """The bytes of these string operands."""
    offsets = batch.operand_offsets.take(operands)
    return strings_in(batch.words, offsets, batch.operand_sizes(operands))


def decode_texts(strings: pa.Array) -> pa.Array:
    """`decode_text` of each. ASCII, which nearly all are, needs no work."""
    texts = strings.view(TEXT)
    foreign = pc.invert(pc.string_is_ascii(texts))
    if not foreign.true_count:
        return texts
    decoded = [decode_text(data) for data in strings.filter(foreign).to_pylist()]
    return pc.replace_with_mask(texts, foreign, pa.array(decoded, TEXT))


def strings_at(batch: Batch, rows: Rows, slot: int) -> pa.Array:
    """The string in operand `slot` of each of these instructions."""
    return decode_texts(raw_strings(batch, batch.operand_starts.take(rows) + slot))


class Numbers(NamedTuple):
    formats: Indices
    bits: NDArray[np.uint64]
    """The low 64 at most, and none above the type's width."""
    texts: pa.Array


def typed_numbers(batch: Batch, operands: Rows) -> Numbers:
    """The values of these operands of `OpConstant`, `OpSpecConstant` or `OpSwitch`."""
    formats = batch.contexts.take(
        np.searchsorted(batch.operand_starts, operands.astype(np.int32), side="right") - 1
    )
    offsets, sizes = batch.operand_offsets.take(operands), batch.operand_sizes(operands)
    return numbers_in(batch.words, offsets, sizes, formats)


def numbers_in(words: Words, offsets: Indices, sizes: Indices, formats: Indices) -> Numbers:
    high = np.where(sizes > 1, words.take(offsets + 1, mode="clip"), 0).astype(np.uint64)
    bits = high << np.uint64(32) | words.take(offsets)
    texts, places = [pa.array([], TEXT)], [np.empty(0, np.intp)]
    for number_format in formats[distinct(formats.astype(np.int64)).firsts].tolist():
        chosen = np.flatnonzero(formats == number_format)
        if 0 < (width := number_format & 0xFFFF) < 64:
            bits[chosen] &= np.uint64((1 << width) - 1)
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
