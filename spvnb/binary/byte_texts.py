"""Many texts in one array of bytes, and the parts of kernels that write such texts.

Each `put_*` writes at `at` and gives the place after. What does not fit is counted but not written,
so a kernel that is given too little memory learns how much it needs.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.lanes import LANES, copy_lanes
from spvnb.support.arrays import Words, pooled_empty
from spvnb.support.kernels import Index, inlined_subkernel

Bytes = NDArray[np.uint8]
_ZERO = ord("0")


class ByteTexts(NamedTuple):
    """Text `n` is `data[starts[n] : starts[n + 1]]`. As a string, it has surrogate escapes."""

    starts: NDArray[np.int64]
    data: Bytes

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        encoded = [string.encode("utf-8", "surrogateescape") for string in strings]
        starts = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64, len(encoded) + 1)
        return cls(starts, np.frombuffer(bytearray().join(encoded), np.uint8))

    @classmethod
    def written(cls, count: int, expected_bytes: int, write: Callable[[Self], int]) -> Self:
        """What `write` fills in. It gives the size it needs, and is run again if that is more."""
        starts = pooled_empty(count + 1, np.int64)
        starts[0] = 0
        out = cls(starts, pooled_empty(expected_bytes, np.uint8))
        while (size := write(out)) > len(out.data):
            out = cls(starts, pooled_empty(max(size, 2 * len(out.data)), np.uint8))
        return cls(starts, out.data[:size])

    def string(self, index: int) -> str:
        start, end = self.starts[index : index + 2]
        return str(self.data[start:end].data, errors="surrogateescape")

    def strings(self) -> list[str]:
        data, spans = self.data.tobytes(), pairwise(self.starts.tolist())
        return [data[start:end].decode("utf-8", "surrogateescape") for start, end in spans]


@inlined_subkernel
def put_byte(out: Bytes, at: Index, byte: np.uint8) -> Index:
    if at < len(out):
        out[at] = byte
    return at + 1


@inlined_subkernel
def put_text(out: Bytes, at: Index, texts: ByteTexts, index: Index) -> Index:
    """It may spoil a few bytes beyond, so texts must be written from left to right."""
    start = texts.starts[index]
    size: Index = texts.starts[index + 1] - start
    for done in range(0, size, LANES):
        copy_lanes(out, at + done, texts.data, start + done)
    return at + size


@inlined_subkernel
def put_decimal(out: Bytes, at: Index, number: Index) -> Index:
    end, limit = at + 1, 10
    while number >= limit:
        end, limit = end + 1, 10 * limit
    if end <= len(out):
        for place in range(end - 1, at - 1, -1):
            out[place] = _ZERO + number % np.uint32(10)
            number = np.uint32(number // np.uint32(10))
    return end


@inlined_subkernel
def string_byte(words: Words, offset: Index, index: Index) -> np.uint8:
    """Byte `index` of the string operand at this offset."""
    return np.uint8(words[offset + (index >> 2)] >> 8 * (index & 3) & 0xFF)
