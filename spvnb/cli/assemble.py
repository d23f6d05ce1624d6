"""`spvnb as`: assembly text to a binary, as spirv-as makes it."""

from typing import BinaryIO

import click

from spvnb.cli.streams import version_option, write_output


@click.command("as", short_help="Assemble text into a module.")
@click.argument("file", type=click.File("rb"), default="-")
@click.option(
    "-o",
    "--output",
    default="out.spv",
    metavar="FILE",
    show_default=True,
    help="Write to FILE; - is standard output.",
)
@click.option(
    "--target-env",
    metavar="ENV",
    help="Take the SPIR-V version from ENV, such as vulkan1.2 or spv1.4, not from the header "
    "comment. With neither it is 1.6.",
)
@click.option(
    "--preserve-numeric-ids/--renumber",
    "keep_ids",
    default=True,
    help="Let %12 be id 12 (the default), or number all ids as they appear, like plain spirv-as.",
)
@version_option
def command(file: BinaryIO, output: str, target_env: str | None, keep_ids: bool) -> None:
    """Assemble FILE, or standard input if it is - or left out."""
    from spvnb.grammar import current_headers
    from spvnb.text.assembler.assembling import assemble_file

    name, text = getattr(file, "name", "<stdin>"), file.read()
    binary = assemble_file(
        name, text, current_headers(), target_env=target_env, keep_ids=keep_ids, must_decode=False
    )
    write_output(output, binary)
