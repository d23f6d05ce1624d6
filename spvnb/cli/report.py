"""`spvnb report`: one page about a corpus, for a reader without Jupyter."""

from pathlib import Path

import click

from spvnb.cli.messages import for_terminal
from spvnb.cli.streams import source_of, write_output


@click.command("report", short_help="Write one self-contained HTML page about many modules.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("-o", "--output", default="report.html", metavar="FILE", show_default=True)
@click.option("--title", help="The page's heading. By default the names of the paths.")
@click.option(
    "--by",
    default="generator",
    metavar="COLUMN",
    show_default=True,
    help="The groups to compare: folder, language, stages...",
)
def command(paths: tuple[str, ...], output: str, title: str | None, by: str) -> None:
    """Report on the modules in files, folders, globs and archives.

    The page has an overview, plots, the findings of lint, costs, loops, Vulkan requirements,
    notable modules and every problem. It needs no other file, no script and no network.
    """
    import matplotlib

    matplotlib.use("agg")

    from spvnb.api.opening import load
    from spvnb.cli.report_contents import report

    corpus = load([source_of(path) for path in paths])
    if not len(corpus) and corpus.errors.empty:
        raise click.ClickException("there are no modules to report on")
    names = [Path(path).resolve().name for path in paths]  # the page is shared, so no whole paths
    default = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
    write_output(output, report(corpus, title or default, by))
    if output != "-":
        click.echo(f"Wrote {for_terminal(output)}", err=True)
