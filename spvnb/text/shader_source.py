"""A shader's text, and what its file's name and place say about how to compile it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from spvnb.support.errors import SpirvError
from spvnb.support.files import StrPath
from spvnb.text.compilers import STAGE_SUFFIXES, stage_suffix


class ShaderSource(NamedTuple):
    name: str
    text: bytes
    stage: str
    language: str
    include_folders: list[Path]


def shader_source(
    source: StrPath, stage: str | None, include: StrPath | Iterable[StrPath]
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
            raise SpirvError(f"cannot be read: {error.strerror}", source=str(path)) from None
    suffixes = path.name.lower().split(".")[1:] if path else []
    stage = stage or next((each for each in suffixes if each in STAGE_SUFFIXES), None)
    if stage is None:
        raise SpirvError(f"the stage is needed: one of {', '.join(STAGE_SUFFIXES)}")
    stage = stage_suffix(stage)
    folders = [include] if isinstance(include, str | os.PathLike) else list(include)
    if b"include" in text:  # otherwise left out, as debug information may record it
        folders.insert(0, path.parent if path else Path())
    return ShaderSource(
        path.name if path else f"shader.{stage}",
        text,
        stage,
        "hlsl" if "hlsl" in suffixes else "glsl",
        [Path(folder).expanduser().resolve() for folder in folders],
    )
