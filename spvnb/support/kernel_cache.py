"""Compiled kernels on disk.

The cache only ever saves time. An entry that cannot be read is compiled again, and one that cannot
be written is left out. It replaces numba's own, which misses a change in another file, fails where
it cannot write, and can mix up the entries of processes that compile at once. That takes private
parts of numba, so pyproject.toml allows only the versions that CI runs.
"""

import os
import pickle
import time
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from spvnb.support.errors import SpirvError, reason
from spvnb.support.files import write_atomically
from spvnb.support.kernel_keys import kernel_key

_UNUSED_SECONDS = 30 * 24 * 3600


def cache_folder() -> Path:
    """Where compiled kernels are kept: under `NUMBA_CACHE_DIR`, or else in the user's cache."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir(), "spvnb")


def cache_entries() -> list[Path]:
    return list(cache_folder().glob("*.kernel"))


def cache_fault() -> str | None:
    """Why the cache cannot be written, or None if it can."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=cache_folder()) as probe:
            probe.write(bytes(1 << 16))
    except OSError as error:
        return (
            f"{cache_folder()} cannot be written ({reason(error)}), so each process compiles "
            "what it needs; set NUMBA_CACHE_DIR to a folder that can"
        )
    return None


class KernelCache(NullCache):  # type: ignore[misc]
    """One file for each key, so that there is no index for processes to race on."""

    def __init__(self, compiled: Any) -> None:
        self._kernel = compiled
        self.name = f"{compiled.__module__}.{compiled.__name__}"

    def _path(self, signature: Any) -> Path:
        processor = self._kernel.targetctx.codegen().magic_tuple()
        key = kernel_key(self._kernel, signature, processor)
        return cache_folder() / f"{self.name}-{key}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature)
        try:
            # zlib's checksum keeps damaged machine code from being run.
            pickled = zlib.decompress(path.read_bytes())
        except (OSError, zlib.error):
            return None
        with suppress(OSError):
            os.utime(path)
        # A refresh registers all that numba can compile, which takes a second and imports SciPy.
        # Compiled code needs it only to call numba's runtime, which kernels do without.
        if b"NRT_" in pickled:
            context.refresh()
        return CompileResult._rebuild(context, *pickle.loads(pickled))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        path = self._path(signature)
        with suppress(OSError, SpirvError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, zlib.compress(dumps(result._reduce()), 1))
            _remove_unused()


def _remove_unused() -> None:
    """Without this, every upgrade would leave its kernels behind for ever."""
    for entry in cache_entries():
        if entry.stat().st_mtime < time.time() - _UNUSED_SECONDS:
            entry.unlink()
