"""Fossilize's other forms: a file for each entry, in a zip or a folder, and one JSON document.

Each is rewritten as an archive in a temporary file, so that one reader serves them all.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any

from spvnb.io.sources import foz
from spvnb.io.sources import foz_entries as entries
from spvnb.io.sources.foz_entries import APPLICATION, LINK, MODULE, PIPELINE_LISTS
from spvnb.io.sources.model import TOO_LARGE, Choice, EntryFiles, Item, Origin, failure
from spvnb.io.sources.streams import SPOOL_IN_MEMORY, Budget, Stream

_LISTS = {MODULE: "shaderModules", **PIPELINE_LISTS}
_ENTRY_NAME = re.compile(
    r"0([0-9a])\.([0-9a-f]{16})\.json|0{23}([0-9a])([0-9a-f]{16})", re.IGNORECASE
).fullmatch
_FIRST_FIELDS = "|".join(["applicationInfo", *_LISTS.values()]).encode()
is_document = re.compile(
    rb'\s*\{\s*(?:"version"\s*:\s*\d+\s*,\s*)?"(?:%b)"\s*:\s*\{' % _FIRST_FIELDS
).match
"""Whether a file that starts with these bytes is Fossilize's JSON."""


def entry_named(path: str) -> tuple[bytes, bytes] | None:
    """The tag and hash of the entry that a file of this name holds, in a folder or in a zip."""
    if not (match := _ENTRY_NAME(path.rpartition("/")[2])):
        return None
    tag, key = (part.lower().encode() for part in match.groups() if part)
    return tag.zfill(24), key


def with_entries_grouped(origins: list[Origin], label: str) -> list[Origin]:
    """The entry files of each folder as one origin. `label` names the folder that was asked for."""
    folders: dict[str, list[Origin]] = {}
    others = []
    for origin in origins:
        if origin.choice is not Choice.NAMED and entry_named(origin.name):
            folders.setdefault(origin.name.rpartition("/")[0], []).append(origin)
        else:
            others.append(origin)
    return others + [
        Origin(folder or label, EntryFiles(files), Choice.WALKED, alone=not folder)
        for folder, files in folders.items()
    ]


class Rewritten:
    """An archive that is put together from the entries of another form. It must be closed."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.SpooledTemporaryFile(SPOOL_IN_MEMORY)  # noqa: SIM115
        self._file.write(entries.FILE_HEADER)

    def add(self, tag: bytes, key: bytes, payload: bytes) -> None:
        self._file.write(entries.entry(tag, key, payload))

    def add_file(self, name: str, stream: Stream) -> Iterator[Item]:
        """Take in a file that `entry_named` knows, or give its failure."""
        tag, key = entry_named(name) or (b"", b"")
        if tag not in (APPLICATION, LINK, *_LISTS):
            return
        payload = stream.rest(entries.MAX_PAYLOAD_BYTES)
        if payload is not None and not stream.fault:
            self.add(tag, key, payload)
        elif tag in _LISTS:  # the other entries only label modules
            yield failure(name, f"the file is {stream.fault or TOO_LARGE}")

    def items(self, name: str, prefix: str) -> Iterator[Item]:
        size = self._file.tell()
        self._file.seek(0)
        stream = Stream.of(self._file, size)
        return foz.items(stream, name, prefix, Budget(stream))

    def close(self) -> None:
        self._file.close()


def document_items(stream: Stream, name: str, prefix: str, budget: Budget) -> Iterator[Item]:
    """What one JSON document holds. A damaged module or pipeline in it fails alone."""
    with closing(Rewritten()) as archive:
        if cause := _split(stream, archive, budget):
            yield failure(name, cause)
        else:
            yield from archive.items(name, prefix)


def _split(stream: Stream, archive: Rewritten, budget: Budget) -> str | None:
    """Give the archive an entry for each thing in the document, or else say what is wrong."""
    payload = stream.rest(entries.MAX_PAYLOAD_BYTES)
    if payload is None or stream.fault:
        return f"the file is {stream.fault or TOO_LARGE}"
    varints = b"\0" + payload.partition(b"\0")[2]
    try:
        document = entries.parse(payload)
        if (version := document["version"]) not in entries.VERSIONS:
            return f"Fossilize version {version!r:.20} is not supported, only 5 and 6"
        if "applicationInfo" in document:
            archive.add(APPLICATION, b"0" * 16, _json(applicationInfo=document["applicationInfo"]))
        for tag, field in _LISTS.items():
            for key, value in document.get(field, {}).items():
                part = _json(**{field: {key: value}}) + varints * (tag == MODULE)
                budget.spend(len(part))
                archive.add(tag, b"%016x" % (int(key, 16) % 2**64), part)
    except entries.JSON_ERRORS as error:
        return entries.json_fault(error).replace("entry's", "file's", 1)
    return None


def _json(**fields: Any) -> bytes:
    return json.dumps(fields).encode()
