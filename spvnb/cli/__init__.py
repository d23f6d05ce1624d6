"""The `spvnb` command. Each subcommand is the `command` of a module here.

Those modules import the rest of spvnb only inside their functions, so that `--help` is quick.
"""

import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from spvnb import __version__
from spvnb.cli.messages import complain, for_terminal, system_fault
from spvnb.support.errors import SpirvError, SpirvWarning, did_you_mean

_MODULES = {
    "stats": "stats",
    "table": "table",
    "dis": "disassemble",
    "as": "assemble",
    "extract": "extract",
    "cfg": "cfg",
    "reflect": "reflect",
    "lint": "lint",
    "remap": "remap",
    "diff": "diff",
    "compare": "compare",
    "report": "report",
    "doctor": "doctor",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _MODULES:
            ctx.fail(f"there is no command {cmd_name!r}{did_you_mean(cmd_name, _MODULES)}")
        command: click.Command = import_module(f"spvnb.cli.{_MODULES[cmd_name]}").command
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        if sys.stdin is None:  # A closed standard input reads as an empty one.
            sys.stdin = io.TextIOWrapper(io.BytesIO())
        try:
            with _exiting_on_signals():
                return super().main(*arguments, **options)
        except OSError as error:
            click.ClickException(system_fault(error)).show()
            _discard_unwritable_output()
            sys.exit(1)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(action="always", category=SpirvWarning):
            warnings.showwarning = lambda message, *_, **__: complain("Warning", message)
            try:
                return super().invoke(ctx)
            except SpirvError as error:
                raise click.ClickException(for_terminal(error)) from error


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """`kill` and a closed terminal unwind the stack as Ctrl-C does, which removes scratch files."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in signal.Signals
        if is_main
        and number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _discard_unwritable_output() -> None:
    """Otherwise Python tries again as it exits, and complains a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="spvnb")
def main() -> None:
    """Study SPIR-V modules, and whole corpora of them."""
