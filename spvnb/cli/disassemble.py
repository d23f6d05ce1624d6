"""`spvnb dis`: a module as the text that spirv-dis prints."""

import click

from spvnb.cli.streams import output_option, read_module, write_output


@click.command("dis")
@click.argument("file", default="-")
@output_option
@click.option("--raw-id", is_flag=True, help="Show ids as numbers, not as friendly names.")
@click.option("--no-header", is_flag=True, help="Leave out the comments that give the header.")
@click.option("--no-indent", is_flag=True, help="Start every line in the first column.")
@click.option("--nested-indent", is_flag=True, help="Indent blocks by their control flow.")
@click.option("--offsets", is_flag=True, help="Give each instruction's offset in bytes.")
@click.option("--no-debug", is_flag=True, help="Leave out debug instructions.")
@click.option("--inline-constants", is_flag=True, help="Write constants' values for their ids.")
@click.option("--source", is_flag=True, help="Interleave the lines of the embedded source.")
@click.option("--function", metavar="NAME", help="Show only this function.")
@click.option("--no-color", is_flag=True, hidden=True, expose_value=False)  # for old scripts
def command(file: str, output: str, function: str | None, **flags: bool) -> None:
    """Disassemble FILE, or standard input if it is - or left out.

    FILE may be in any form that holds one module: binary, compressed, a C array, a hex dump.
    An output whose name ends in .html gets the whole listing as a linked page.
    """
    from spvnb.api.excerpt import is_page

    listing = read_module(file).disassemble(
        raw_ids=flags["raw_id"],
        header=not flags["no_header"],
        indent=not flags["no_indent"],
        nested=flags["nested_indent"],
        offsets=flags["offsets"],
        debug=not flags["no_debug"],
        inline_constants=flags["inline_constants"],
        source=flags["source"],
        limit=None,
    )
    if function is not None:
        listing = listing[function]
    if is_page(output):
        listing.save(output)
    else:
        write_output(output, bytes(listing))
