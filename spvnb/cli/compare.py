"""`spvnb compare`: two corpora side by side, with limits that a CI job can fail on."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from spvnb.cli.diff import Trouble, errors_exit_with_2
from spvnb.cli.streams import output_option, write_output

if TYPE_CHECKING:
    from spvnb.api.compare import Comparison


class _Limit(NamedTuple):
    metric: str
    amount: Fraction
    is_percentage: bool
    text: str

    def is_passed(self, value: int, whole: int) -> bool:
        return value > (self.amount * whole / 100 if self.is_percentage else self.amount)


def _limits(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[_Limit]:
    limits = []
    for text in texts:
        parts = re.fullmatch(r"(?:([^=]+)=)?([-+]?\d*\.?\d+)(%?)", text)
        if not parts:
            raise click.BadParameter(f"{text!r} is not like instructions=2% or OpLoad=100")
        metric, amount, sign = parts.groups()
        limits.append(_Limit(metric or "instructions", Fraction(amount), bool(sign), amount + sign))
    return limits


def _limit_option(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, multiple=True, callback=_limits, metavar="METRIC=N[%]", help=text)


def _pattern(_: click.Context, __: click.Parameter, text: str | None) -> re.Pattern[str] | None:
    try:
        return None if text is None else re.compile(text)
    except re.error as error:
        raise click.BadParameter(str(error)) from error


@click.command("compare")
@click.argument("before")
@click.argument("after")
@output_option
@click.option("--key", multiple=True, metavar="COLUMN", help="Pair by a column, or by 'file'.")
@click.option(
    "--key-pattern",
    callback=_pattern,
    metavar="REGEX",
    help="Pair by what REGEX finds in the name: its groups, or else all of it.",
)
@click.option("--unpaired", is_flag=True, help="Compare only the shares of opcodes.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Break the totals down by a column.")
@click.option("--metric", default="instructions", show_default=True, help="Rank modules by this.")
@click.option(
    "--top", type=click.IntRange(min=0), default=10, show_default=True, help="List this many."
)
@click.option("--ignore-debug", is_flag=True, help="Leave debug instructions out of every count.")
@click.option("--extended", is_flag=True, help="Split OpExtInst by instruction.")
@_limit_option("--max-increase", "Limit the rise of a total.")
@_limit_option("--max-module-increase", "Limit the rise in any one module.")
@_limit_option("--max-hurt", "Limit the number, or share, of modules in which it rose.")
@click.option(
    "--max-distance", type=click.FloatRange(0, 1), help="Limit the Jensen-Shannon distance."
)
@click.option("--max-unmatched", type=click.IntRange(min=0), help="Limit the modules left out.")
def command(
    before: str,
    after: str,
    output: str,
    key: tuple[str, ...],
    key_pattern: re.Pattern[str] | None,
    unpaired: bool,
    by: tuple[str, ...],
    metric: str,
    top: int,
    ignore_debug: bool,
    extended: bool,
    **limits: Any,
) -> None:
    """Compare two corpora, module by module: did a change help, and where did it hurt?

    BEFORE and AFTER are folders, archives, globs or files. A METRIC is size_bytes, instructions,
    blocks, loops or an opcode. The output is text, or a page if its name ends in .html.

    The exit status is 1 if a limit is passed, 2 after an error, and otherwise 0. With a limit, a
    module that cannot be loaded is an error, unless --max-unmatched allows for it.
    """
    from spvnb.api.compare import compare
    from spvnb.views.core.html import page, printable
    from spvnb.views.pages.comparison import comparison_html, comparison_text

    if bool(key) + bool(key_pattern) + unpaired > 1:
        raise click.UsageError("give only one of --key, --key-pattern and --unpaired")

    def found_in(name: str) -> tuple[str, ...] | None:
        hit = key_pattern.search(name) if key_pattern else None
        return hit and (hit.groups("") or (hit[0],))

    with errors_exit_with_2():
        result = compare(
            before,
            after,
            key=found_in if key_pattern else key[0] if len(key) == 1 else key or None,
            paired=not unpaired,
            debug=not ignore_debug,
            extended=extended,
        )
        for source, corpus in ((before, result.before), (after, result.after)):
            if not len(corpus):
                raise Trouble(f"{source}: no module could be loaded")
        breaches = list(_breaches(result, **limits))
        report = result._report(by, top, metric)
        is_page = Path(output).suffix.lower() == ".html"
        text = page("Comparison", [comparison_html(report)]) if is_page else comparison_text(report)
        write_output(output, text)
    for breach in breaches:
        click.echo(f"Limit passed: {printable(breach)}", err=True)
    failures = len(result.before.errors) + len(result.after.errors)
    is_limited = any(limit not in (None, []) for limit in limits.values())
    if failures and is_limited and limits["max_unmatched"] is None:
        raise Trouble(f"the limits were not checked on {failures:,} that could not be loaded")
    raise click.exceptions.Exit(int(bool(breaches)))


def _breaches(
    result: "Comparison",
    max_increase: list[_Limit],
    max_module_increase: list[_Limit],
    max_hurt: list[_Limit],
    max_distance: float | None,
    max_unmatched: int | None,
) -> Iterator[str]:
    if not len(result) and (max_increase or max_module_increase or max_hurt):
        raise Trouble("no module has a partner, so there is nothing to check the limits on")
    for limit in max_increase:
        old, new = map(int, result.changes(limit.metric)[["before", "after"]].sum())
        if limit.is_passed(new - old, old):
            yield f"{limit.metric} went from {old:,} to {new:,}; the limit is {limit.text}"
    for limit in max_module_increase:
        table = result.changes(limit.metric)
        order = "relative_change" if limit.is_percentage else "change"
        name, old, new, *_ = table.nlargest(1, order).iloc[0]
        if limit.is_passed(int(new - old), int(old)):
            rise = f"went from {old:,} to {new:,}"
            yield f"{limit.metric} of {name} {rise}; the limit is {limit.text}"
    for limit in max_hurt:
        hurt = int((result.changes(limit.metric)["change"] > 0).sum())
        if limit.is_passed(hurt, len(result)):
            yield f"{limit.metric} rose in {hurt:,} of {len(result):,}; the limit is {limit.text}"
    if max_distance is not None and result.distance > max_distance:
        yield f"the distance is {result.distance:.4f}; the limit is {max_distance:g}"
    if max_unmatched is not None and (left_out := len(result.unmatched)) > max_unmatched:
        yield f"modules left out: {left_out:,}; the limit is {max_unmatched:,}"
