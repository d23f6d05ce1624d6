"""Warnings and errors of commands: safe for a terminal, with advice that works in a shell."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from spvnb.support.errors import SpirvError, reason

_ADVICE = {
    "(see .errors)": "(see `spvnb table errors PATH`)",
    "use spvnb.load for a corpus": "name one file, which `spvnb extract` can take from an archive",
    "open it with spvnb.read": "`spvnb dis` gives its text",
    "open it with spvnb.load": "`stats`, `table`, `lint`, `compare` and `report` read it as it is",
    "spvnb.assemble reads assembly": "`spvnb as` reads assembly",
    "spvnb.use_headers() takes": "the variable SPVNB_HEADERS takes",
    "as in ci=0.95": "as in --ci 0.95",
    "paired=False": "--unpaired",
}
"""The lower layers advise a user of Python. Here is the same for a user of the shell."""


class Trouble(click.ClickException):
    """An error of a command whose status 1 is an answer, not a failure."""

    exit_code = 2


def for_terminal(message: object) -> str:
    """A name in the message could hold escape sequences, so those are spelt out."""
    from spvnb.views.core.html import printable

    text = str(message)
    for in_python, in_shell in _ADVICE.items():
        text = text.replace(in_python, in_shell)
    return printable(text, keep="\n")


def complain(kind: str, message: object) -> None:
    click.echo(f"{kind}: {for_terminal(message)}", err=True)


def system_fault(error: OSError) -> str:
    """Trouble with a named file is mostly a SpirvError by now, which leaves the streams."""
    return f"{error.filename or 'standard input or output'}: {reason(error)}"


@contextmanager
def errors_exit_with_2() -> Iterator[None]:
    try:
        yield
    except SpirvError as error:
        raise Trouble(for_terminal(error)) from error
    except OSError as error:
        raise Trouble(system_fault(error)) from error
