"""Which format a `save` writes: the one that is asked for, or that the file's suffix names."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from spvnb.support.errors import SpirvError, warn
from spvnb.support.files import StrPath, write_atomically

Writers = Mapping[str, Callable[[], str | bytes]]
"""By the name of each format, which is its suffix without the dot, what makes a file's content."""

_SYNONYMS = {"htm": "html", "gv": "dot", "text": "txt"}
_WELL_KNOWN = frozenset(
    "html svg png pdf jpg jpeg gif webp eps dot tex csv tsv json xlsx parquet npy npz pkl "
    "spv spvasm glsl hlsl wgsl metal c h hex zip tar gz bz2 xz zst foz".split()
)
"""Suffixes that promise a format. Others, such as `.bin` or `.frag`, are put on anything."""


def named_by(path: StrPath) -> str:
    suffix = Path(path).suffix.lower()[1:]
    return _SYNONYMS.get(suffix, suffix)


def choose(path: StrPath, format: str | None, formats: Collection[str], what: str) -> str:
    """One of `formats`. `what` is being saved, such as "a graph"."""
    chosen = named_by(path) if format is None else named_by(f"file.{format}")
    if chosen not in formats:
        *others, last = (f".{each}" for each in formats)
        choices = f"{', '.join(others)} or {last}" if others else last
        given = "" if format is None else f", not as {format!r}"
        raise SpirvError(f"{what} is saved as {choices}{given}", source=str(path))
    return chosen


def save(path: StrPath, format: str | None, writers: Writers, what: str) -> None:
    """Nothing is written until the whole content is made."""
    write_atomically(path, writers[choose(path, format, writers, what)]())


def warn_of_suffix(path: StrPath, written: str, formats: Collection[str], advice: str) -> None:
    """For a `save` that writes `written` under any name, if the name promises something else."""
    named = named_by(path)
    if named in formats or named in _WELL_KNOWN:
        way = f"pass format={named!r} for that" if named in formats else advice
        warn(f"{path} is written as {written}, not as {Path(path).suffix}; {way}")


def page_or_text(path: StrPath, formats: Collection[str], advice: str) -> str:
    """The format of a report, which is text under any name but one in `.html`."""
    if Path(path).suffix.lower() == ".html":
        return "html"
    if named_by(path) != "txt":
        warn_of_suffix(path, "text", formats, advice)
    return "txt"
