"""`assemble` and `compile`: from text to a module."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from spvnb.api.module import Module
from spvnb.binary.decoding import decode_one
from spvnb.grammar import current_headers
from spvnb.io.loading.contents import Contents
from spvnb.support.errors import warn
from spvnb.support.files import StrPath
from spvnb.text.assembler.assembling import assemble_file, assembly_bytes
from spvnb.text.compilers import Job, run_compiler
from spvnb.text.shader_source import shader_source
from spvnb.transform.working_folder import without_folder

if TYPE_CHECKING:
    from spvnb.api.results.listing import Listing


def assemble(
    text: "str | bytes | Listing", *, name: str = "<assembly>", target_env: str | None = None
) -> Module:
    """The module for assembly text, as `spirv-as --preserve-numeric-ids` makes it.

    `%12` keeps its number, and names such as `%main` fill the gaps. The version is that of
    `target_env` ("vulkan1.2", "spv1.4", ...), or else of a `; Version:` comment at the top, or else
    1.6. A `SpirvError` gives the `line` and `column` of a mistake. For a file, use `spvnb.read`.
    """
    if not isinstance(text, str | bytes) and not hasattr(text, "positions"):
        raise TypeError(f"assemble takes text, not a {type(text).__name__}; see spvnb.read")
    data = assembly_bytes(name, text) if isinstance(text, str) else bytes(text)
    headers = current_headers()
    binary = assemble_file(name, data, headers, target_env=target_env)
    return Module(Contents.of(decode_one(name, binary, headers)))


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
    shader = shader_source(source, stage, include)
    job = Job(
        name=name or shader.name,
        source=shader.text,
        stage=shader.stage,
        language=language or shader.language,
        entry_point=entry_point,
        target_env=target_env,
        defines=defines or {},
        optimize=optimize,
        debug=debug,
        include_folders=shader.include_folders,
        flags=shlex.split(flags) if isinstance(flags, str) else flags,
    )
    binary, notes, scratch = run_compiler(job, compiler)
    for note in notes:
        warn(str(note))
    batch = decode_one(job.name, binary, current_headers())
    return Module(Contents.of(without_folder(batch, scratch)))
