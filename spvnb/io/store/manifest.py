"""The list of a store's files, and reading those files with their checksums checked.

docs/large-corpora.md specifies the format. Every version that was ever written must stay readable.
"""

import hashlib
import json
import posixpath
from pathlib import Path
from typing import Any

import pyarrow as pa

from spvnb.io.sources.model import StoreFolder
from spvnb.io.sources.saved import DATA_FILE, FORMAT, MANIFEST
from spvnb.support.errors import SpirvError, reason

VERSION = 2

Json = dict[str, Any]


class Folder(StoreFolder):
    """A store's folder, opened for reading."""

    def read(self, name: str) -> bytes:
        if self.system is None:
            return Path(self.path, name).read_bytes()
        return bytes(self.system.cat_file(posixpath.join(self.path, name)))

    def manifest(self) -> Json:
        """The manifest of a finished, undamaged store of a version that this release knows."""
        try:
            manifest = json.loads(self.read(MANIFEST))
        except (ValueError, RecursionError) as error:
            raise self.damaged(f"{MANIFEST} is not JSON") from error
        except Exception as error:  # each file system has errors of its own
            cause = f"cannot read {MANIFEST}: {reason(error)}"
            raise SpirvError(cause, source=self.label) from error
        if is_newer(manifest):
            raise SpirvError(
                f"the corpus was saved in format version {manifest['version']}, and this release "
                f"reads up to version {VERSION}; upgrade spvnb",
                source=self.label,
            )
        if not isinstance(manifest, dict) or manifest.get("checksum") != _checksum(manifest):
            raise self.damaged(f"{MANIFEST} does not match its checksum")
        if manifest.get("unfinished"):
            cause = "the first save to this folder has not finished; if it was stopped, save again"
            raise SpirvError(cause, source=self.label)
        return manifest

    def table(self, entry: Json, columns: list[str] | None = None) -> pa.Table:
        """The Parquet file that an entry of the manifest describes."""
        import pyarrow.parquet as pq

        name = entry["file"]
        if not DATA_FILE.fullmatch(name):
            raise self.damaged(f"{name!r} is not the name of a store's file")
        try:
            data = self.read(name)
        except FileNotFoundError as error:
            if name in json.dumps(self.manifest()):
                raise self.damaged(f"{name} is missing") from error
            cause = "another corpus was saved here while this one was being read; try again"
            raise SpirvError(cause, source=self.label) from error
        except Exception as error:
            raise SpirvError(f"cannot read {name}: {reason(error)}", source=self.label) from error
        if len(data) != entry["bytes"]:
            raise self.damaged(f"{name} has {len(data):,} bytes, not {entry['bytes']:,}")
        if hashlib.sha256(data).hexdigest() != entry["sha256"]:
            raise self.damaged(f"{name} does not match its checksum")
        return pq.ParquetFile(pa.BufferReader(data)).read(columns, use_threads=False)


def is_newer(manifest: object) -> bool:
    version = manifest.get("version") if isinstance(manifest, dict) else None
    return isinstance(version, int) and version > VERSION


def describe(kind: str, data: bytes, rows: int) -> Json:
    """A file's entry. It is named by its content, so no save ever changes a file that is in use."""
    digest = hashlib.sha256(data).hexdigest()
    name = f"spvnb-{kind}-{digest[:16]}.parquet"
    return {"file": name, "rows": rows, "bytes": len(data), "sha256": digest}


def manifest_bytes(**fields: Any) -> bytes:
    manifest = {"format": FORMAT, "version": VERSION, **fields}
    return json.dumps(manifest | {"checksum": _checksum(manifest)}, indent=1).encode() + b"\n"


def _checksum(manifest: Json) -> str:
    fields = {key: value for key, value in manifest.items() if key != "checksum"}
    canonical = json.dumps(fields, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
