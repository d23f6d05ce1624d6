"""`read`, `load` and `examples`: where modules come from."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

from spvnb.api.base import Modules
from spvnb.api.corpus import Corpus
from spvnb.api.module import Module
from spvnb.grammar import current_headers
from spvnb.io.loading.contents import Contents, LoadError, join
from spvnb.io.scan.planning import load_steps, plan
from spvnb.io.sources import Source
from spvnb.support.errors import SpirvError, SpirvWarning


def read(source: Source) -> Module:
    """One module from a path, URL, bytes or open file, in any form that `load` takes.

    Raises `SpirvError` unless there is exactly one. What is odd about it becomes a warning.
    """
    contents, notices = _load(source, stop_at_errors=True, carve=False, progress=False)
    if len(contents.names) != 1:
        place = str(source) if isinstance(source, str | Path) else None
        advice = "use spvnb.load for a corpus" if contents.names else "; ".join(notices)
        cause = f"holds {len(contents.names):,} modules, not one" + (advice and f"; {advice}")
        raise SpirvError(cause, source=place)
    module = Module(contents)
    for message in [*notices, *(f"{module.name}: {note}" for note in module.warnings)]:
        warnings.warn(message, SpirvWarning, stacklevel=2)
    return module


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
    contents, notices = _load(source, errors == "raise", carve, progress)
    if summary := summarise_load(len(contents.names), contents.errors, notices):
        warnings.warn(summary, SpirvWarning, stacklevel=2)
    return Corpus(contents)


def examples() -> Corpus:
    """The modules that come with spvnb: real shaders and kernels, and tiny ones for teaching."""
    package = Path(__file__).parents[1]
    installed = package / "example_modules"
    return load(installed if installed.is_dir() else package.parent / "corpora" / "modules")


def check_errors_option(errors: str) -> None:
    if errors not in ("collect", "raise"):
        raise SpirvError(f"errors must be 'collect' or 'raise', not {errors!r}")


def summarise_load(loaded: int, errors: Sequence[LoadError], notices: Sequence[str]) -> str:
    """The one warning of a load; empty if all went well."""
    parts = list(notices[:3])
    if len(notices) > 3:
        parts.append(f"and {len(notices) - 3:,} more notes like these")
    if errors:
        name, offset, message = min(errors, key=lambda error: error.module)
        first = SpirvError(message, source=name, offset=offset)
        tally = f"{len(errors):,} of {loaded + len(errors):,} modules could not be loaded"
        parts.append(f"{tally} (see .errors); the first is {first}")
    elif not loaded and not parts:
        parts.append("no SPIR-V modules were found")
    return "\n".join(parts)


def _check_not_loaded(source: object) -> None:
    given = list(source.values()) if isinstance(source, Mapping) else source
    for kind in dict.fromkeys(map(type, given if isinstance(given, list | tuple) else [given])):
        if issubclass(kind, Modules):
            raise SpirvError(
                f"a {kind.__name__} is already loaded; "
                "spvnb.concat([...]) joins modules and corpora into one corpus"
            )


def _load(
    source: Source, stop_at_errors: bool, carve: bool, progress: bool | None
) -> tuple[Contents, list[str]]:
    parts, notices = [], []
    with closing(load_steps(plan(source, carve=carve), current_headers(), progress)) as chunks:
        for chunk in chunks:
            if stop_at_errors and chunk.failures:
                raise min(chunk.failures, key=lambda failure: failure.name).error
            parts.append(chunk.contents)
            notices += [notice.message for notice in chunk.notices]
    return join(parts), notices
