"""The one error root, the one warning class, and the limits that input is held to."""

import difflib
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

MAX_MODULE_BYTES = 256 << 20
MAX_ARCHIVE_DEPTH = 3
MAX_TYPE_DEPTH = 255
MAX_BLOCK_MEMBERS = 1_000_000


class SpirvError(Exception):
    """Something is wrong with the input, or with what was asked of it.

    The parameters are its attributes too. What is not known is None. Where a module, function, id
    or column was asked for by a name that nothing has, the error is also a `KeyError`.

    Parameters
    ----------
    cause : str
        What is wrong.
    source : str, optional
        The name of the file or module.
    offset : int, optional
        The place in a binary, in words from 0.
    line, column : int, optional
        The place in text, from 1.

    Examples
    --------
    >>> try:
    ...     spvnb.assemble("OpCapability Shadr")
    ... except spvnb.SpirvError as error:
    ...     print(error.line, error.column, error.cause)
    1 14 there is no Capability 'Shadr'; did you mean 'Shader'?
    """

    def __init__(
        self,
        cause: str,
        *,
        source: str | None = None,
        offset: int | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.source = source
        self.offset = offset
        self.line = line
        self.column = column

    def __str__(self) -> str:
        places = {"word": self.offset, "line": self.line, "column": self.column}
        place = ", ".join(f"{unit} {at}" for unit, at in places.items() if at is not None)
        return ": ".join(part for part in (self.source, place, self.cause) if part)


class NotFoundError(SpirvError, KeyError):
    """A module, function, id or column was asked for by a name that nothing has."""


class NotInstalledError(SpirvError):
    """An outside program or an optional package is needed, and is not there."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would point at no mistake."""
        return [f"SpirvError: {self}"]


class SpirvWarning(UserWarning):
    """The input was read, but part of it was odd, damaged or left out.

    To stop at the first one, call `warnings.simplefilter("error", spvnb.SpirvWarning)`.
    """


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt name: "; did you mean 'X'?", or nothing."""
    close = difflib.get_close_matches(name, list(choices), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def hint_at(name: object, choices: Iterable[str]) -> str:
    """As `did_you_mean`, but it lists the choices if none is close."""
    listed = list(choices)
    return did_you_mean(str(name), listed) or f"; there are {', '.join(listed)}"


def reason(error: Exception) -> str:
    """A library's complaint, without the error number and path that an OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def warn(message: str) -> None:
    """A `SpirvWarning` that points at the user's own line, however deep the call came."""
    package, level = str(Path(__file__).parents[1]) + os.sep, 1
    while sys._getframe(level - 1).f_code.co_filename.startswith(package):
        level += 1
    warnings.warn(message, SpirvWarning, stacklevel=level)


def warn_of_refusals(errors: Sequence[SpirvError], total: int, what: str) -> None:
    """One warning for all the modules that could not be `what`, such as "remapped"."""
    if errors:
        warn(f"{len(errors):,} of {total:,} modules could not be {what}, such as {errors[0]}")
