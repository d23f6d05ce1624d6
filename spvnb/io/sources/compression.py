"""Decompressors that give their output in bounded chunks, however far the input expands."""

import bz2
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, cast

from spvnb.io.sources.streams import CHUNK, CUT_OFF, DamagedError, Stream

Decompressor = Callable[[Stream], Iterator[bytes]]

_GZIP = b"\x1f\x8b\x08"
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or a skippable one
_BZIP2 = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_ZLIB_INPUT = 1 << 14
_ZSTD_INPUT = 1 << 10  # zstandard cannot cap its output, but this much gives 32 MiB at most


def decompressor(head: bytes) -> Decompressor | None:
    """What unpacks a file that starts with `head`, if it is compressed."""
    if head.startswith(_GZIP):
        return _gzip
    if head.startswith(b"\xfd7zXZ\0"):
        return _xz
    if _BZIP2.match(head):
        return bzip2
    return zstd if _ZSTD.match(head) else None


def deflate(packed: Stream, window_bits: int = -zlib.MAX_WBITS) -> Iterator[bytes]:
    inflater = zlib.decompressobj(window_bits)
    while not inflater.eof:
        data = packed.peek(_ZLIB_INPUT)
        try:
            chunk = inflater.decompress(data, CHUNK)
        except zlib.error as error:
            raise DamagedError(f"damaged ({str(error).rpartition(': ')[2]})") from error
        left = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        packed.skip(len(data) - len(left))
        if not (data or chunk or inflater.eof):
            raise DamagedError(packed.fault or CUT_OFF)
        yield chunk


def _gzip(packed: Stream) -> Iterator[bytes]:
    while packed.peek(len(_GZIP)) == _GZIP:
        yield from deflate(packed, 16 + zlib.MAX_WBITS)


def bzip2(packed: Stream) -> Iterator[bytes]:
    return _chunks(bz2.BZ2File(cast(IO[bytes], packed)))


def _xz(packed: Stream) -> Iterator[bytes]:
    return _chunks(lzma.LZMAFile(cast(IO[bytes], packed)))


def zip_lzma(packed: Stream) -> Iterator[bytes]:
    """Zip's LZMA: a version, a length, then the properties that also open an .lzma file."""
    header = packed.read(9)[4:] + b"\xff" * 8  # the size is unknown

    def renamed() -> Iterator[bytes]:
        yield header
        yield from iter(lambda: packed.read(CHUNK), b"")

    return _chunks(lzma.LZMAFile(cast(IO[bytes], Stream(renamed())), format=lzma.FORMAT_ALONE))


def _chunks(file: bz2.BZ2File | lzma.LZMAFile) -> Iterator[bytes]:
    try:
        with file:
            yield from iter(lambda: file.read1(CHUNK), b"")
    except EOFError as error:
        raise DamagedError(CUT_OFF) from error
    except (OSError, lzma.LZMAError, MemoryError) as error:  # a header can ask for 4 GiB
        raise DamagedError(f"damaged ({str(error).lower() or 'absurd dictionary'})") from error


def zstd(packed: Stream) -> Iterator[bytes]:
    import zstandard

    context = zstandard.ZstdDecompressor()
    while _ZSTD.match(packed.peek(4)):
        frame = context.decompressobj()
        while not frame.eof:
            if not (data := packed.peek(_ZSTD_INPUT)):
                raise DamagedError(packed.fault or CUT_OFF)
            try:
                chunk = frame.decompress(data)
            except zstandard.ZstdError as error:
                detail = str(error).rpartition(": ")[2].lower()
                raise DamagedError(f"damaged or unsupported ({detail})") from error
            packed.skip(len(data) - len(frame.unused_data))
            yield chunk
