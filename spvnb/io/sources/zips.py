"""The members of a zip archive, also of one that has lost its index by being cut off.

zipfile reads the index. The members are unpacked here, since zipfile needs the index for that and
puts no cap on what one step of bzip2 or LZMA gives.
"""

import os
import posixpath
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from spvnb.io.sources import compression
from spvnb.io.sources.streams import (
    CHUNK,
    CUT_OFF,
    ArchiveFault,
    Budget,
    DamagedError,
    Entry,
    Link,
    Member,
    Stream,
    exactly,
)

_SIGNATURE = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_DESCRIPTOR = b"PK\x07\x08"
_ENCRYPTED, _SIZES_FOLLOW, _UTF8_NAME = 0x1, 0x8, 0x800
_IN_ZIP64_FIELD = 0xFFFFFFFF
_MAX_LINK_BYTES = 4096
_METHODS: dict[int, compression.Decompressor] = {
    zipfile.ZIP_STORED: lambda packed: iter(lambda: packed.read(CHUNK), b""),
    zipfile.ZIP_DEFLATED: compression.deflate,
    zipfile.ZIP_BZIP2: compression.bzip2,
    zipfile.ZIP_LZMA: compression.zip_lzma,
    93: compression.zstd,
}


def members(stream: Stream, budget: Budget) -> Iterator[Entry]:
    with stream.seekable() as file:
        index = _index(file)
        closed = 0
        for info in _scan(file) if index is None else index:
            if info.filename.endswith("/"):
                continue
            closed += _obstacle(info) is not None
            content = Stream(budget.metered(_content(file, info)), info.file_size)
            if stat.S_ISLNK(info.external_attr >> 16):
                target = content.read(_MAX_LINK_BYTES).decode(errors="surrogateescape")
                yield Link(info.filename, posixpath.join(posixpath.dirname(info.filename), target))
            else:
                yield Member(info.filename, content)
    if closed:
        yield ArchiveFault(
            f"{closed:,} of its members are encrypted or packed by an unknown method"
        )
    if index is None:
        yield ArchiveFault("the archive is cut off or its index is damaged; what it holds was read")


def _index(file: IO[bytes]) -> list[zipfile.ZipInfo] | None:
    try:
        with zipfile.ZipFile(file) as archive:
            index = sorted(archive.infolist(), key=lambda info: info.filename)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError):
        return None
    file.seek(0)
    # In a cut-off archive, zipfile may find the index of a member that is a zip itself.
    offsets = [info.header_offset for info in index]
    is_ours = min(offsets) == 0 if index else file.read(4) != _SIGNATURE
    return index if is_ours else None


def _scan(file: IO[bytes]) -> Iterator[zipfile.ZipInfo]:
    """An index rebuilt from the header that precedes each member."""
    offset = 0
    while info := _local_header(file, offset):
        offset = file.tell() + info.compress_size
        if info.flag_bits & _SIZES_FOLLOW:
            offset = _read_descriptor(file, info)
        yield info


def _local_header(file: IO[bytes], offset: int) -> zipfile.ZipInfo | None:
    """The header at `offset`, leaving the file at the member's data."""
    file.seek(min(offset, file.seek(0, os.SEEK_END)))
    header = file.read(_LOCAL_HEADER.size)
    if len(header) < _LOCAL_HEADER.size or not header.startswith(_SIGNATURE):
        return None
    _, flags, method, crc, packed, size, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(header)
    name, extra = file.read(name_bytes), file.read(extra_bytes)
    if len(name) < name_bytes:
        return None
    if packed == _IN_ZIP64_FIELD and 0 <= (at := extra.find(b"\x01\0\x10\0")) <= len(extra) - 20:
        size, packed = struct.unpack_from("<QQ", extra, at + 4)
    encoding = "utf-8" if flags & _UTF8_NAME else "cp437"
    info = zipfile.ZipInfo(name.decode(encoding, errors="surrogateescape"))
    info.header_offset, info.flag_bits, info.compress_type = offset, flags, method
    info.CRC, info.compress_size, info.file_size = crc, packed, size
    return info


def _read_descriptor(file: IO[bytes], info: zipfile.ZipInfo) -> int:
    """Fill in the sizes that a streaming writer put after the data; give the next offset."""
    start = file.tell()
    rest = Stream.of(file, None)
    while rest.skip_to(lambda data: data.find(_DESCRIPTOR), len(_DESCRIPTOR)):
        record = rest.peek(28)
        if len(record) >= 16 and record[8:12] == (rest.position % 2**32).to_bytes(4, "little"):
            is_wide = len(record) >= 24 and record[16:18] != b"PK"
            info.CRC, info.compress_size = int.from_bytes(record[4:8], "little"), rest.position
            info.file_size = int.from_bytes(record[16:24] if is_wide else record[12:16], "little")
            return start + rest.position + (24 if is_wide else 16)
        rest.skip(1)
    end = file.tell()
    info.compress_size = end - start
    info.file_size = -1  # never reached, so the member counts as cut off
    return end


def _obstacle(info: zipfile.ZipInfo) -> str | None:
    if info.flag_bits & _ENCRYPTED:
        return "encrypted"
    if info.compress_type not in _METHODS:
        return f"packed by zip method {info.compress_type}, which is not supported"
    return None


def _content(file: IO[bytes], info: zipfile.ZipInfo) -> Iterator[bytes]:
    if obstacle := _obstacle(info):
        raise DamagedError(obstacle)
    if not _local_header(file, info.header_offset):
        raise DamagedError("damaged (its header is missing)")
    packed = Stream(exactly(file.read, info.compress_size))
    crc = size = 0
    for chunk in _METHODS[info.compress_type](packed):
        crc, size = zlib.crc32(chunk, crc), size + len(chunk)
        yield chunk
        if size == info.file_size and crc == info.CRC:  # LZMA need not mark its end
            return
    if packed.fault or info.file_size < 0:
        raise DamagedError(CUT_OFF)
    if size != info.file_size or crc != info.CRC:
        raise DamagedError("damaged (its CRC or size is wrong)")
