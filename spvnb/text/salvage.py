"""As much as can be decoded of a binary that may be damaged."""

from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.decoder import HEADER_WORDS, MAGIC
from spvnb.binary.decoding import decode
from spvnb.grammar import Op
from spvnb.support.arrays import Words
from spvnb.support.errors import SpirvError

# The decoder takes only whole functions, so a module that is cut inside one gets an ending.
_ENDING = np.array([1 << 16 | Op.Unreachable, 1 << 16 | Op.FunctionEnd], np.uint32)
_STAND_IN_HEADER = np.array([MAGIC, 1 << 16, 0, 0, 0], np.uint32)


class Salvage(NamedTuple):
    words: Words
    """All of the file, in native order; zero bytes stand for those of a word that is cut off."""
    size: int
    """In bytes."""
    batch: Batch
    rows: int
    """How many of the batch's instructions are the file's own."""
    error: SpirvError | None
    is_swapped: bool = False

    @classmethod
    def of(cls, batch: Batch) -> "Salvage":
        return cls(batch.words, 4 * len(batch.words), batch, len(batch.opcodes), None)

    @property
    def good_words(self) -> int:
        """Where the last instruction that decoded ends."""
        if self.rows < len(self.batch.offsets):
            return int(self.batch.offsets[self.rows])
        return len(self.batch.words)


def salvage(name: str, data: bytes, headers: str | None) -> Salvage:
    batch, errors = decode([name], [data], headers)
    if not errors:
        return Salvage.of(batch)
    error = errors[0]
    length = max(-(-len(data) // 4), (error.offset or 0) + 1)
    words = np.frombuffer(data.ljust(4 * length, b"\0"), np.uint32)
    is_swapped = MAGIC in words[:1].byteswap()
    words = words.byteswap() if is_swapped else words
    end = error.offset or 0
    while errors:  # each fault lies before the last, and the header alone always decodes
        good = words[:end] if end >= HEADER_WORDS else _STAND_IN_HEADER
        batch, errors = decode([name], [good.tobytes()], headers)
        if errors:
            batch, remaining = decode([name], [np.r_[good, _ENDING].tobytes()], headers)
            if not remaining and len(good) in batch.offsets:
                break
            end = min(errors[0].offset or 0, end - 1)
    rows = int(np.searchsorted(batch.offsets, end))
    return Salvage(words, len(data), batch, rows, error, is_swapped)
