"""Fossilize's packing of words as unsigned LEB128. Imported only when an archive needs it."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

# Unsigned, so that numba neither tests an index for being negative nor turns a sum into a float.
_ZERO, _ONE, _SEVEN, _LAST_SHIFT, _LOW_BITS, _MAX_WORD = map(
    np.uint64, (0, 1, 7, 28, 127, 2**32 - 1)
)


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
        sound[stream] = _fill(words[word_start : word_ends[stream]], source)
        packed_start, word_start = packed_ends[stream], word_ends[stream]
    return sound


@numba.njit(cache=True, nogil=True, boundscheck=True)  # type: ignore[untyped-decorator]
def _fill(words: NDArray[np.uint32], packed: NDArray[np.uint8]) -> bool:
    end = np.uint64(len(packed))
    at = all_bits = _ZERO
    for index in range(np.uint64(len(words))):
        if at >= end:
            return False
        byte = packed[at]
        at += _ONE
        word, shift = byte & _LOW_BITS, _SEVEN
        while byte > _LOW_BITS:
            if at >= end or shift > _LAST_SHIFT:
                return False
            byte = packed[at]
            at += _ONE
            word |= (byte & _LOW_BITS) << shift
            shift += _SEVEN
        words[index] = word
        all_bits |= word
    return bool(at == end and all_bits <= _MAX_WORD)
