"""What a scan reads, and the catalogue of it: made on first use, and again after a save."""

import atexit
import os
import shutil
import tempfile
import threading
import weakref
from pathlib import Path, PurePath
from typing import NamedTuple

from spvnb.grammar import current_headers
from spvnb.io.scan.catalogue import Catalogue, build_catalogue
from spvnb.io.scan.partitions import scratch_error
from spvnb.io.scan.running import Runner, import_dask
from spvnb.io.sources import Source, plan
from spvnb.io.sources.names import printable
from spvnb.io.store.reading import Store, steps_of
from spvnb.support.files import StrPath


class Status(NamedTuple):
    """What can be said of a scan without reading anything."""

    label: str
    files: int
    stores: int
    catalogue: Catalogue | None


class Scanner:
    def __init__(
        self,
        source: Source,
        carve: bool,
        progress: bool | None,
        partition_bytes: int,
        scratch: StrPath | None,
    ) -> None:
        import_dask()
        self.runner = Runner(progress)
        self._label = printable(str(source)) if isinstance(source, str | PurePath) else ""
        self._steps = steps_of(plan(source, carve=carve))
        self._stores = [step for step in self._steps if isinstance(step, Store)]
        self.headers, self._partition_bytes = current_headers(), partition_bytes
        self._checksums = self._current_checksums()
        self._catalogue: Catalogue | None = None
        self._lock = threading.Lock()
        parent = None if scratch is None else Path(scratch).expanduser().resolve()
        try:
            if parent:
                parent.mkdir(parents=True, exist_ok=True)
            self._scratch = tempfile.mkdtemp(prefix="spvnb-scan-", dir=parent)
        except OSError as error:
            raise scratch_error(str(parent or "the temporary folder"), error) from error
        self._cleaner = weakref.finalize(self, _clean, self._scratch, os.getpid())

    def catalogue(self) -> Catalogue:
        with self._lock:
            checksums = self._current_checksums()
            if self._catalogue is None or checksums != self._checksums:
                self._catalogue = build_catalogue(
                    self._steps, self.headers, self._partition_bytes, self._scratch, self.runner
                )
                self._checksums = checksums
            return self._catalogue

    def keep_scratch(self) -> None:
        """Leave the scratch folder until the program ends, not just until the scan is dropped."""
        if self._cleaner.detach():
            atexit.register(_clean, self._scratch, os.getpid())

    def status(self) -> Status:
        files = sum(len(step) for step in self._steps if isinstance(step, list))
        return Status(self._label, files, len(self._stores), self._catalogue)

    def _current_checksums(self) -> list[str]:
        return [store.folder.manifest()["checksum"] for store in self._stores]


def _clean(scratch: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked worker must not take the files with it
        shutil.rmtree(scratch, ignore_errors=True)
