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
from spvnb.transform.embedding import with_sources, without_folder

if TYPE_CHECKING:
    from spvnb.api.results.listing import Listing


def assemble(
    text: "str | bytes | Listing", *, name: str = "<assembly>", target_env: str | None = None
) -> Module:
    """Make a module from assembly text, as `spirv-as --preserve-numeric-ids` does.

    `%12` keeps its number, and names such as `%main` fill the gaps. It needs no outside program.

    Parameters
    ----------
    text : str, bytes or Listing
        The assembly itself. For a file, use `spvnb.read`.
    name : str, default "<assembly>"
        The module's name, which errors give too.
    target_env : str, optional
        An environment, such as `"vulkan1.2"` or `"spv1.4"`, that sets the version. By default the
        version is that of a `; Version:` comment at the top, or else 1.6.

    Returns
    -------
    Module
        The module. It has not been validated.

    Raises
    ------
    SpirvError
        For a mistake in the text, with its `line` and `column`.

    Examples
    --------
    >>> module = spvnb.assemble('''
    ...     OpCapability Shader
    ...     OpMemoryModel Logical GLSL450
    ...     %float = OpTypeFloat 32
    ...     %half = OpConstant %float 0.5
    ... ''')
    >>> module.constants[["id", "type", "value"]]
       id type  value
    0   2  f32    0.5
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
    """Compile a shader in GLSL, HLSL or Slang to a module, with a compiler that is installed.

    Parameters
    ----------
    source : str or pathlib.Path
        A `str` is the shader's text, and a `pathlib.Path` is its file.
    stage : str, optional
        `"vert"`, `"frag"`, `"comp"` and so on, or a name such as `"Fragment"`. A file's suffixes
        give it. Slang needs none: without one, the module has every entry point that
        `[shader(...)]` marks.
    language : {"glsl", "hlsl", "slang"}, optional
        By default what a file's suffixes say, or else GLSL.
    entry_point : str, default "main"
        The function to compile in HLSL and Slang, and the name that `main` gets in GLSL.
    target_env : str, optional
        Such as `"vulkan1.3"` or `"spv1.4"`. By default it is `"vulkan1.0"`, or `"vulkan1.2"` for
        mesh and ray stages and with the Slang compiler.
    defines : dict, optional
        Macros, with their values.
    optimize : bool or "size", default False
        True optimises for speed, and `"size"` for size.
    debug : bool or "nonsemantic", default True
        True embeds the source and its lines, which `module.source_view()` shows. `"nonsemantic"`
        adds types and scopes.
    include : str, path-like or iterable of those, optional
        Folders for `#include` and `import`. Those look first beside the file or, for text, in the
        working folder.
    flags : str or sequence of str, optional
        Flags that are passed on to the compiler.
    compiler : {"glslang", "glslc", "dxc", "slang", "slang-glslang"}, optional
        By default the first of these that is installed and has the options asked for: `dxc` (for
        HLSL), `glslang` and `glslc` from PATH, then from the slangpy package `slang-glslang` (for
        GLSL) and `slang`.
    name : str, optional
        The module's name. By default it is the file's, or one such as `shader.frag`.

    Returns
    -------
    Module
        The module. Its `generator` tells what wrote it.

    Raises
    ------
    SpirvError
        For a mistake in the shader, with its `line` and a note of the compiler; or if no installed
        compiler can do what is asked.

    Examples
    --------
    >>> source = '''#version 450
    ... layout(location = 0) in float x;
    ... layout(location = 0) out float y;
    ... void main() { y = x * SCALE; }
    ... '''
    >>> module = spvnb.compile(source, "frag", defines={"SCALE": 3.0})  # needs glslang
    >>> module.run({"x": 2.0}).value("y")
    6.0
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
    batch = with_sources(without_folder(batch, scratch), outcome.sources)
    return Module(Contents.of(batch)), outcome.compiler
