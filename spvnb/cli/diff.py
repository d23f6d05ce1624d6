"""`spvnb diff`: what really changed between two modules, with the exit statuses of `diff`."""

from pathlib import Path

import click

from spvnb.cli.messages import errors_exit_with_2
from spvnb.cli.streams import output_option, read_module, write_output

_COLOURS = {"-": "red", "+": "green", "<": "magenta", ">": "magenta", "@": "cyan"}


@click.command("diff", short_help="Show how two modules differ.")
@click.argument("before")
@click.argument("after")
@output_option
@click.option("--ignore-debug", is_flag=True, help="Ignore names, source text and lines.")
@click.option(
    "-U",
    "--context",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    metavar="N",
    help="Show N equal lines around each change.",
)
@click.option("--interface", is_flag=True, help="Compare only what an application would notice.")
@click.option("--raw-id", is_flag=True, help="Show ids as numbers, not names.")
@click.option("-q", "--brief", is_flag=True, help="Only count the differences.")
def command(
    before: str,
    after: str,
    output: str,
    ignore_debug: bool,
    context: int,
    interface: bool,
    raw_id: bool,
    brief: bool,
) -> None:
    """Show the instructions that differ between two modules, whatever their ids.

    The output is unified text, or side by side if its name ends in .html. The exit status is 0 if
    the modules are the same, 1 if they differ, and 2 after an error.
    """
    from spvnb.api.diff import diff
    from spvnb.views.core.html import plural
    from spvnb.views.pages.diff import interface_lines, summary

    is_page = Path(output).suffix.lower() == ".html"
    if is_page and (brief or interface):
        raise click.UsageError("--brief and --interface write text, not .html")
    with errors_exit_with_2():
        modules = read_module(before), read_module(after)
        result = diff(*modules, debug=not ignore_debug, context=context, raw_ids=raw_id)
        differs = len(result.interface if interface else result)
        if is_page:
            result.save(output)
            raise click.exceptions.Exit(int(differs > 0))
        if brief:
            counted = plural(differs, "interface change") if interface else summary(result.counts)
            text = f"{before} and {after} differ: {counted}\n" if differs else ""
        elif interface:
            text = "".join(f"{line}\n" for line in interface_lines(result.interface))
        else:
            text = str(result)
        if output == "-":  # click drops the colours unless it is writing to a terminal
            for line in text.splitlines():
                click.secho(line, fg=_COLOURS.get(line[:1]))
        else:
            write_output(output, text)
    raise click.exceptions.Exit(int(differs > 0))
