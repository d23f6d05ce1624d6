"""`spvnb remap`, which takes the command line of `spirv-remap`.

Every output is made and written aside before the first takes its place, so a failure leaves the
output folder's files as they were.
"""

import glob
import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click
from click.decorators import FC

from spvnb import __version__
from spvnb.support.errors import SpirvError, reason
from spvnb.support.files import replacing, text_of
from spvnb.transform.flags import Remap

if TYPE_CHECKING:
    from spvnb.api.module import Module

_PASSES = {
    "map": {
        "all": Remap.MAP_ALL,
        "types": Remap.MAP_TYPES,
        "names": Remap.MAP_NAMES,
        "funcs": Remap.MAP_FUNCS,
    },
    "dce": {
        "all": Remap.DCE_ALL,
        "types": Remap.DCE_TYPES,
        "funcs": Remap.DCE_FUNCS,
        "vars": Remap.DCE_VARS,
    },
    "opt": {"all": Remap.OPT_ALL, "loadstore": Remap.OPT_LOADSTORE, "forward": Remap.OPT_FWD_LS},
    "strip": {"all": Remap.STRIP, "hlsl": Remap.STRIP_HLSL},
}
_LISTS = {"-i": "--input", "--input": "--input", "-o": "--output", "--output": "--output"}


class _RemapCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Spell out what click lacks: the lists after `-i` and `-o`, and the level after `-v`."""
        spelt, at = [], 0
        while at < len(args):
            word, following = args[at], args[at + 1 :]
            values = list(takewhile(lambda each: not each.startswith("-"), following))
            if word in _LISTS and values:
                spelt += [f"{_LISTS[word]}={path}" for path in values]
                at += len(values)
            elif word in ("-v", "--verbose") and values and values[0].isdecimal():
                spelt += ["-v"] * min(int(values[0]), 2)
                at += 1
            else:
                spelt.append(word)
            at += 1
        return super().parse_args(ctx, spelt)


def _flags_of(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Remap:
    choices, flags = _PASSES[option.opts[0].removeprefix("--")], Remap.NONE
    # spirv-remap takes `*` for `all`, and any character between two words.
    for word in re.findall(r"\w+", " ".join(values).replace("*", " all ")):
        flags |= choices[click.Choice(list(choices)).convert(word, option, ctx)]
    return flags


def _passes_option(name: str, text: str) -> Callable[[FC], FC]:
    choices = "|".join(_PASSES[name])
    return click.option(
        f"--{name}", f"{name}_flags", multiple=True, metavar=choices, callback=_flags_of, help=text
    )


@click.command(
    cls=_RemapCommand,
    short_help="Strip, shrink and renumber modules.",
    context_settings={"help_option_names": ["-h", "-?", "--help"]},
)
@_passes_option("map", "Give like things like ids.")
@_passes_option("dce", "Remove what is not used.")
@_passes_option("opt", "Remove needless loads and stores; `all` is `loadstore`.")
@_passes_option("strip", "Remove debug information (`all`), or HLSL's decorations.")
@click.option("-s", "--strip-all", is_flag=True, help="The same as --strip all.")
@click.option(
    "--strip-white-list",
    "white_list",
    type=click.File("rb"),
    help="Keep the names that contain a line of this file.",
)
@click.option("--do-everything", is_flag=True, help="Strip, and `all` of map, dce and opt.")
@click.option("--dense", is_flag=True, help="Number ids from 1 in order, in place of --map.")
@click.option("-v", "--verbose", count=True, help="Tell each file's sizes; -vv each pass's too.")
@click.option(
    "-i",
    "--input",
    "inputs",
    multiple=True,
    required=True,
    metavar="FILE...",
    help="The modules to remap.",
)
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    required=True,
    metavar="DESTDIR|FILE...",
    help="A folder, which is made if it is missing, or a file for each input.",
)
@click.version_option(__version__, "-V", "--version", prog_name="spvnb remap")
def command(
    strip_all: bool,
    white_list: BinaryIO | None,
    do_everything: bool,
    dense: bool,
    verbose: int,
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    **passes: Remap,
) -> None:
    """Strip, shrink and renumber modules so that they compress well, as spirv-remap does.

    Each FILE is written under its own name to DESTDIR, or to its own output file. If one fails,
    none is written.
    """
    flags = Remap(sum(passes.values()) | Remap.STRIP * strip_all)
    flags |= Remap.DO_EVERYTHING * do_everything
    patterns = _kept_names(white_list) if white_list else []

    binaries = {}
    for target, path in _targets(inputs, outputs).items():
        source = _read_binary(path)
        module = source.remap(flags, keep_names=patterns, dense=dense)
        binaries[target] = module.to_bytes()
        if verbose:
            click.echo(f"{path}: {len(source.to_bytes()):,} to {len(binaries[target]):,} bytes")
        if verbose > 1 and module.remapping:
            for flag, count, size, _ in module.remapping.passes.itertuples(index=False):
                click.echo(f"  {flag}: {count:,} instructions, {size:,} bytes")
    _write_all(binaries)
    if verbose:
        click.echo(f"Done: {len(binaries):,} file(s) processed")


def _kept_names(file: BinaryIO) -> list[str]:
    """A line that could match no name is refused, since stripping cannot be undone."""
    patterns = []
    for number, line in enumerate(map(str.strip, text_of(file.read()).splitlines()), 1):
        if line and not line.startswith("#"):
            if not line.isprintable():
                cause = f"{line[:40]!r} is not plain text; save the list as UTF-8, a name a line"
                raise SpirvError(cause, source=getattr(file, "name", "<stdin>"), line=number)
            patterns.append(f"*{glob.escape(line)}*")
    return patterns


def _read_binary(path: str) -> "Module":
    """The output may replace its input, so text and archives are refused: they would be lost."""
    from spvnb.api.opening import read

    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise SpirvError(f"cannot read: {reason(error)}", source=path) from error
    module = read({path: data})
    if module.to_bytes() != data:
        raise SpirvError("not a SPIR-V binary; see spvnb as and spvnb extract", source=path)
    return module


def _names_a_file(output: str) -> bool:
    path = Path(output)
    if path.exists():
        return not path.is_dir()
    return bool(path.suffix) and not output.endswith(("/", os.sep))


def _destinations(inputs: tuple[str, ...], outputs: tuple[str, ...]) -> list[Path]:
    if len(outputs) == 1 and not (len(inputs) == 1 and _names_a_file(outputs[0])):
        return [Path(outputs[0], Path(path).name) for path in inputs]
    if len(outputs) != len(inputs):
        raise click.UsageError("-o takes one folder, or one file for each input")
    return list(map(Path, outputs))


def _targets(inputs: tuple[str, ...], outputs: tuple[str, ...]) -> dict[Path, str]:
    targets: dict[Path, str] = {}
    for path, destination in zip(inputs, _destinations(inputs, outputs), strict=True):
        target = destination.parent.resolve() / destination.name
        if Path(targets.setdefault(target, path)).resolve() != Path(path).resolve():
            raise SpirvError(f"{targets[target]} would be written to {target} too", source=path)
        if target.is_dir():
            raise SpirvError("cannot write: it is a folder", source=str(target))
    return targets


def _write_all(binaries: dict[Path, bytes]) -> None:
    for folder in dict.fromkeys(target.parent for target in binaries):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"cannot make the folder: {reason(error)}"
            raise SpirvError(cause, source=str(folder)) from error
    with ExitStack() as pending:
        for target, data in binaries.items():
            pending.enter_context(replacing(target)).write_bytes(data)
