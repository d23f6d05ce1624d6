"""A shader's text, and what its file's name and place say about how to compile it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from spvnb.support.errors import SpirvError, reason
from spvnb.support.files import StrPath
from spvnb.text.compilers.job import STAGE_SUFFIXES, stage_suffix


class ShaderSource(NamedTuple):
    """The first fields of a `Job`."""

    name: str
    text: bytes
    stage: str
    language: str
    include_folders: list[Path]


def shader_source(
    source: StrPath,
    stage: str | None,
    language: str | None,
    include: StrPath | Iterable[StrPath],
    name: str | None,
) -> ShaderSource:
    """A `str` is the shader itself, and any other `source` is its file."""
    if isinstance(source, str):
        text, path = source.encode(errors="backslashreplace"), None
        if "\n" not in source and "(" not in source and source.strip():
            raise SpirvError(f"{source[:80]!r} is not a shader; give a file as a pathlib.Path")
    else:
        path = Path(source)
        try:
            text = path.read_bytes()
        except OSError as error:
            raise SpirvError(f"cannot be read: {reason(error)}", source=str(path)) from None
    suffixes = path.name.lower().split(".")[1:] if path else []
    stage = stage or next((each for each in suffixes if each in STAGE_SUFFIXES), None)
    language = language or next((each for each in ("hlsl", "slang") if each in suffixes), "glsl")
    if stage is None and language != "slang":
        raise SpirvError(f"the stage is needed: one of {', '.join(STAGE_SUFFIXES)}")
    stage = stage_suffix(stage) if stage else ""
    folders = [include] if isinstance(include, str | os.PathLike) else list(include)
    # Where nothing needs the folder it is left out, as debug information may record it.
    if b"include" in text or (language == "slang" and b"import" in text):
        folders.insert(0, path.parent if path else Path())
    return ShaderSource(
        name or (path.name if path else f"shader.{stage or language}"),
        text,
        stage,
        language,
        [Path(folder).expanduser().resolve() for folder in folders],
    )
