"""Reading text, and writing files so that a reader sees the old or the new, never a part."""

import os
import re
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spvnb.support.errors import SpirvError, reason

StrPath = str | os.PathLike[str]


_SCRATCH = re.compile(r"(\A|/)\.spvnb-[0-9a-f]{16}\.tmp\Z")


def text_of(data: bytes) -> str:
    """A text file's content, which is UTF-8. Any other byte stays, as a surrogate escape."""
    return data.decode("utf-8-sig", errors="surrogateescape")


def is_scratch(path: str) -> bool:
    """Is this a file of `replacing`? It may be half written, or left by a killed process."""
    return path.endswith(".tmp") and _SCRATCH.search(path) is not None


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends well.

    A file that is replaced keeps its permissions.
    """
    target = Path(path).expanduser()
    try:
        if target.is_char_device() or target.is_fifo():  # renaming would destroy /dev/null
            yield target
            return
        target = target.resolve()
        scratch = target.with_name(f".spvnb-{secrets.token_hex(8)}.tmp")
        try:
            with permissions_of(target, scratch):
                yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SpirvError(f"cannot write: {reason(error)}", source=str(path)) from error


@contextmanager
def permissions_of(model: Path, path: Path) -> Iterator[None]:
    """Give the new file that the block writes at `path` the mode and owner of `model`, if any."""
    if not model.is_file():
        yield
        return
    status = model.stat()
    path.touch(0o600, exist_ok=False)  # Nobody else may open it before it has its mode.
    yield
    if sys.platform != "win32":
        for owner in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):  # Only root can give a file away.
                os.chown(path, *owner)
    with suppress(OSError):  # Some file systems have no modes.
        path.chmod(stat.S_IMODE(status.st_mode))


def write_atomically(path: StrPath, content: bytes | str) -> None:
    """Write bytes, or text as UTF-8."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
