"""The `spvnb` command. Each subcommand is the `command` of a module here.

Those modules import the rest of spvnb only inside their functions, so that `--help` is quick.
"""

import warnings
from importlib import import_module
from typing import Any

import click

from spvnb import __version__
from spvnb.support.errors import SpirvError, SpirvWarning, did_you_mean

_MODULES = {
    "stats": "stats",
    "dis": "disassemble",
    "as": "assemble",
    "extract": "extract",
    "cfg": "cfg",
    "reflect": "reflect",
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

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(action="always", category=SpirvWarning):
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except SpirvError as error:
                raise click.ClickException(str(error)) from error


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="spvnb")
def main() -> None:
    """Study SPIR-V modules, and whole corpora of them."""
