"""A batch that is kept for later, without its columns."""

from typing import NamedTuple

import zstandard

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode


class CompressedBatch(NamedTuple):
    """A batch as compressed bytes by name, so that one module can be had without the rest."""

    binaries: dict[str, bytes]
    headers: str | None

    @classmethod
    def of(cls, batch: Batch) -> "CompressedBatch":
        pack = zstandard.ZstdCompressor(level=-1).compress
        # The compressor's result keeps the capacity of its worst case, which a copy gives back.
        packed = (bytes(memoryview(pack(batch.to_bytes(at)))) for at in range(len(batch)))
        return cls(dict(zip(batch.names, packed, strict=True)), batch.headers)

    def batch(self) -> Batch:
        binaries = list(map(zstandard.ZstdDecompressor().decompress, self.binaries.values()))
        return decode(list(self.binaries), binaries, self.headers)[0]
