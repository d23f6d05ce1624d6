"""The compressors that `compression` can be asked for: by name, or as a user's own function."""

import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import zstandard

from spvnb.support.errors import SpirvError

UNPACKED = "none"
Pack = Callable[[bytes], bytes]
Codecs = str | Pack | Iterable[str | Pack] | Mapping[str, str | Pack]

_LEVELS = {"zlib": range(1, 10), "zstd": range(1, 23), "xz": range(10)}
_DEFAULT_LEVELS = {"zlib": 6, "zstd": 3, "xz": 6}


class Builtin(NamedTuple):
    family: str
    level: int

    def packer(self) -> Pack:
        """For one thread, since zstd's keeps its state between calls."""
        if self.family == "zstd":
            return zstandard.ZstdCompressor(self.level).compress
        if self.family == "xz":
            return partial(lzma.compress, preset=self.level)
        return partial(zlib.compress, level=self.level)

    def stream(self, size: int) -> Any:
        """An object with `compress` and `flush`, for `size` bytes in all."""
        if self.family == "zstd":
            return zstandard.ZstdCompressor(self.level).compressobj(size)
        if self.family == "xz":
            return lzma.LZMACompressor(preset=self.level)
        return zlib.compressobj(self.level)


class Own(NamedTuple):
    name: str
    pack: Pack

    def size_of(self, data: bytes) -> int:
        try:
            packed = self.pack(data)
        except Exception as error:
            error.add_note(f"in the codec {self.name!r}, on {len(data):,} bytes")
            raise
        try:
            return memoryview(packed).nbytes
        except TypeError:
            cause = f"the codec {self.name!r} must give bytes, not {type(packed).__name__}"
            raise SpirvError(cause) from None


def checked_codecs(codecs: Codecs) -> dict[str, Builtin | Own]:
    """By name, without `UNPACKED`, which is always measured."""
    if isinstance(codecs, Mapping):
        pairs = list(codecs.items())
    else:
        many = isinstance(codecs, Iterable) and not isinstance(codecs, str)
        listed: Any = codecs if many else [codecs]
        pairs = [(_name_of(codec), codec) for codec in listed]
    chosen: dict[str, str | Pack] = {UNPACKED: UNPACKED}
    for name, codec in pairs:
        if chosen.setdefault(str(name), codec) != codec:
            cause = f"two codecs are called {name!r}; name them, as in codecs={{'mine': function}}"
            raise SpirvError(cause)
    del chosen[UNPACKED]
    return {name: Own(name, it) if callable(it) else _builtin(it) for name, it in chosen.items()}


def _name_of(codec: object) -> str:
    """`bz2.compress` is called "bz2", and any other function what it calls itself."""
    if not callable(codec):
        return str(codec)
    function = codec.func if isinstance(codec, partial) else codec
    name = getattr(function, "__name__", type(function).__name__)
    return (getattr(function, "__module__", None) or name) if name == "compress" else name


def _builtin(codec: object) -> Builtin:
    if found := re.fullmatch(r"(zlib|zstd|xz)(?:-([0-9]{1,2}))?", str(codec)):
        family, level = found[1], int(found[2] or _DEFAULT_LEVELS[found[1]])
        if level in _LEVELS[family]:
            return Builtin(family, level)
    raise SpirvError(
        f"there is no codec {codec!r}; there are zlib-1 to 9, zstd-1 to 22 and xz-0 to 9, "
        "and any function from bytes to bytes"
    )
