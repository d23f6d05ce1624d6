"""A verdict in the lines of a shader-db report, which are plain ASCII for commit messages."""

import math
from collections.abc import Callable
from statistics import fmean, median
from typing import TYPE_CHECKING

from spvnb.views.core.html import cut, printable

if TYPE_CHECKING:
    from spvnb.compare.verdicts import Verdict


def _number(value: float) -> str:
    return f"{value:.0f}" if value % 1 == 0 else _decimals(value)


def _decimals(value: float) -> str:
    """Two, or more where a small value would look like 0."""
    return f"{value:.2f}" if value == 0 or abs(value) >= 0.1 else f"{value:.2g}"


def _percent(fraction: float) -> str:
    return _decimals(100 * fraction) + "%"


def _totals(before: float, after: float) -> str:
    change = _percent((after - before) / abs(before or 1)) if before or not after else "new"
    return f"{_number(before)} -> {_number(after)} ({change})"


def verdict_lines(verdict: "Verdict", level: float) -> list[str]:
    metric, changes = cut(printable(verdict.metric), 200), verdict.absolute.values
    lines = [
        f"total {metric} in shared programs: {_totals(*verdict.shared)}",
        f"{metric} in affected programs: {_totals(*verdict.affected)}",
        f"helped: {(changes < 0).sum()}",
        f"HURT: {(changes > 0).sum()}",
    ]
    if not len(changes):
        return lines
    for title, sign in ("helped", -1), ("HURT", 1):
        for kind, each, show in (
            ("abs", verdict.absolute, _number),
            ("rel", verdict.relative, _percent),
        ):
            if len(sizes := abs(each.values[sign * each.values > 0])):
                lines.append(f"{title} stats ({kind}) {_spread(sizes.tolist(), show)}")
    for kind, each, show in (
        ("value", verdict.absolute, _decimals),
        ("%-change", verdict.relative, _percent),
    ):
        if not math.isnan(each.low):
            subject = f"{100 * level:g}% mean confidence interval for {metric} {kind}"
            lines.append(f"{subject}: {show(each.low)} {show(each.high)}")
    return [*lines, _conclusion(verdict, metric)]


def _spread(sizes: list[float], show: Callable[[float], str]) -> str:
    figures = {"min": min(sizes), "max": max(sizes), "mean": fmean(sizes), "median": median(sizes)}
    return " ".join(f"{name}: {show(value)}" for name, value in figures.items())


def _conclusion(verdict: "Verdict", metric: str) -> str:
    absolute, relative = verdict.absolute, verdict.relative
    if math.isnan(absolute.low):
        return "Inconclusive result (too few independent programs are affected)."
    if not absolute.sign:
        return "Inconclusive result (value mean confidence interval includes 0)."
    if not math.isnan(relative.low) and relative.sign != absolute.sign:
        cause = "disagrees with that of the value" if relative.sign else "includes 0"
        return f"Inconclusive result (%-change mean confidence interval {cause})."
    return f"{metric[:1].upper()}{metric[1:]} are {'HURT' if absolute.sign > 0 else 'helped'}."
