"""`spvnb table`: any table of a corpus, as text, CSV, JSON or Parquet."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spvnb.cli.streams import output_option, source_of, write_output
from spvnb.support.errors import NotFoundError, hint_at
from spvnb.support.files import replacing

if TYPE_CHECKING:
    import pandas as pd

_FORMATS = ("text", "csv", "json", "parquet")


class _Command(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Only this command's own help waits for the list of tables."""
        from spvnb.api.corpus import Corpus
        from spvnb.api.tables import table_names

        docs = {name: getattr(Corpus, name).__doc__ for name in table_names()}
        with formatter.section("Tables"):
            formatter.write_dl(
                [(name, doc.splitlines()[0].replace("`", "")) for name, doc in docs.items()]
            )


def _complete_name(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from spvnb.api.tables import table_names

    return [name for name in table_names() if name.startswith(start)]


@click.command("table", cls=_Command, short_help="Print a table, such as loops or resources.")
@click.argument("name", shell_complete=_complete_name)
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
@click.option("-c", "--columns", metavar="A,B,...", help="Only these columns, in this order.")
@click.option("--top", type=click.IntRange(0), default=0, help="Only the first rows; 0 for all.")
@output_option
def command(
    name: str, paths: tuple[str, ...], form: str | None, columns: str | None, top: int, output: str
) -> None:
    """Print the table NAME of the modules in files, folders, globs and archives.

    PATH may be - for standard input.
    """
    suffix = Path(output).suffix.lower().removeprefix(".")
    form = form or (suffix if suffix in _FORMATS else "text")
    if form == "parquet" and output == "-":
        raise click.UsageError("Parquet needs a file: name one with --output")

    from spvnb.api.opening import load
    from spvnb.api.tables import OF_LOADING, table_named
    from spvnb.support.parallel import stream_with_progress

    name = name.replace("-", "_")
    table = None if name in OF_LOADING else table_named(name)
    corpus = load([source_of(path) for path in paths])
    if not len(corpus) and (table or name == "modules"):
        raise click.ClickException("there are no modules")
    if table is None:
        parts = iter([corpus.modules.reset_index() if name == "modules" else getattr(corpus, name)])
    else:
        parts = stream_with_progress(table.rows, corpus._batches, f"Building {name}")
    _write(_chosen(parts, name, columns, top or sys.maxsize), form, output)


def _chosen(
    parts: Iterable["pd.DataFrame"], name: str, columns: str | None, rows: int
) -> Iterator["pd.DataFrame"]:
    """These columns of the first `rows` rows. Later parts are not asked for."""
    for part in parts:
        wanted = [each.strip() for each in columns.split(",")] if columns else list(part.columns)
        for column in wanted:
            if column not in part:
                hint = hint_at(column, part.columns)
                raise NotFoundError(f"{name} has no column {column!r}{hint}")
        yield part[list(dict.fromkeys(wanted))].iloc[:rows]
        if (rows := rows - len(part)) <= 0:
            return


def _write(parts: Iterable["pd.DataFrame"], form: str, output: str) -> None:
    from spvnb.io.store.export import ParquetFile, to_arrow
    from spvnb.views.core.text_tables import WRITERS

    if output == "-":
        for piece in WRITERS[form](parts):
            write_output(output, piece)
    elif form == "parquet":
        with replacing(output) as path, closing(ParquetFile(path)) as file:
            for part in parts:
                file.add(to_arrow(part))
    else:
        with replacing(output) as path, path.open("w", encoding="utf-8", newline="") as text:
            text.writelines(WRITERS[form](parts))
