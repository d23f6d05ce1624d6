"""Writers of the containers that modules are kept in, for tests, fuzzing and benchmarks."""

import base64
import bz2
import gzip
import io
import json
import lzma
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import zstandard

from spvnb.io import sources

EXAMPLES = Path(__file__).parents[2] / "corpora/modules"
ONE, TWO, THREE = (
    (EXAMPLES / name).read_bytes()
    for name in ("teaching/for.frag.spv", "teaching/triangle.vert.spv", "glsl/pbr.frag.spv")
)
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstandard.ZstdCompressor(write_checksum=True).compress,
}
FOZ_HEADER = b"\x81FOSSILIZEDB\0\0\0\x06"


class Outcome:
    """All that reading a source gives."""

    def __init__(self, source, **options):
        items = list(sources.read(sources.plan(source, **options)))
        self.found = [item for item in items if isinstance(item, sources.Found)]
        self.modules = {item.name: item.data for item in self.found}
        self.failures = {i.name: str(i.error) for i in items if isinstance(i, sources.Failure)}
        self.notices = [item.message for item in items if isinstance(item, sources.Notice)]


def cleanly(source, **options):
    """The names and bytes in a source that must give no complaint."""
    outcome = Outcome(source, **options)
    assert (outcome.failures, outcome.notices) == ({}, [])
    assert len(outcome.found) == len(outcome.modules)
    return outcome.modules


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def words_of(data):
    return struct.unpack(f"<{len(data) // 4}I", data)


def swapped(data):
    return struct.pack(f">{len(data) // 4}I", *words_of(data))


class _Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError("a pipe cannot seek")


def zipped(members, method=zipfile.ZIP_DEFLATED, *, streamed=False, zip64=False):
    """A zip of (name, bytes) pairs. A `streamed` one states each size after the data."""
    file = _Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in members:
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(data)
    return file.getvalue()


def tarred(members):
    """A tar of (name, bytes) pairs. A (kind, target) in place of bytes makes a link."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            if isinstance(data, tuple):
                info.type, info.linkname = data
                data = b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return file.getvalue()


def varints(words):
    packed = bytearray()
    for word in words:
        while word > 0x7F:
            packed.append(word & 0x7F | 0x80)
            word >>= 7
        packed.append(word)
    return bytes(packed)


def foz_json(**fields):
    return json.dumps({"version": 6, **fields}, separators=(",", ":")).encode()


def foz_entry(tag, key, payload, *, deflate=True, crc=None):
    stored = zlib.compress(payload) if deflate else payload
    crc = zlib.crc32(stored) if crc is None else crc
    sizes = struct.pack("<4I", len(stored), 2 if deflate else 1, crc, len(payload))
    return b"%024x%016x" % (tag, key) + sizes + stored


def module_payload(key, data, packed=None):
    packed = varints(words_of(data)) if packed is None else packed
    fields = {"varintOffset": 0, "varintSize": len(packed), "codeSize": len(data), "flags": 0}
    return foz_json(shaderModules={f"{key:016x}": fields}) + b"\0" + packed


def foz_module(key, data, **options):
    return foz_entry(4, key, module_payload(key, data), **options)


def foz_application(key=1, **names):
    return foz_entry(0, key, foz_json(applicationInfo=names))


def foz_link(application, module):
    link = {"application": f"{application:016x}", "tag": 4, "hash": f"{module:016x}"}
    return foz_entry(8, application << 32 | module, foz_json(link=link))


def foz_stage(bit, module, values=None, name="main"):
    """`values` has the bytes of each specialization constant, by id."""
    stage = {"flags": 0, "name": name, "module": f"{module:016x}", "stage": bit}
    if values:
        data, entries = b"", []
        for spec_id, value in values.items():
            entries.append({"offset": len(data), "size": len(value), "constantID": spec_id})
            data += value
        text = base64.b64encode(data).decode()
        stage["specializationInfo"] = {"dataSize": len(data), "data": text, "mapEntries": entries}
    return stage


def pipeline_payload(tag, key, *stages, libraries=(), flags=0, **state):
    """Tag 6 is graphics, 7 compute and 9 ray tracing."""
    null, linked = "0" * 16, {"libraries": [f"{library:016x}" for library in libraries]}
    fields = {"flags": flags, "basePipelineHandle": null, "basePipelineIndex": -1, "layout": null}
    fields |= state | ({"stage": stages[0]} if tag == 7 else {"stages": stages})
    if tag == 6:
        fields |= {"renderPass": null, "subpass": 0}
        fields |= {"pNext": [linked | {"sType": 1000290000}]} if libraries else {}
    elif tag == 9:
        fields |= {"maxPipelineRayRecursionDepth": 1}
        fields |= {"libraryInfo": linked} if libraries else {}
    kind = {6: "graphics", 7: "compute", 9: "raytracing"}[tag]
    return foz_json(**{f"{kind}Pipelines": {f"{key:016x}": fields}})


def foz_pipeline(tag, key, *stages, **options):
    return foz_entry(tag, key, pipeline_payload(tag, key, *stages, **options))


def foz(*entries):
    return FOZ_HEADER + b"".join(entries)
