"""`read`, `load` and `examples`: where modules come from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from spvnb.api.base import Loaded
from spvnb.api.corpus import Corpus
from spvnb.api.module import Module
from spvnb.io.opening import load_corpus, load_module
from spvnb.io.sources import Source
from spvnb.support.errors import SpirvError


def read(source: Source) -> Module:
    """Read one module.

    What is odd about the module becomes a warning. Reading is not validation: see
    `Module.validate`.

    Parameters
    ----------
    source : str, path-like, bytes or file
        A path, URL, bytes or a file opened with `"rb"`, in any form that `load` takes: a binary,
        `.spvasm` text, a C array, a hex dump, or an archive of one module.

    Returns
    -------
    Module
        The module, named as its file is.

    Raises
    ------
    SpirvError
        If the source cannot be read, or does not hold exactly one module.

    See Also
    --------
    load : Reads many modules.

    Examples
    --------
    >>> spvnb.examples()["glsl/blur.frag.spv"].save("blur.frag.spv")
    >>> spvnb.read("blur.frag.spv")
    <spvnb.Module 'blur.frag.spv': Fragment, 145 instructions, 2,280 bytes>
    """
    return Module(load_module(source))


def load(
    source: Source,
    *,
    errors: Literal["collect", "raise"] = "collect",
    carve: bool = False,
    progress: bool | None = None,
) -> Corpus:
    """Load many modules into memory, as a corpus.

    In a folder or an archive, files are picked by their first bytes, whatever they are called, and
    `.spvasm` files are assembled.

    Parameters
    ----------
    source : str, path-like, bytes, file, list or dict
        A file, folder, glob, URL, archive (zip, tar or a Fossilize cache) or saved corpus; a list
        of those; or a dict of names to bytes.
    errors : {"collect", "raise"}, default "collect"
        With `"collect"`, a module that cannot be read becomes a row of `corpus.errors`, with one
        warning for all. `"raise"` stops at the first.
    carve : bool, default False
        Look for modules inside any binary file, such as a program or an asset pack.
    progress : bool, optional
        Force the progress bar on or off. By default a load that takes over two seconds shows one.

    Returns
    -------
    Corpus
        The modules, each named by its path below the folder or inside the archive.

    Raises
    ------
    SpirvError
        If a path does not exist or a glob matches nothing; with `errors="raise"`, also for a module
        that cannot be read.

    See Also
    --------
    read : Reads one module.
    scan : Works on more modules than fit in memory.

    Examples
    --------
    >>> files = spvnb.examples().select("glsl/pbr.*").write("shaders")
    >>> spvnb.load("shaders").modules[["stages", "num_instructions"]]
                         stages  num_instructions
    module
    glsl/pbr.frag.spv  Fragment               560
    glsl/pbr.vert.spv    Vertex               209
    """
    check_errors_option(errors)
    _check_not_loaded(source)
    return Corpus(load_corpus(source, errors == "raise", carve, progress))


def examples() -> Corpus:
    """Load the modules that come with spvnb: real shaders and kernels, and tiny ones for teaching.

    Returns
    -------
    Corpus
        A name starts with a folder: `glsl`, `hlsl`, `opencl`, `slang` or `teaching`. Folders that
        end in `-opt` hold optimised builds, and those in `-debug` have debug information.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> corpus
    <spvnb.Corpus of 196 modules, 32,666 instructions>
    >>> corpus["teaching/for.frag.spv"]
    <spvnb.Module 'teaching/for.frag.spv': Fragment, 74 instructions, 1,392 bytes>
    """
    package = Path(__file__).parents[1]
    installed = package / "example_modules"
    return load(installed if installed.is_dir() else package.parent / "corpora" / "modules")


def check_errors_option(errors: str) -> None:
    if errors not in ("collect", "raise"):
        raise SpirvError(f"errors must be 'collect' or 'raise', not {errors!r}")


def _check_not_loaded(source: object) -> None:
    given = list(source.values()) if isinstance(source, Mapping) else source
    for kind in dict.fromkeys(map(type, given if isinstance(given, list | tuple) else [given])):
        if issubclass(kind, Loaded):
            raise SpirvError(
                f"a {kind.__name__} is already loaded; "
                "spvnb.concat([...]) joins modules and corpora into one corpus"
            )
