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
from spvnb.text.compilers.job import Job
from spvnb.text.compilers.running import run_compiler
from spvnb.text.shader_source import shader_source
from spvnb.transform.embedding import with_plain_names, with_sources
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
    language: Literal["glsl", "hlsl", "slang"] | None = None,
    entry_point: str = "main",
    target_env: str | None = None,
    defines: Mapping[str, object] | None = None,
    optimize: bool | Literal["size"] = False,
    debug: bool | Literal["nonsemantic"] = True,
    include: StrPath | Iterable[StrPath] = (),
    flags: str | Sequence[str] = (),
    compiler: Literal["glslang", "glslc", "dxc", "slang", "slang-glslang"] | None = None,
    name: str | None = None,
) -> Module:
    """The module for a shader's text, or for the file at a `pathlib.Path`.

    `stage` is "vert", "frag", "comp" and so on, or a name such as "Fragment". A file's suffixes
    give its stage and `language`; text is GLSL unless `language` is "hlsl" or "slang". Slang needs
    no stage: without one, the module has every entry point that `[shader(...)]` marks.
    `entry_point` is the function to compile in HLSL and Slang, and the name that `main` gets in
    GLSL. `target_env` is "vulkan1.0" unless given, or "vulkan1.2" for mesh and ray stages and with
    the Slang compiler. `defines` maps macros to their values. `optimize` is True for speed or
    "size". `debug` embeds the source and its lines, which `module.source_view()` shows;
    "nonsemantic" adds types and scopes. `#include` and `import` look beside the file (for text, in
    the working folder), then in the folders of `include`. `flags` are passed on, and `name` is the
    module's.

    Unless `compiler` names one, it is the first of these that is installed and has the options
    asked for: dxc (for HLSL), glslang and glslc from PATH, then from the slangpy package
    "slang-glslang" (for GLSL) and "slang". `module.modules["generator"]` tells what wrote the
    module. A mistake raises a `SpirvError` with its `line`, and with a note of the compiler.

        spvnb.compile("[numthreads(64, 1, 1)] void main() {}", "comp", language="slang")
    """
    job = Job(
        *shader_source(source, stage, language, include, name),
        entry_point=entry_point,
        target_env=target_env,
        defines=defines or {},
        optimize=optimize,
        debug=debug,
        flags=shlex.split(flags) if isinstance(flags, str) else flags,
    )
    return compile_job(job, compiler)[0]


def compile_job(job: Job, compiler: str | None) -> tuple[Module, str]:
    """The module, and the name of the compiler that ran."""
    outcome, scratch = run_compiler(job, compiler)
    for note in outcome.warnings:
        warn(str(note))
    batch = decode_one(job.name, outcome.binary, current_headers())
    batch = with_sources(with_plain_names(without_folder(batch, scratch), scratch), outcome.sources)
    return Module(Contents.of(batch)), outcome.compiler
