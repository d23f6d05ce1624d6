"""Telling what a stream holds by its first bytes, and getting the modules out of it.

Recursion here is bounded by the limit on nested archives.
"""

import posixpath
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain

from spvnb.binary import diagnosis
from spvnb.binary.diagnosis import MAGICS
from spvnb.io.sources import (
    carving,
    compression,
    foz,
    foz_entries,
    foz_forms,
    tars,
    textforms,
    zips,
)
from spvnb.io.sources.model import TOO_LARGE, Choice, Found, Item, Notice, failure, read_in_part
from spvnb.io.sources.names import is_assembly_name, is_spirv_name, member_name
from spvnb.io.sources.streams import CUT_OFF, ArchiveFault, Budget, Entry, Link, Member, Stream
from spvnb.support.errors import MAX_ARCHIVE_DEPTH, MAX_MODULE_BYTES
from spvnb.support.files import is_scratch

_HEAD_BYTES = 512
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_APPLE_DOUBLE = b"\0\x05\x16\x07"  # macOS adds a `._x.spv` for each `x.spv` that it copies
_MEMBER_COST = 2048  # charged to the budget, so that a swarm of empty members ends too
_LINKABLE_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Place:
    """Where a stream lies: its name, and the `prefix` of the names of what is in it."""

    name: str
    prefix: str
    choice: Choice
    carve: bool
    budget: Budget
    depth: int = 0
    is_decompressed: bool = False

    @property
    def promises_module(self) -> bool:
        return self.choice is Choice.NAMED or is_spirv_name(self.name)


def unpack(stream: Stream, place: Place) -> Iterator[Item]:
    head = stream.peek(_HEAD_BYTES)
    if head.startswith(MAGICS):
        return _binary(stream, place)
    is_tar = head[257:262] == b"ustar" and head[262:263] in (b"\0", b" ")
    decompress = compression.decompressor(head)
    if not (is_tar or decompress or head.startswith((*_ZIP, foz_entries.MAGIC))):
        if foz_forms.is_document(head):
            return foz_forms.document_items(stream, place.name, place.prefix, place.budget)
        return _plain(stream, place, head)
    depth = place.depth + (not (is_tar and place.is_decompressed))  # .tar.gz is one archive
    if depth > MAX_ARCHIVE_DEPTH:
        cause = f"archives are nested past the limit of {MAX_ARCHIVE_DEPTH} deep"
        return iter([failure(place.name, cause)])
    place = replace(place, depth=depth, is_decompressed=bool(decompress) and not is_tar)
    if is_tar:
        return _archive(tars.members(stream, place.budget), place)
    if decompress:
        return unpack(Stream(place.budget.metered(decompress(stream))), place)
    if head.startswith(_ZIP):
        return _archive(zips.members(stream, place.budget), place)
    return foz.items(stream, place.name, place.prefix, place.budget)


def _binary(stream: Stream, place: Place) -> Iterator[Item]:
    data = stream.rest(MAX_MODULE_BYTES)
    if place.carve and (data is None or not carving.is_one_module(data)):
        carved = _carved(stream, place)
        if first := next(carved, None):
            yield from chain([first], carved)
            return
    if data is None:
        yield failure(place.name, TOO_LARGE)
    else:
        yield from _unless_damaged([Found(place.name, data)], stream, place)


def _unless_damaged(items: list[Item], stream: Stream, place: Place) -> list[Item]:
    if not stream.fault:
        return items
    if stream.fault == CUT_OFF and place.is_decompressed:  # perhaps only its checksum is lost
        return [*items, Notice(f"{place.name}: the file is cut off; what it holds was read")]
    return [failure(place.name, f"the file is {stream.fault}")]


def _plain(stream: Stream, place: Place, head: bytes) -> Iterator[Item]:
    """A file that is neither a binary module nor an archive."""
    if head.startswith(_APPLE_DOUBLE) and place.choice is not Choice.NAMED:
        return
    is_text = b"\0" not in head
    if is_text and (place.choice is not Choice.WALKED or is_assembly_name(place.name)):
        data = stream.rest(MAX_MODULE_BYTES)
        if data is None and place.promises_module and not place.carve:
            yield failure(place.name, TOO_LARGE)
            return
        if data and (items := _text(data, place)):
            yield from _unless_damaged(items, stream, place)
            return
    if not (place.carve or place.promises_module):
        if stream.fault and not head and place.is_decompressed:
            yield failure(place.name, f"the file is {stream.fault}")
        elif place.choice is Choice.MATCHED and (kind := diagnosis.wide_text(head)):
            yield Notice(f"{place.name}: passed over, as it is {kind}")
        return
    sample = stream.peek(diagnosis.SAMPLE_BYTES)
    count = 0
    for count, item in enumerate(_carved(stream, place) if place.carve else (), 1):  # noqa: B007
        yield item
    if count or not place.promises_module:
        return
    if stream.fault:
        yield failure(place.name, f"the file is {stream.fault}")
    elif place.carve and not is_spirv_name(place.name):
        yield Notice(f"{place.name}: carving found no modules")
    else:
        yield failure(place.name, diagnosis.diagnose(sample))


def _carved(stream: Stream, place: Place) -> Iterator[Item]:
    has_any = False
    for item in carving.carve(stream, place.name):
        has_any = True
        yield item
    if has_any and stream.fault:
        yield read_in_part(place.name, f"the file is {stream.fault}; what it holds was carved")


def _text(data: bytes, place: Place) -> list[Item]:
    assembly: list[Item] = [Found(place.name, data, is_assembly=True)]
    if is_assembly_name(place.name):  # the assembler has the better message, unless this is GLSL
        return assembly if diagnosis.is_assembly(data) or not diagnosis.identify(data) else []
    if diagnosis.opens_as_assembly(data):
        return assembly
    if written := list(textforms.written_modules(data, place.name, place.prefix)):
        return [*written]
    return assembly if place.choice is Choice.NAMED and diagnosis.is_assembly(data) else []


def _archive(entries: Iterator[Entry], place: Place) -> Iterator[Item]:
    """The members that are Fossilize's entries make up one archive for each folder."""
    folders: dict[str, foz_forms.Rewritten] = {}
    faults: list[Item] = []
    with ExitStack() as stack:

        def others() -> Iterator[Entry]:
            for entry in entries:
                place.budget.spend(_MEMBER_COST)
                path = member_name(entry.path) if isinstance(entry, Member) else ""
                if isinstance(entry, Member) and foz_forms.entry_named(path):
                    if (folder := posixpath.dirname(path)) not in folders:
                        folders[folder] = stack.enter_context(closing(foz_forms.Rewritten()))
                    faults.extend(folders[folder].add_file(place.prefix + path, entry.stream))
                else:
                    yield entry

        is_empty = True
        for item in chain(_members(others(), place), faults):
            is_empty = False
            yield item
        for folder, archive in folders.items():
            name = place.prefix + folder if folder else place.name
            yield from archive.items(name, f"{name}/" if folder else place.prefix)
    if is_empty and not folders and place.choice is Choice.NAMED:
        yield Notice(f"{place.name}: no modules in this archive")


def _members(entries: Iterator[Entry], place: Place) -> Iterator[Item]:
    links: list[Link] = []
    # An archive is read once, so a link can only be followed to a module that was kept.
    kept: dict[str, Found] = {}
    bytes_left = _LINKABLE_BYTES
    for entry in entries:
        if isinstance(entry, ArchiveFault):
            yield read_in_part(place.name, entry.cause)
        elif isinstance(entry, Link):
            links.append(entry)
        elif not is_scratch(entry.path):
            name = place.prefix + member_name(entry.path)
            inner = Place(name, f"{name}/", Choice.WALKED, place.carve, place.budget, place.depth)
            for item in unpack(entry.stream, inner):
                if isinstance(item, Found) and item.name == name and len(item.data) <= bytes_left:
                    kept[name] = item
                    bytes_left -= len(item.data)
                yield item
    for link in links:
        name = place.prefix + member_name(link.path)
        target = member_name(posixpath.normpath(link.target))
        if found := kept.get(place.prefix + target):
            place.budget.spend(len(found.data))
            kept[name] = found._replace(name=name)
            yield kept[name]
        elif is_spirv_name(name):
            yield failure(name, f"the link to {target!r} cannot be followed inside the archive")
