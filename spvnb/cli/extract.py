"""`spvnb extract`: write out the modules of archives, headers and other binaries as files.

It writes only below the output folder, follows no link there, and replaces no file.
"""

import sys
from pathlib import Path

import click

from spvnb.cli.messages import complain
from spvnb.support.errors import SpirvError
from spvnb.support.output_folder import OutputFolder


@click.command("extract")
@click.argument("source", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to. It is made if need be.",
)
@click.option("--carve", is_flag=True, help="Look for modules inside any binary file too.")
def command(source: tuple[str, ...], output: Path, carve: bool) -> None:
    """Write each module in SOURCE to a file of its own.

    SOURCE is an archive (zip, tar, .foz), a compressed file, a C header, a hex dump, a folder, a
    glob, a URL, or - for standard input. Modules are written byte for byte as they were stored. No
    file is replaced: where a name is taken by other content, a number is added.

    The exit status is 1 if a module could not be read or written, or if there was none.
    """
    from spvnb.io import sources

    roots = [sys.stdin.buffer if root == "-" else root for root in source]
    folder = OutputFolder(output.expanduser())
    written = failed = 0
    for item in sources.read(sources.plan(roots, carve=carve)):
        try:
            if isinstance(item, sources.Failure):
                raise item.error
            if isinstance(item, sources.Notice):
                complain("Warning", item.message)
            elif isinstance(item, sources.Found):
                folder.add(item.name, item.data, ".spvasm" if item.is_assembly else ".spv")
                written += 1
        except SpirvError as error:
            failed += 1
            complain("Error", error)
    if not written:
        raise SpirvError("no modules were extracted")
    summary = f"Extracted {written:,} module{'s' * (written != 1)} to {output}"
    click.echo(f"{summary}; {failed:,} failed" if failed else summary)
    if failed:
        click.get_current_context().exit(1)
