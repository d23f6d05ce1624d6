"""`spvnb stats`: an overview of a corpus, or any one statistic."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from spvnb.cli.streams import output_option, source_of, write_output

if TYPE_CHECKING:
    import pandas as pd

OVERVIEW = "versions generators capabilities extensions opcodes transitions constants".split()
_OVERVIEW_ROWS = {"transitions": 40, "constants": 40}


@click.command("stats", short_help="Count opcodes, constants and more over many modules.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "-t", "--table", metavar="NAME", help="Print this statistic, such as opcodes or enums."
)
@click.option(
    "-f",
    "--format",
    "form",
    type=click.Choice(["text", "csv", "json"]),
    help="By default what the output's suffix says, or else text.",
)
@click.option("--by", multiple=True, metavar="COLUMN", help="Group by generator, stages, folder...")
@click.option("--gap", type=click.IntRange(0), help="Instructions between the two of a transition.")
@click.option("--top", type=click.IntRange(0), help="Rows of each table to print; 0 for all.")
@click.option("--ci", type=float, metavar="LEVEL", help="Add intervals, as in --ci 0.95.")
@click.option("--cluster", metavar="COLUMN", help="Resample by a column, or by 'fingerprint'.")
@click.option("--weights", metavar="COLUMN", help="Weigh each module by a numeric column.")
@click.option(
    "--average",
    type=click.Choice(["pooled", "modules"]),
    default="pooled",
    help="Take shares of all the counts, or the mean of the modules' own.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed the resampling.")
@output_option
def command(
    paths: tuple[str, ...],
    table: str | None,
    form: str | None,
    by: tuple[str, ...],
    gap: int | None,
    top: int | None,
    output: str,
    **sampling: Any,
) -> None:
    """Print the statistics of the modules in files, folders, globs and archives.

    Without --table: versions, generators, capabilities, extensions, opcodes, transitions and
    constants.
    """
    form = form or {".csv": "csv", ".json": "json"}.get(Path(output).suffix.lower(), "text")
    if table is None and form != "text":
        raise click.UsageError(f"{form} holds one table: name it with --table")
    if gap is not None and table not in (None, "transitions"):
        raise click.UsageError("--gap goes with the table transitions")

    from spvnb.api.opening import load
    from spvnb.views.core import text_tables
    from spvnb.views.core.html import plural

    corpus = load([source_of(path) for path in paths])
    if not len(corpus):
        raise click.ClickException("there are no modules to count")

    def counted(name: str) -> "pd.DataFrame":
        options = {"gap": gap} if gap and name == "transitions" else {}
        return corpus.stats._named(name)(by=by, **options, **sampling)

    if table:
        rows = counted(table.replace("-", "_")).iloc[: top or None]
        write_output(output, "".join(text_tables.WRITERS[form]([rows])))
        return
    instructions = plural(sum(len(batch.opcodes) for batch in corpus._batches), "instruction")
    sections = [f"{plural(len(corpus), 'module')}, {instructions}\n"]
    for name in OVERVIEW:
        rows = counted(name)
        shown = rows.iloc[: (_OVERVIEW_ROWS.get(name) if top is None else top or None)]
        cut = f" (first {len(shown):,} of {len(rows):,})" if len(shown) < len(rows) else ""
        body = text_tables.aligned(shown) if len(shown) else "none\n"
        sections.append(f"{name.capitalize()}{cut}\n{body}")
    write_output(output, "\n".join(sections))
