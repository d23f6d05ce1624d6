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
    """One module from a path, URL, bytes or open file, in any form that `load` takes.

    Raises `SpirvError` unless there is exactly one. What is odd about it becomes a warning.
    """
    return Module(load_module(source))


def load(
    source: Source,
    *,
    errors: Literal["collect", "raise"] = "collect",
    carve: bool = False,
    progress: bool | None = None,
) -> Corpus:
    """A corpus from a file, folder, glob, URL, archive or saved corpus, a list of those, or a
    mapping of names to bytes.

    A module that cannot be read becomes a row of `corpus.errors`, with one warning for all;
    `errors="raise"` stops at the first instead. `carve` looks for modules inside any binary file.
    A load that takes over two seconds shows a bar, unless `progress` says otherwise.
    """
    check_errors_option(errors)
    _check_not_loaded(source)
    return Corpus(load_corpus(source, errors == "raise", carve, progress))


def examples() -> Corpus:
    """The modules that come with spvnb: real shaders and kernels, and tiny ones for teaching."""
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
