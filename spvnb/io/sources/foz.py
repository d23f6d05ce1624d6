"""The shader modules of a Fossilize archive, and its pipelines' entries as they are stored.

One pass reads the entries' headers and copies the pipelines; a second unpacks the modules a
batch at a time, in order of their hashes, which spares the caller from sorting them. A damaged
entry fails alone, and a cut-off archive gives what came before the cut, and a failure of its own.
"""

import base64
import io
import os
import re
import zlib
from collections.abc import Iterator
from typing import IO, Any

from spvnb.binary.diagnosis import MAGICS, diagnose
from spvnb.io.sources.foz_entries import (
    APPLICATION,
    FILE_HEADER,
    HEADER,
    JSON_ERRORS,
    LINK,
    MAX_PAYLOAD_BYTES,
    MODULE,
    PIPELINE_LISTS,
    VERSIONS,
    json_fault,
    parse,
    unpacked,
)
from spvnb.io.sources.model import (
    TOO_LARGE,
    Found,
    Item,
    Notice,
    PipelineEntries,
    failure,
    read_in_part,
)
from spvnb.io.sources.names import member_name, printable
from spvnb.io.sources.streams import CUT_OFF, Budget, DamagedError, Stream, salvaged
from spvnb.support.errors import MAX_MODULE_BYTES

_HEADER_BLOCK_BYTES = 1 << 16
_is_hex = re.compile(rb"[0-9a-fA-F]+").fullmatch
_BATCH_BYTES = 1 << 20  # enough to be worth handing to a thread
_MARKER_BYTES = 8  # a whitelist's entries are empty, and a last-use time has this many
# What Fossilize writes. Anything else goes to the JSON parser, which is several times slower.
_USUAL = re.compile(
    rb'\{"version":\d+,"shaderModules":\{"([0-9a-f]{16})":\{"varintOffset":0,'
    rb'"varintSize":(\d{1,10}),"codeSize":(\d{1,10}),"flags":\d+\}\}\}\0'
)

# The payload's offset, then its stored size, format, CRC and unpacked size.
_Entry = tuple[int, int, int, int, int]
_Columns = dict[str, str | None]
# The hash, the module or its varints, and in the second case the module's size.
_Code = tuple[str, bytes, int | None]
_Batch = tuple[list[_Code], list[Item]]


def items(stream: Stream, name: str, prefix: str, budget: Budget) -> Iterator[Item]:
    """What the archive `name` holds. A module is called `prefix` and its hash."""
    header = stream.peek(len(FILE_HEADER))
    if len(header) < len(FILE_HEADER):
        yield failure(name, "the Fossilize archive is cut off inside its header")
        return
    if header[-1] not in VERSIONS:
        yield failure(name, f"Fossilize version {header[-1]} is not supported, only 5 and 6")
        return
    with stream.seekable() as file:
        archive = _Archive(_in_memory_if_small(file, budget), name, prefix, budget)
        yield from archive.items()
    if fault := stream.fault or archive.fault:
        yield read_in_part(name, salvaged(fault).cause)
    elif archive.is_side_archive:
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
    def __init__(self, file: IO[bytes], name: str, prefix: str, budget: Budget) -> None:
        self._file, self._name, self._prefix, self._budget = file, name, prefix, budget
        self._entries: dict[bytes, dict[bytes, _Entry]] = {APPLICATION: {}, MODULE: {}, LINK: {}}
        self._markers: list[bytes] = []
        self._has_modules = self._has_pipelines = False
        self.fault: str | None = None

    @property
    def is_side_archive(self) -> bool:
        return not (self._has_modules or self._has_pipelines)

    def items(self) -> Iterator[Item]:
        from spvnb.support.parallel import stream_threads

        yield from self._read_headers()
        self._owner, self._owners = self._read_owners()
        other_entries: list[bytes] = []
        for found in stream_threads(self._finish, self._batches(other_entries)):
            yield from found
        if self.is_side_archive:  # where such entries belong
            return
        for key in other_entries:
            yield failure(self._prefix + key.decode(), "the entry holds no shader module")
        if self._markers:
            yield self._pipelines(self._markers, is_damaged=True)

    def _pipelines(self, entries: list[bytes], is_damaged: bool) -> PipelineEntries:
        is_first, self._has_pipelines = not self._has_pipelines, True
        return PipelineEntries(self._name, self._prefix, b"".join(entries), is_first, is_damaged)

    def _batches(self, other_entries: list[bytes]) -> Iterator[_Batch]:
        """Inflated entries, whose varints another thread unpacks meanwhile."""
        codes: list[_Code] = []
        failures: list[Item] = []
        batch_bytes = 0
        entries = self._entries[MODULE]
        for key in sorted(entries):
            try:
                if (found := _codes(self._payload(entries[key]))) is None:
                    other_entries.append(key)
                for code in found or ():
                    self._has_modules = True
                    codes.append(code)
                    batch_bytes += code[2] or len(code[1])
                    if batch_bytes >= _BATCH_BYTES:
                        self._budget.spend(batch_bytes)
                        yield codes, failures
                        codes, failures, batch_bytes = [], [], 0
            except DamagedError as error:
                self._has_modules = True
                failures.append(failure(self._prefix + key.decode(), str(error)))
        self._budget.spend(batch_bytes)
        yield codes, failures

    def _read_headers(self) -> Iterator[PipelineEntries]:
        """Note where the other entries lie, and give the pipelines' in runs."""
        end = self._file.seek(0, os.SEEK_END)
        at = len(FILE_HEADER)
        run: list[bytes] = []
        run_bytes, is_damaged = 0, False
        while at < end and not self.fault:
            base = self._file.seek(at)
            block = self._file.read(_HEADER_BLOCK_BYTES)
            last = base + len(block) - HEADER.size
            if last < at:
                self.fault = CUT_OFF
            while at <= last:
                tag, key, stored, form, crc, size = HEADER.unpack_from(block, at - base)
                entries = self._entries.get(tag)
                if not _is_hex(key) or (entries is None and not _is_hex(tag)):
                    self.fault = f"damaged at byte {at:,}"
                    break
                first, start = at, at + HEADER.size
                at = start + stored
                if at > end:
                    self.fault = CUT_OFF
                elif entries is not None:
                    entries.setdefault(key, (start, stored, form, crc, size))
                elif tag in PIPELINE_LISTS:
                    entry = block[first - base : at - base]
                    if len(entry) < at - first:
                        self._file.seek(first)
                        entry = self._file.read(at - first)
                    (run if size > _MARKER_BYTES else self._markers).append(entry)
                    run_bytes += stored
                    is_damaged |= crc not in (0, zlib.crc32(entry[HEADER.size :]))
            if run and (run_bytes >= _BATCH_BYTES or at >= end or self.fault):
                yield self._pipelines(run, is_damaged)
                run, run_bytes, is_damaged = [], 0, False

    def _read_owners(self) -> tuple[_Columns, dict[str, _Columns]]:
        """The columns of every module, and those of single modules where applications differ."""
        applications = {}
        for key, entry in self._entries[APPLICATION].items():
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
        for entry in self._entries[LINK].values() if is_mixed else ():
            link = self._json(entry, "link")
            if isinstance(link, dict) and link.get("tag") == int(MODULE, 16):
                owner = applications.get(str(link.get("application")), shared)
                owners.setdefault(str(link.get("hash")), owner)
        return shared, owners

    def _json(self, entry: _Entry, field: str) -> Any:
        """A field of an entry that only labels modules, so that its damage costs only the label."""
        try:
            return parse(self._payload(entry))[field]
        except (DamagedError, *JSON_ERRORS):
            return None

    def _payload(self, entry: _Entry) -> bytes:
        start, stored, form, crc, size = entry
        if stored > MAX_PAYLOAD_BYTES:
            raise DamagedError(TOO_LARGE)
        self._file.seek(start)
        return unpacked(self._file.read(stored), form, crc, size, self._budget.spend)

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


def _codes(payload: bytes) -> Iterator[_Code] | tuple[_Code] | None:
    """The modules in a payload; None if it is not a module's entry at all."""
    if usual := _USUAL.match(payload):
        key, length, size = usual.groups()
        return (_varints(key.decode(), payload, usual.end(), int(length), int(size)),)
    text = payload.partition(b"\0")[0]
    return _listed(text, payload) if b'"shaderModules"' in text else None


def _listed(text: bytes, payload: bytes) -> Iterator[_Code]:
    try:
        for key, fields in parse(text)["shaderModules"].items():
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
    except JSON_ERRORS as error:
        raise DamagedError(json_fault(error)) from error


def _varints(key: str, payload: bytes, start: int, length: int, size: int) -> _Code:
    if size > MAX_MODULE_BYTES:
        raise DamagedError(TOO_LARGE)
    # A word takes 1 to 5 bytes, so a false size is caught before anything is allocated by it.
    if size % 4 or start + length > len(payload) or not size <= 4 * length <= 5 * size:
        raise DamagedError(f"the entry's varints do not make the {size:,} bytes it states")
    return key, payload[start : start + length], size
