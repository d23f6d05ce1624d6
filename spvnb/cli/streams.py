"""Input and output as every command takes them: a path, or `-` for the standard stream."""

import sys
from typing import TYPE_CHECKING

import click

from spvnb import __version__
from spvnb.support.files import write_atomically

if TYPE_CHECKING:
    from spvnb.api.module import Module

output_option = click.option(
    "-o", "--output", default="-", metavar="FILE", help="Write to FILE, not standard output."
)
version_option = click.version_option(__version__, prog_name="spvnb")


def source_of(path: str) -> str | dict[str, bytes]:
    return {"<stdin>": sys.stdin.buffer.read()} if path == "-" else path


def read_module(path: str) -> "Module":
    from spvnb.api.opening import read

    return read(source_of(path))


def write_output(path: str, content: str | bytes) -> None:
    if path == "-":
        click.echo(content.encode() if isinstance(content, str) else content, nl=False)
    else:
        write_atomically(path, content)
