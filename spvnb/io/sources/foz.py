"""The shader modules of a Fossilize archive.

One pass reads the entries' headers and seeks past their payloads; a second unpacks the modules a
batch at a time, in order of their hashes, which spares the caller from sorting them. A damaged
entry fails alone, and a cut-off archive gives what came before the cut, and a failure of its own.
"""

import base64
import io
import json
import os
import re
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

from spvnb.binary.diagnosis import MAGICS, diagnose
from spvnb.io.sources.model import TOO_LARGE, Found, Item, Notice, failure, read_in_part
from spvnb.io.sources.names import member_name, printable
from spvnb.io.sources.streams import CUT_OFF, Budget, DamagedError, Stream, salvaged
from spvnb.support.errors import MAX_MODULE_BYTES

_VERSIONS = (5, 6)
_FILE_HEADER_BYTES = 16
_ENTRY = struct.Struct("<24s16sIIII")
_APPLICATION, _MODULE, _LINK = (b"%024x" % tag for tag in (0, 4, 8))
_STORED, _DEFLATED = 1, 2
_HEADER_BLOCK_BYTES = 1 << 16
_MAX_DEFLATE_RATIO = 1032
_HARMLESS_BYTES = 8 << 20
_is_hex = re.compile(rb"[0-9a-fA-F]+").fullmatch
_MAX_PAYLOAD_BYTES = MAX_MODULE_BYTES * 3 // 2  # base64 is a third longer than what it holds
_BATCH_BYTES = 1 << 20  # enough to be worth handing to a thread
# What Fossilize writes. Anything else goes to the JSON parser, which is several times slower.
_USUAL = re.compile(
    rb'\{"version":\d+,"shaderModules":\{"([0-9a-f]{16})":\{"varintOffset":0,'
    rb'"varintSize":(\d{1,10}),"codeSize":(\d{1,10}),"flags":\d+\}\}\}\0'
)
_JSON_ERRORS = (ValueError, KeyError, TypeError, AttributeError, RecursionError)

# The payload's offset, then its stored size, format, CRC and unpacked size.
_Entry = tuple[int, int, int, int, int]
_Columns = dict[str, str | None]
# The hash, the module or its varints, and in the second case the module's size.
_Code = tuple[str, bytes, int | None]
_Batch = tuple[list[_Code], list[Item]]


def modules(stream: Stream, name: str, prefix: str, budget: Budget) -> Iterator[Item]:
    """The modules of the archive `name`, each called `prefix` and its hash."""
    header = stream.peek(_FILE_HEADER_BYTES)
    if len(header) < _FILE_HEADER_BYTES:
        yield failure(name, "the Fossilize archive is cut off inside its header")
        return
    if header[-1] not in _VERSIONS:
        yield failure(name, f"Fossilize version {header[-1]} is not supported, only 5 and 6")
        return
    with stream.seekable() as file:
        archive = _Archive(_in_memory_if_small(file, budget), prefix, budget)
        yield from archive.modules()
    if fault := stream.fault or archive.fault:
        yield read_in_part(name, salvaged(fault).cause)
    elif not archive.has_modules:
        yield Notice(
            f"{name}: no modules in this Fossilize archive; whitelists, last-use times and "
            "Mesa's own cache hold none"
        )


def _in_memory_if_small(file: IO[bytes], budget: Budget) -> IO[bytes]:
    """Entries are read out of order, and each system call hands the GIL to another thread."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return io.BytesIO(file.read()) if size <= budget.held_bytes else file


class _Archive:
    def __init__(self, file: IO[bytes], prefix: str, budget: Budget) -> None:
        self._file, self._prefix, self._budget = file, prefix, budget
        self._entries: dict[bytes, dict[bytes, _Entry]] = {_APPLICATION: {}, _MODULE: {}, _LINK: {}}
        self.has_modules = False
        self.fault = self._read_headers()
        self._owner, self._owners = self._read_owners()

    def modules(self) -> Iterator[Item]:
        from spvnb.support.parallel import stream_threads

        other_entries: list[bytes] = []
        for items in stream_threads(self._finish, self._batches(other_entries)):
            yield from items
        if self.has_modules:  # otherwise this is a side archive, where such entries belong
            for key in other_entries:
                yield failure(self._prefix + key.decode(), "the entry holds no shader module")

    def _batches(self, other_entries: list[bytes]) -> Iterator[_Batch]:
        """Inflated entries, whose varints another thread unpacks meanwhile."""
        codes: list[_Code] = []
        failures: list[Item] = []
        batch_bytes = 0
        entries = self._entries[_MODULE]
        for key in sorted(entries):
            try:
                if (found := _codes(self._payload(entries[key]))) is None:
                    other_entries.append(key)
                for code in found or ():
                    self.has_modules = True
                    codes.append(code)
                    batch_bytes += code[2] or len(code[1])
                    if batch_bytes >= _BATCH_BYTES:
                        self._budget.spend(batch_bytes)
                        yield codes, failures
                        codes, failures, batch_bytes = [], [], 0
            except DamagedError as error:
                self.has_modules = True
                failures.append(failure(self._prefix + key.decode(), str(error)))
        self._budget.spend(batch_bytes)
        yield codes, failures

    def _read_headers(self) -> str | None:
        end = self._file.seek(0, os.SEEK_END)
        at = _FILE_HEADER_BYTES
        while at < end:
            base = self._file.seek(at)
            block = self._file.read(_HEADER_BLOCK_BYTES)
            last = base + len(block) - _ENTRY.size
            if last < at:
                return CUT_OFF
            while at <= last:
                tag, key, stored, form, crc, size = _ENTRY.unpack_from(block, at - base)
                entries = self._entries.get(tag)
                if not _is_hex(key) or (entries is None and not _is_hex(tag)):
                    return f"damaged at byte {at:,}"
                start = at + _ENTRY.size
                at = start + stored
                if at > end:
                    return CUT_OFF
                if entries is not None:
                    entries.setdefault(key, (start, stored, form, crc, size))
        return None

    def _read_owners(self) -> tuple[_Columns, dict[str, _Columns]]:
        """The columns of every module, and those of single modules where applications differ."""
        applications = {}
        for key, entry in self._entries[_APPLICATION].items():
            if isinstance(info := self._json(entry, "applicationInfo"), dict):
                applications[key.decode()] = {
                    column: printable(value) if isinstance(value := info.get(field), str) else None
                    for column, field in (
                        ("application", "applicationName"),
                        ("engine", "engineName"),
                    )
                }
        shared: _Columns = {}
        is_mixed = False
        for column in ("application", "engine"):
            values = {columns[column] for columns in applications.values()}
            is_mixed |= len(values) > 1
            shared[column] = values.pop() if len(values) == 1 else None
        owners: dict[str, _Columns] = {}
        for entry in self._entries[_LINK].values() if is_mixed else ():
            link = self._json(entry, "link")
            if isinstance(link, dict) and link.get("tag") == int(_MODULE, 16):
                owner = applications.get(str(link.get("application")), shared)
                owners.setdefault(str(link.get("hash")), owner)
        return shared, owners

    def _json(self, entry: _Entry, field: str) -> Any:
        """A field of an entry that only labels modules, so that its damage costs only the label."""
        try:
            return _parse(self._payload(entry).partition(b"\0")[0])[field]
        except (DamagedError, *_JSON_ERRORS):
            return None

    def _payload(self, entry: _Entry) -> bytes:
        start, stored, form, crc, size = entry
        if stored > _MAX_PAYLOAD_BYTES or (form == _DEFLATED and size > _MAX_PAYLOAD_BYTES):
            raise DamagedError(TOO_LARGE)
        self._file.seek(start)
        data = self._file.read(stored)
        if crc and zlib.crc32(data) != crc:
            raise DamagedError("the entry is damaged: its CRC is wrong")
        if form == _STORED:
            return data
        if form != _DEFLATED:
            raise DamagedError(f"the entry is stored in format {form}; only 1 and 2 are known")
        try:
            data = _inflate(data, size)
        except zlib.error as error:
            self._budget.spend(min(size, _MAX_DEFLATE_RATIO * stored))
            raise DamagedError(f"the entry is damaged: {str(error).rpartition(': ')[2]}") from error
        self._budget.spend(len(data))
        if len(data) != size:
            raise DamagedError(f"the entry does not unpack to the {size:,} bytes that it states")
        return data

    def _finish(self, work: _Batch) -> list[Item]:
        codes, failures = work
        return [*failures, *self._unpack(codes)]

    def _unpack(self, batch: list[_Code]) -> Iterator[Item]:
        decoded: Iterator[bytes | None] = iter(())
        new = tuple.__new__  # a third of the cost of calling Found
        if sizes := [size for _, _, size in batch if size is not None]:
            from spvnb.io.sources import varints

            streams = [data for _, data, size in batch if size is not None]
            decoded = iter(varints.decode(streams, sizes))
        for key, stored, size in batch:
            name = self._prefix + key
            data = stored if size is None else next(decoded)
            if data is None:
                yield failure(name, f"the entry's varints do not make the {size:,} bytes it states")
            elif data.startswith(MAGICS):
                owner = self._owners.get(key, self._owner)
                yield new(Found, (name, data, False, {**owner, "foz_hash": key}))
            else:
                yield failure(name, diagnose(data))


def _inflate(data: bytes, size: int) -> bytes:
    """What `data` unpacks to, or too much of it to be `size` bytes; never enough to do harm."""
    most = _MAX_DEFLATE_RATIO * len(data)
    if most <= _HARMLESS_BYTES:  # in one call zlib keeps no window, which is quicker
        return zlib.decompress(data, bufsize=min(size, most) + 1)
    inflater = zlib.decompressobj()
    unpacked = inflater.decompress(data, size + 1)
    if len(unpacked) <= size and not inflater.eof:
        raise zlib.error("incomplete or truncated stream")
    return unpacked


def _parse(text: bytes) -> Any:
    return json.loads(text.decode(errors="surrogateescape"))


def _codes(payload: bytes) -> Iterator[_Code] | tuple[_Code] | None:
    """The modules in a payload; None if it is not a module's entry at all."""
    if usual := _USUAL.match(payload):
        key, length, size = usual.groups()
        return (_varints(key.decode(), payload, usual.end(), int(length), int(size)),)
    text = payload.partition(b"\0")[0]
    return _listed(text, payload) if b'"shaderModules"' in text else None


def _listed(text: bytes, payload: bytes) -> Iterator[_Code]:
    try:
        for key, fields in _parse(text)["shaderModules"].items():
            if "varintSize" in fields:
                numbers = [fields[field] for field in ("varintOffset", "varintSize", "codeSize")]
                if any(type(number) is not int or number < 0 for number in numbers):
                    raise ValueError("a size or offset is not a count")
                yield _varints(member_name(key), payload, len(text) + 1 + numbers[0], *numbers[1:])
                continue
            data = base64.b64decode(fields["code"])
            if len(data) > MAX_MODULE_BYTES:
                raise DamagedError(TOO_LARGE)
            if len(data) != fields["codeSize"]:
                raise ValueError("codeSize is not the size of the code")
            yield member_name(key), data, None
    except _JSON_ERRORS as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DamagedError(f"the entry's JSON is damaged: {detail}") from error


def _varints(key: str, payload: bytes, start: int, length: int, size: int) -> _Code:
    if size > MAX_MODULE_BYTES:
        raise DamagedError(TOO_LARGE)
    # A word takes 1 to 5 bytes, so a false size is caught before anything is allocated by it.
    if size % 4 or start + length > len(payload) or not size <= 4 * length <= 5 * size:
        raise DamagedError(f"the entry's varints do not make the {size:,} bytes it states")
    return key, payload[start : start + length], size
