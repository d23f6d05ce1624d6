"""`spvnb compare`: two corpora side by side, with limits that a CI job can fail on."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from spvnb.cli.messages import Trouble, errors_exit_with_2
from spvnb.cli.streams import output_option, write_output
from spvnb.support.errors import SpirvError, reason

if TYPE_CHECKING:
    from spvnb.api.compare import Comparison
    from spvnb.api.corpus import Corpus

_METRIC_LIMITS = ("max_increase", "max_module_increase", "max_hurt")


class _Limit(NamedTuple):
    metric: str
    amount: Fraction
    is_percentage: bool
    text: str

    def is_exceeded(self, value: Fraction, whole: Fraction) -> bool:
        return value > (self.amount * abs(whole) / 100 if self.is_percentage else self.amount)

    def is_exceeded_by_rise(self, before: float, after: float) -> bool:
        # Read as decimals, 1.0 to 1.1 is a rise of exactly 10%, which as floats it is not.
        old, new = Fraction(f"{before:.14g}"), Fraction(f"{after:.14g}")
        return self.is_exceeded(new - old, old)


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


@click.command("compare", short_help="Compare two corpora: did a change help, and where?")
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
    "--add-metric", multiple=True, metavar="METRIC", help="Add it to the totals; 'costs' adds all."
)
@click.option("--before-csv", metavar="FILE", help="Your own columns for the modules of BEFORE.")
@click.option("--after-csv", metavar="FILE", help="Your own columns for the modules of AFTER.")
@click.option(
    "--top", type=click.IntRange(min=0), default=10, show_default=True, help="List this many."
)
@click.option("--ignore-debug", is_flag=True, help="Leave debug instructions out of every count.")
@click.option("--extended", is_flag=True, help="Split OpExtInst by instruction.")
@click.option(
    "--names", nargs=2, default=("before", "after"), metavar="A B", help="Name the sides."
)
@click.option("--ci", type=float, metavar="LEVEL", help="Add intervals and tests, as in --ci 0.95.")
@click.option("--cluster", metavar="COLUMN", help="Resample by a column, or by 'fingerprint'.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed the resampling.")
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
    add_metric: tuple[str, ...],
    before_csv: str | None,
    after_csv: str | None,
    top: int,
    ignore_debug: bool,
    extended: bool,
    names: tuple[str, str],
    ci: float | None,
    cluster: str | None,
    seed: int,
    **limits: Any,
) -> None:
    """Compare two corpora, module by module: did a change help, and where did it hurt?

    BEFORE and AFTER are folders, archives, globs or files. A METRIC is size_bytes, instructions,
    blocks, loops, an opcode, a column of the table costs (operations, max_live...), or a column of
    both CSV files. Those have a row for each module, with its name under the heading "module".
    The output is text, or a page if its name ends in .html.

    The exit status is 1 if a limit is exceeded, 2 after an error, and otherwise 0. With a limit, a
    module that cannot be loaded, or that has the limit's metric on one side only, is an error,
    unless --max-unmatched allows for it.
    """
    from spvnb.api.compare import compare
    from spvnb.compare.module_figures import COSTS, own_metric
    from spvnb.io.loading.contents import failed_steps
    from spvnb.views.core.html import page, printable
    from spvnb.views.pages.comparison import comparison_html, comparison_text

    if bool(key) + bool(key_pattern) + unpaired > 1:
        raise click.UsageError("give only one of --key, --key-pattern and --unpaired")

    def found_in(name: str) -> tuple[str, ...] | None:
        hit = key_pattern.search(name) if key_pattern else None
        return hit and (hit.groups("") or (hit[0],))

    with errors_exit_with_2():
        (old, old_columns), (new, new_columns) = _side(before, before_csv), _side(after, after_csv)
        own = {
            own_metric(name): old_columns[name] or new_columns[name]
            for name in old_columns
            if name in new_columns
        }
        limited = [each.metric for name in _METRIC_LIMITS for each in limits[name]]
        added = [*(add_metric or [name for name, is_numeric in own.items() if is_numeric])]
        added += [name for name in (metric, *limited) if name in (*COSTS, *own)]
        result = compare(
            old,
            new,
            key=found_in if key_pattern else key[0] if len(key) == 1 else key or None,
            paired=not unpaired,
            debug=not ignore_debug,
            extended=extended,
            metrics=add_metric if unpaired else added,
            names=names,
            ci=ci,
            cluster=cluster,
            seed=seed,
        )
        one_sided = _one_sided(result, limited)
        breaches = list(_breaches(result, len(one_sided), **limits))
        report = result._report(by, top, metric)
        if Path(output).suffix.lower() == ".html":
            write_output(output, page("Comparison", [comparison_html(report, is_command=True)]))
        else:
            write_output(output, comparison_text(report))
    for breach in breaches:
        click.echo(f"Limit exceeded: {printable(breach)}", err=True)
    failures = [*result.before._errors, *result.after._errors]
    is_limited = any(limit not in (None, []) for limit in limits.values())
    if failures and is_limited and limits["max_unmatched"] is None:
        left_out = f"{len(failures):,} that could not be {failed_steps(failures)}"
        raise Trouble(f"the limits were not checked on {left_out}")
    if one_sided and limits["max_unmatched"] is None:
        raise Trouble(
            f"the limits were not checked on {len(one_sided):,} with a figure on one side only, "
            f"such as {min(one_sided)!r}"
        )
    raise click.exceptions.Exit(int(bool(breaches)))


def _side(source: str, csv: str | None) -> tuple["Corpus", dict[str, bool]]:
    """The corpus, and for each column that the CSV file gave it, whether that is numeric."""
    import pandas as pd

    from spvnb.api.opening import load

    corpus = load(source)
    if not len(corpus):
        raise Trouble(f"{source}: no module could be loaded")
    if csv is None:
        return corpus, {}
    try:
        table = pd.read_csv(Path(csv), converters={"module": str}, skipinitialspace=True)
        if "module" not in table:
            raise Trouble(f"{csv}: no column is headed 'module'; the first is {table.columns[0]!r}")
        table = table.set_index("module")
        is_numeric = {str(name): column.dtype.kind in "iuf" for name, column in table.items()}
        return corpus.join(table), is_numeric
    except (OSError, ValueError, SpirvError) as error:
        raise Trouble(f"{csv}: {reason(error).strip()}") from error


def _one_sided(result: "Comparison", metrics: list[str]) -> set[str]:
    """The pairs that gained or lost a figure, as when a driver no longer compiles a shader."""
    missing = result._tally.missing(["instructions", *map(result._metric, metrics)])
    return set(missing.loc[missing["side"] != "both", "module"])


def _breaches(
    result: "Comparison",
    one_sided: int,
    max_increase: list[_Limit],
    max_module_increase: list[_Limit],
    max_hurt: list[_Limit],
    max_distance: float | None,
    max_unmatched: int | None,
) -> Iterator[str]:
    from spvnb.views.core.wording import amount

    def changes(limit: _Limit) -> Any:
        table = result.changes(limit.metric)
        if table.empty:
            lack = f"{limit.metric} on both sides" if len(result) else "a partner"
            raise Trouble(f"no module has {lack}, so there is nothing to check the limits on")
        return table

    def rise(limit: _Limit, old: float, new: float) -> str:
        return f"went from {amount(old)} to {amount(new)}; the limit is {limit.text}"

    for limit in max_increase:
        old, new = changes(limit)[["before", "after"]].sum()
        if limit.is_exceeded_by_rise(old, new):
            yield f"{limit.metric} {rise(limit, old, new)}"
    for limit in max_module_increase:
        order = "relative_change" if limit.is_percentage else "change"
        name, old, new, *_ = changes(limit).nlargest(1, order).iloc[0]
        if limit.is_exceeded_by_rise(old, new):
            yield f"{limit.metric} of {name} {rise(limit, old, new)}"
    for limit in max_hurt:
        rose = changes(limit)["change"] > 0
        hurt = int(rose.sum())
        if limit.is_exceeded(Fraction(hurt), Fraction(len(rose))):
            yield f"{limit.metric} rose in {hurt:,} of {len(rose):,}; the limit is {limit.text}"
    if max_distance is not None and result.distance > max_distance:
        yield f"the distance is {result.distance:.4f}; the limit is {max_distance:g}"
    if (
        max_unmatched is not None
        and (left_out := len(result.unmatched) + one_sided) > max_unmatched
    ):
        yield f"modules left out: {left_out:,}; the limit is {max_unmatched:,}"
