"""Fossilize's packing of words as unsigned LEB128. Imported only when an archive needs it."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray


def decode(streams: Sequence[bytes], sizes: Sequence[int]) -> list[bytes | None]:
    """Each stream as `size` bytes of little-endian words; None unless it holds exactly those."""
    packed_ends = np.cumsum(np.fromiter(map(len, streams), np.int64))
    ends = np.cumsum(np.array(sizes, np.int64))
    words = np.empty(ends[-1] // 4, np.uint32)
    sound = _decode(np.frombuffer(b"".join(streams), np.uint8), packed_ends, words, ends // 4)
    data = words.astype("<u4", copy=False).data.cast("B")
    return [
        data[end - size : end].tobytes() if is_sound else None
        for end, size, is_sound in zip(ends.tolist(), sizes, sound.tolist(), strict=True)
    ]


@numba.njit(cache=True, nogil=True, boundscheck=True)  # type: ignore[untyped-decorator]
def _decode(
    packed: NDArray[np.uint8],
    packed_ends: NDArray[np.int64],
    words: NDArray[np.uint32],
    word_ends: NDArray[np.int64],
) -> NDArray[np.bool_]:
    sound = np.zeros(len(packed_ends), np.bool_)
    packed_start = word_start = 0
    for stream in range(len(packed_ends)):
        source = packed[packed_start : packed_ends[stream]]
        target = words[word_start : word_ends[stream]]
        packed_start, word_start = packed_ends[stream], word_ends[stream]
        count = value = shift = faults = 0
        # No branch depends on a byte: lengths vary too much for the processor to predict.
        for byte in source:
            if count >= len(target):
                faults = 1
                break
            value |= (byte & 0x7F) << (shift & 63)
            target[count] = value
            faults |= (value >> 32) | (shift > 28)
            goes_on = byte // 128
            count += 1 - goes_on
            value &= -goes_on
            shift = (shift + 7) & -goes_on
        sound[stream] = faults == 0 and count == len(target)
    return sound
