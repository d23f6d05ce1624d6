"""`spvnb lint`: likely mistakes in shaders, for a terminal, a program or a code scanner."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from spvnb import __version__
from spvnb.cli.messages import Trouble, errors_exit_with_2
from spvnb.cli.streams import output_option, source_of, write_output

_FORMATS = ("text", "json", "sarif")


class _Command(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Only this command's own help waits for the list of rules."""
        from spvnb.analysis.lint.findings import RULES

        with formatter.section("Rules"):
            formatter.write_dl(list(RULES.items()))


def _rules(_context: Any, _option: Any, given: tuple[str, ...]) -> list[str]:
    from spvnb.analysis.lint.findings import checked_rules

    with errors_exit_with_2():
        return checked_rules(
            name.strip().replace("-", "_") for each in given for name in each.split(",")
        )


@click.command("lint", cls=_Command, short_help="Find likely mistakes in shaders.")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "-f",
    "--format",
    "form",
    type=click.Choice(_FORMATS),
    help="By default what the output's suffix says, or else text.",
)
@click.option(
    "-r", "--rules", multiple=True, metavar="A,B,...", callback=_rules, help="Only these rules."
)
@click.option(
    "--ignore", multiple=True, metavar="A,B,...", callback=_rules, help="Leave out these rules."
)
@click.option(
    "--severity",
    type=click.Choice(("note", "warning", "error")),
    default="note",
    show_default=True,
    help="The least severity to report.",
)
@output_option
def command(
    paths: tuple[str, ...],
    form: str | None,
    rules: list[str],
    ignore: list[str],
    severity: str,
    output: str,
) -> None:
    """Find likely mistakes in the modules in files, folders, globs and archives.

    PATH may be - for standard input. The exit status is 0 with no findings, 1 with some, and 2
    after an error. A module that cannot be read is an error, but the others are still checked.
    """
    suffixes = [suffix[1:].lower() for suffix in Path(output).suffixes[-2:]]
    form = form or next((suffix for suffix in suffixes if suffix in _FORMATS[1:]), "text")

    from spvnb.api.opening import load
    from spvnb.io.loading.contents import failed_steps
    from spvnb.views.core.html import plural
    from spvnb.views.core.text_tables import json_pieces
    from spvnb.views.pages.diagnostics import diagnostic_lines
    from spvnb.views.pages.findings import tally
    from spvnb.views.pages.sarif import sarif_log

    with errors_exit_with_2():
        sources = [source_of(path) for path in paths]
        corpus = load(sources)
        if not len(corpus) and not len(corpus.errors):
            raise Trouble("there are no modules")
        findings = corpus.lint(rules or None, ignore=ignore, severity=severity)
        if form == "json":
            text = "".join(json_pieces([findings]))
        elif form == "sarif":
            text = sarif_log(
                findings, corpus.errors, corpus._batch_named, _files(sources), __version__
            )
        else:
            text = diagnostic_lines(findings, _files(sources))
        write_output(output, text)
    click.echo(f"Checked {plural(len(corpus), 'module')}: {tally(findings)}.", err=True)
    if failures := corpus._errors:
        failed = f"{plural(len(failures), 'input')} could not be {failed_steps(failures)}"
        raise Trouble(f"{failed}; see `spvnb table errors`")
    raise click.exceptions.Exit(int(len(findings) > 0))


def _files(sources: list[Any]) -> dict[str, Path]:
    """By a module's name, the file that it is, from the working folder if it lies below that."""
    from spvnb.io.sources import plan

    origins, here = plan(sources), Path.cwd()
    uses = Counter(origin.name for origin in origins)
    return {
        name: path.relative_to(here) if (path := Path(content)).is_relative_to(here) else path
        for name, content, *_ in origins
        if isinstance(content, str) and uses[name] == 1
    }
