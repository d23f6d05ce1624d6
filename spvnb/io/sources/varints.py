"""Fossilize's packing of words as unsigned LEB128. Imported only when an archive needs it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from spvnb.support.kernels import kernel, subkernel

_LAST_SHIFT = 28


def decode(streams: Sequence[bytes], sizes: Sequence[int]) -> list[bytes | None]:
    """Each stream as `size` bytes of little-endian words; None unless it holds exactly those."""
    packed_ends = np.cumsum(np.fromiter(map(len, streams), np.int64))
    ends = np.cumsum(np.array(sizes, np.int64))
    words = np.empty(ends[-1] // 4, np.uint32)
    sound = np.empty(len(streams), np.bool_)
    _decode(np.frombuffer(b"".join(streams), np.uint8), packed_ends, words, ends // 4, sound)
    data = words.astype("<u4", copy=False).data.cast("B")
    return [
        data[end - size : end].tobytes() if is_sound else None
        for end, size, is_sound in zip(ends.tolist(), sizes, sound.tolist(), strict=True)
    ]


@kernel
def _decode(
    packed: NDArray[np.uint8],
    packed_ends: NDArray[np.int64],
    words: NDArray[np.uint32],
    word_ends: NDArray[np.int64],
    sound: NDArray[np.bool_],
) -> None:
    packed_start = word_start = 0
    for stream in range(len(packed_ends)):
        source = packed[packed_start : packed_ends[stream]]
        sound[stream] = _fill(words[word_start : word_ends[stream]], source)
        packed_start, word_start = packed_ends[stream], word_ends[stream]


@subkernel
def _fill(words: NDArray[np.uint32], packed: NDArray[np.uint8]) -> bool:
    """A byte at a time, with masks for branches, as the length of a word cannot be predicted."""
    done = np.uint32(0)
    word = shift = all_bits = longest = np.int64(0)
    for at in range(len(packed)):
        if done >= len(words):
            return False
        byte = np.int64(packed[at])
        word |= (byte & 127) << (shift & 31)
        words[done] = word
        all_bits, longest = all_bits | word, max(longest, shift)
        unfinished = -(byte >> 7)
        done = np.uint32(done + 1 + unfinished)
        word, shift = word & unfinished, (shift + 7) & unfinished
    return bool(done == len(words) and longest <= _LAST_SHIFT and all_bits < 1 << 32)
