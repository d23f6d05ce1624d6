"""`compile`: GLSL or HLSL to a module."""

import os
import shlex
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from spvnb.api.module import Module
from spvnb.binary.decoding import decode_one
from spvnb.grammar import Op, current_headers
from spvnb.io.loading.contents import Contents
from spvnb.ir.index import module_index
from spvnb.support.errors import SpirvError, SpirvWarning
from spvnb.support.files import StrPath
from spvnb.text.compilers import STAGE_SUFFIXES, Job, run_compiler, stage_suffix
from spvnb.transform.rewrite import Rewrite, encode


def compile(
    source: str | os.PathLike[str],
    stage: str | None = None,
    *,
    language: Literal["glsl", "hlsl"] | None = None,
    entry_point: str = "main",
    target_env: str | None = None,
    defines: Mapping[str, object] | None = None,
    optimize: bool | Literal["size"] = False,
    debug: bool | Literal["nonsemantic"] = True,
    include: StrPath | Iterable[StrPath] = (),
    flags: str | Sequence[str] = (),
    compiler: Literal["glslang", "glslc"] | None = None,
    name: str | None = None,
) -> Module:
    """The module for a shader's text, or for the file at a `pathlib.Path`.

    `stage` is "vert", "frag", "comp" and so on, or a name such as "Fragment". A file's suffixes
    give its stage and `language`; text is GLSL unless `language="hlsl"`. `entry_point` is the
    function to compile in HLSL, and the name that `main` gets in GLSL. `target_env` is "vulkan1.0",
    or "vulkan1.2" for mesh and ray stages, unless given. `defines` maps macros to their values.
    `optimize` is True for speed or "size". `debug` embeds the source and its lines, which
    `module.source_view()` shows; "nonsemantic" adds types and scopes. `#include` looks beside the
    file (for text, in the working folder), then in the folders of `include`. `flags` are passed on.

    Runs glslang, or else glslc, from PATH. A mistake raises a `SpirvError` with its `line`.
    """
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
    job = Job(
        name=name or (path.name if path else f"shader.{stage}"),
        source=text,
        stage=stage,
        language=language or ("hlsl" if "hlsl" in suffixes else "glsl"),
        entry_point=entry_point,
        target_env=target_env,
        defines=defines or {},
        optimize=optimize,
        debug=debug,
        include_folders=[Path(folder).expanduser().resolve() for folder in folders],
        flags=shlex.split(flags) if isinstance(flags, str) else flags,
    )
    binary, notes, scratch = run_compiler(job, compiler)
    for note in notes:
        warnings.warn(str(note), SpirvWarning, stacklevel=2)
    module = Module(Contents.of(decode_one(job.name, binary, current_headers())))
    return _without_folder(module, scratch)


def _without_folder(module: Module, folder: str) -> Module:
    """Non-semantic debug information records the working folder, and no flag prevents that."""
    strings = module_index(module._batch).all_of(Op.String)
    recorded = [each for each in strings if each.string(2) == folder]
    if not recorded:
        return module
    rewrite = Rewrite(module._batch)
    for position, _, words in recorded:
        rewrite.replace(position, [encode(Op.String, words[1], ord("."))])
    return Module(Contents.of(decode_one(module.name, rewrite.words()[0], module._headers)))
