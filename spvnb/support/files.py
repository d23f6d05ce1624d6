"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spvnb.support.errors import SpirvError

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends well."""
    target = Path(path).expanduser()
    try:
        if target.is_char_device() or target.is_fifo():  # renaming would destroy /dev/null
            yield target
            return
        target = target.resolve()
        scratch = target.with_name(f".spvnb-{secrets.token_hex(8)}.tmp")
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SpirvError(f"cannot write: {error.strerror or error}", source=str(path)) from error


def write_atomically(path: StrPath, content: bytes | str) -> None:
    """Write bytes, or text as UTF-8."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
