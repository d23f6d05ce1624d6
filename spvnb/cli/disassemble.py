"""`spvnb dis`: a module as the text that spirv-dis prints."""

import os
import sys

import click

from spvnb.cli.streams import output_option, read_module, version_option, write_output


@click.command("dis", short_help="Disassemble a module.")
@click.argument("file", default="-")
@output_option
@click.option("--raw-id", is_flag=True, help="Show ids as numbers, not as friendly names.")
@click.option("--no-header", is_flag=True, help="Leave out the comments that give the header.")
@click.option("--no-indent", is_flag=True, help="Start every line in the first column.")
@click.option("--nested-indent", is_flag=True, help="Indent blocks by their control flow.")
@click.option("--reorder-blocks", is_flag=True, help="Order blocks by their control flow.")
@click.option("--comment", is_flag=True, help="Add headings, and comment on names and decorations.")
@click.option("--offsets", is_flag=True, help="Give each instruction's offset in bytes.")
@click.option("--no-debug", is_flag=True, help="Leave out debug instructions.")
@click.option("--inline-constants", is_flag=True, help="Write constants' values for their ids.")
@click.option("--source", is_flag=True, help="Interleave the lines of the embedded source.")
@click.option("--uniformity", is_flag=True, help="Comment on the level of each value and block.")
@click.option("--function", metavar="NAME", help="Show only this function.")
@click.option(
    "--color/--no-color",
    "colour",
    default=None,
    help="Colour standard output.  [default: on a terminal]",
)
# Unknown opcodes are always handled, so this flag of spirv-dis has nothing to change.
@click.option("--handle-unknown-opcodes", is_flag=True, hidden=True, expose_value=False)
@version_option
def command(
    file: str, output: str, function: str | None, colour: bool | None, **flags: bool
) -> None:
    """Disassemble FILE, or standard input if it is - or left out.

    FILE may be in any form that holds one module: binary, compressed, a C array, a hex dump.
    An output whose name ends in .html gets the whole listing as a linked page.
    """
    from spvnb.api.results.excerpt import is_page

    listing = read_module(file).disassemble(
        raw_ids=flags["raw_id"],
        header=not flags["no_header"],
        indent=not flags["no_indent"],
        nested=flags["nested_indent"],
        offsets=flags["offsets"],
        debug=not flags["no_debug"],
        inline_constants=flags["inline_constants"],
        source=flags["source"],
        uniformity=flags["uniformity"],
        limit=None,
    )
    if function is not None:
        listing = listing[function]
    if is_page(output):
        listing.save(output)
        return
    if colour is None:
        colour = bool(sys.stdout and sys.stdout.isatty()) and not os.environ.get("NO_COLOR")
    text = listing._bytes_with(
        comments=flags["comment"],
        colour=colour and output == "-",
        reorder_blocks=flags["reorder_blocks"],
    )
    write_output(output, text)
