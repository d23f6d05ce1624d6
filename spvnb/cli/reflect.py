"""`spvnb reflect`: a module's resources and layouts."""

import json
from typing import Any

import click

from spvnb.cli.streams import output_option, read_module, write_output


def _settings(_context: Any, _option: Any, given: tuple[str, ...]) -> dict[int | str, int | float]:
    found: dict[int | str, int | float] = {}
    for setting in given:
        key, _, text = setting.rpartition("=")
        try:
            found[int(key) if key.isdecimal() else key] = _number(text)
        except ValueError:
            key = ""
        if not key:
            raise click.BadParameter(f"{setting!r} is not like 3=64, SCALE=0.5 or FAST=true")
    return found


def _number(text: str) -> int | float:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return int(text, 0)
    except ValueError:
        return float(text)


@click.command("reflect")
@click.argument("file")
@click.option("--json", "as_json", is_flag=True, help="Print every table as JSON.")
@click.option("-e", "--entry-point", metavar="NAME", help="Only entry points of this name.")
@click.option("--stage", metavar="MODEL", help="Only entry points of this stage, such as Vertex.")
@click.option(
    "-s",
    "--specialize",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_settings,
    help="Set a specialization constant, by SpecId or name. May be repeated.",
)
@output_option
def command(
    file: str,
    as_json: bool,
    entry_point: str | None,
    stage: str | None,
    specialize: dict[int | str, int | float],
    output: str,
) -> None:
    """List a module's resources and buffer layouts. FILE may be - for standard input."""
    from spvnb.views.pages.reflection_text import reflection_text

    module = read_module(file)
    reflection = module.reflect(entry_point, specialize, stage=stage)
    if as_json:
        write_output(output, json.dumps(reflection.to_dict(), indent=2) + "\n")
    else:
        write_output(output, reflection_text(module.name, reflection) + "\n")
