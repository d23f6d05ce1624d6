"""`spvnb cfg`: control-flow graphs as DOT, or as a picture."""

import mimetypes
from pathlib import Path

import click

from spvnb.cli.streams import output_option, read_module, version_option, write_output
from spvnb.support.errors import warn

_PICTURES = (".svg", ".html", ".png", ".pdf")


@click.command("cfg", short_help="Draw a module's control flow.")
@click.argument("file", default="-")
@output_option
@click.option("-f", "--function", metavar="NAME", help="Draw only this function, by name or id.")
@click.option("--names-only", is_flag=True, help="Name the blocks, and leave out their code.")
@click.option("--color", metavar="BY", help="Colour by uniformity, cost, or a figure of costs.")
@click.option(
    "--max-blocks",
    type=click.IntRange(min=0),
    metavar="N",
    help="Fold each function to about N boxes; 0 never folds.  [default: 40 in a picture, else 0]",
)
@version_option
def command(
    file: str,
    output: str,
    function: str | None,
    names_only: bool,
    color: str | None,
    max_blocks: int | None,
) -> None:
    """Draw the control flow of every function in FILE, or standard input if it is - or left out.

    The output is DOT, unless its name ends in .svg, .png, .pdf or .html.
    """
    from spvnb.analysis.control import cfg
    from spvnb.analysis.control.function_lookup import find_function
    from spvnb.api.results.graph import Graph
    from spvnb.views.graphs import control_flow as drawing

    batch, is_picture = read_module(file)._batch, Path(output).suffix.lower() in _PICTURES
    if max_blocks is None and is_picture:
        max_blocks = drawing.MAX_BLOCKS
    options = drawing.Options(
        instructions=False if names_only else None,
        max_blocks=max_blocks or None,
        max_lines=drawing.MAX_LINES if max_blocks else None,
        color=color,
        is_command=True,
    )
    if function is None:
        functions = cfg.functions(batch).has_body.nonzero()[0].tolist()
    else:
        functions = [find_function(batch, function)]
    models = [drawing.control_flow(batch, number, options) for number in functions]
    graph = Graph(models[0] if len(models) == 1 else drawing.side_by_side(batch.names[0], models))
    if is_picture:
        graph.save(output)
    else:
        if (mimetypes.guess_type(output)[0] or "").startswith("image/"):
            warn(f"{output} will hold DOT; a picture's name ends in {', '.join(_PICTURES)}")
        write_output(output, graph.dot.source)
