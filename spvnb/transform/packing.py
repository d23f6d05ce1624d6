"""How small sets of modules get under general-purpose compressors."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence

import zstandard

from spvnb.support.errors import SpirvError

UNPACKED = "none"
_LEVELS = {"zlib": range(1, 10), "zstd": range(1, 23)}


def parse_codec(codec: str) -> tuple[str, int]:
    """The family and level of a name such as "zstd-19"."""
    found = re.fullmatch(r"(zlib|zstd)-([0-9]{1,2})", codec)
    if not found or int(found[2]) not in _LEVELS[found[1]]:
        raise SpirvError(f"there is no codec {codec!r}; there are zlib-1 to 9 and zstd-1 to 22")
    return found[1], int(found[2])


def packed_size(binaries: Sequence[bytes], codec: str, *, together: bool) -> int:
    """The bytes that these take: as one stream, like a .tar.zst, or each alone, like a .zip."""
    if codec == UNPACKED:
        return sum(map(len, binaries))
    family, level = parse_codec(codec)
    pack: Callable[[bytes], bytes] = (
        zstandard.ZstdCompressor(level).compress
        if family == "zstd"
        else lambda data: zlib.compress(data, level)
    )
    streams: Iterable[bytes] = [b"".join(binaries)] if together and binaries else binaries
    return sum(len(pack(stream)) for stream in streams)
