"""`spvnb doctor`: what is installed, what is missing, and the kernel cache."""

import os
import platform
import re
import sys
import time
from collections.abc import Iterator
from importlib import metadata

import click

from spvnb import __version__
from spvnb.support import toolchain
from spvnb.support.errors import SpirvError

_LIBRARIES = ("numba", "numpy", "pandas", "pyarrow", "matplotlib", "ipywidgets", "anywidget")
# What each optional library adds, and its requirement for pip.
_OPTIONAL_LIBRARIES = {
    "jupyterlab": ("a place to run the notebooks", "jupyterlab"),
    "dask": ("spvnb.scan, for corpora larger than memory", '"dask[dataframe,distributed]"'),
    "duckdb": ("SQL over exported tables", "duckdb"),
}
# What each program adds, and its flag that prints the version.
_PROGRAMS = {
    "glslang": ("the reference compiler for spvnb.compile, %%glsl and %%hlsl", "--version"),
    "glslc": ("a second compiler for those", "--version"),
    "dxc": ("Microsoft's compiler for %%hlsl", "--version"),
    "spirv-val": ("validate(), and --validate in cell magics", "--version"),
    "spirv-opt": ("optimize() and passes()", "--version"),
    "dot": ("its own layout of graphs, in place of the bundled Graphviz", "-V"),
}


@click.command("doctor", short_help="Say what is installed, and what is missing.")
@click.option("--warm", is_flag=True, help="Compile all kernels now, so that no first use waits.")
def command(warm: bool) -> None:
    """Say what is installed, what is missing, and where kernels are cached."""
    if warm:
        _warm()
        return
    sections = {
        f"spvnb {__version__}": _environment(),
        "Libraries": _libraries(),
        "Outside programs, all optional": _programs(),
        "Kernels": _kernels(),
    }
    for title, rows in sections.items():
        click.secho(title, bold=True)
        for label, text in rows:
            click.echo(f"  {label:<12}{text}")


def _missing(name: str, adds: str, advice: str) -> Iterator[tuple[str, str]]:
    yield name, f"{click.style('missing', fg='yellow')}; it adds {adds}"
    yield "", advice


def _environment() -> Iterator[tuple[str, str]]:
    from spvnb.grammar import current_headers, grammar_at
    from spvnb.support.parallel import thread_count

    yield "Python", f"{platform.python_version()}, {sys.executable}"
    yield "system", platform.platform()
    for name in sorted(os.environ):
        if name.startswith("SPVNB_"):
            yield "setting", f"{name}={os.environ[name]}"
    yield "threads", str(thread_count())
    yield "grammar", f"SPIR-V {grammar_at(current_headers()).version}"


def _libraries() -> Iterator[tuple[str, str]]:
    for name in (*_LIBRARIES, *_OPTIONAL_LIBRARIES):
        try:
            yield name, metadata.version(name)
        except metadata.PackageNotFoundError:
            adds, requirement = _OPTIONAL_LIBRARIES.get(name, ("what spvnb needs to work", name))
            yield from _missing(name, adds, f"pip install {requirement}")
    yield from _slang()


def _slang() -> Iterator[tuple[str, str]]:
    from spvnb.text.compilers import slang

    if (library := slang.find_library()) is None:
        adds = "%%slang, and %%glsl and %%hlsl with no outside program"
        yield from _missing("slangpy", adds, slang.INSTALL_COMMAND)
        return
    try:
        yield "slangpy", f"{slang.version()}, {library}"
    except SpirvError as error:
        yield "slangpy", f"{click.style('broken', fg='red')}; {error}"


def _programs() -> Iterator[tuple[str, str]]:
    for name, (adds, flag) in _PROGRAMS.items():
        # Older packages have glslang only under its former name.
        path = toolchain.find(name) or toolchain.find(f"{name}Validator")
        if path is None:
            yield from _missing(
                name,
                adds,
                toolchain.install_advice(name).removeprefix("; ") or "it comes with the Vulkan SDK",
            )
            continue
        try:
            done = toolchain.run(path, [flag], timeout=10)
        except SpirvError as error:
            yield name, f"{click.style('broken', fg='red')}; {error}"
        else:
            version = re.search(rb"\d+(\.\d+)+", done.stdout + done.stderr)
            yield name, f"{version[0].decode()}, {path}" if version else path


def _kernels() -> Iterator[tuple[str, str]]:
    from spvnb.support.kernel_cache import cache_entries, cache_fault, cache_folder

    entries = len(cache_entries())
    yield "cache", f"{cache_folder()}, with {entries} {'entry' if entries == 1 else 'entries'}"
    yield "", cache_fault() or "`spvnb doctor --warm` compiles those that it lacks"


def _warm() -> None:
    from spvnb.cli import warming
    from spvnb.support.kernel_cache import cache_fault, cache_folder

    if fault := cache_fault():
        raise SpirvError(fault)
    start = time.monotonic()
    with click.progressbar(warming.warm(), len(warming.STEPS), "Compiling kernels") as steps:
        ready = set[str]().union(*steps)
    seconds = time.monotonic() - start
    click.echo(f"{len(ready)} kernels are ready in {cache_folder()}, after {seconds:.0f} s")
