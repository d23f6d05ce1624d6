"""The steps of an optimiser, as a card and as text. Both leave out those that changed nothing."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from spvnb.compare.module_counts import METRICS
from spvnb.views.core.html import cut, frame_table, macros, plural, printable, render
from spvnb.views.core.text_tables import table_lines
from spvnb.views.core.wording import amount, signed
from spvnb.views.pages.changes import headline_figures, toned

_MAX_STEPS = 60
_MAX_DIFFS, _DIFF_LINES = 16, 40
_MAX_DIFFED_BYTES = 1 << 20
"""Of the modules before and after, over all the diffs of a card, which is then quick to show."""


class Report(NamedTuple):
    subject: str
    flags: tuple[str, ...]
    debug: bool
    table: pd.DataFrame
    """A row per step."""
    totals: pd.DataFrame
    """A row per step and metric."""
    overall: pd.DataFrame
    """A row per metric, from the input to the last step."""
    failed: pd.DataFrame

    @property
    def title(self) -> str:
        return cut(f"spirv-opt {' '.join(self.flags)}", 80)

    @property
    def headline(self) -> str:
        busy = int((self.table["changed"] > 0).sum())
        steps = f"{busy:,} of {plural(len(self.table), 'step')} changed something"
        return f"{cut(self.subject)}; {steps}" + "; debug instructions left out" * (not self.debug)

    def of_metric(self, metric: str) -> dict[int, dict[Any, Any]]:
        """By step, the rows of `totals`."""
        rows = self.totals[self.totals["metric"] == metric].to_dict("records")
        return {row["step"]: row for row in rows}


def diff_advice(step: int) -> str:
    """For a step's diff that is cut, in the card or the explorer of the passes."""
    return f"passes.diff({step}, max_lines=None) shows them all."


def passes_text(report: Report) -> str:
    busy = report.table[report.table["changed"] > 0]
    lines = [printable(f"{report.title}: {report.headline}")]
    if len(busy):
        first = dict(zip(report.overall["metric"], report.overall["before"], strict=True))
        lines.append("From " + ", ".join(f"{name} {amount(n)}" for name, n in first.items()))
        lines += table_lines(busy, 0, _MAX_STEPS, number=lambda _, value: amount(value), width=60)
    if len(report.failed):
        lines.append(f"{plural(len(report.failed), 'module')} left out; see .errors")
    return "\n".join(lines)


def _change(row: dict[Any, Any] | None) -> str:
    return toned(signed, row["change"]) if row and row["change"] else ""


def _span(row: dict[Any, Any], longest: float) -> Markup:
    """A bar of what stayed, and at its end what went or came."""
    kept, moved = min(row["before"], row["after"]), abs(row["change"])
    return Markup(
        '<span class="sv-passes-bar"><i style="width:{:.1f}%"></i>'
        '<i class="sv-{}" style="width:{:.1f}%"></i></span>'
    ).format(100 * kept / longest, "bad" if row["change"] > 0 else "good", 100 * moved / longest)


def _steps_table(report: Report, busy: pd.DataFrame, is_corpus: bool) -> Markup:
    # Those that were asked for come before the usual ones, which may be scrolled out of sight.
    metrics = sorted(report.table.columns[3:], key=lambda m: (m != "instructions", m in METRICS))
    figures = {metric: report.of_metric(metric) for metric in metrics}
    counted = figures["instructions"]
    longest = max(1, *(max(row["before"], row["after"]) for row in counted.values()))
    tallies = ["helped", "hurt"] * is_corpus
    rows = [
        [
            step,
            cut(name, 60),
            _span(counted[step], longest),
            amount(counted[step]["after"]),
            _change(counted[step]),
            *(f"{counted[step][tally]:,}" if counted[step][tally] else "" for tally in tallies),
            *(_change(figures[metric].get(step)) for metric in metrics[1:]),
        ]
        for step, name in zip(busy["step"], busy["pass_name"], strict=True)
    ]
    headings = ["step", "pass", "instructions", "after", "change", *tallies, *metrics[1:]]
    table: Markup = macros().table(headings, rows, right={0, *range(3, len(headings))}, mono={1})
    return table


def passes_html(report: Report, diff_html: Callable[[int, int], str] | None) -> str:
    """For a module, `diff_html` gives a step's diff in at most so many lines."""
    busy = report.table[report.table["changed"] > 0]
    shown, diffs = busy.head(_MAX_STEPS), []
    if diff_html:
        cheap = shown[2 * shown["size_bytes"].cumsum() <= _MAX_DIFFED_BYTES].head(_MAX_DIFFS)
        diffs = [
            (step, cut(name, 60), Markup(diff_html(step, _DIFF_LINES)))
            for step, name in zip(cheap["step"], cheap["pass_name"], strict=True)
        ]
    return render(
        "passes",
        report=report,
        figures=headline_figures(report.overall),
        steps=_steps_table(report, shown, not diff_html) if len(shown) else "",
        unseen=len(busy) - len(shown),
        is_module=bool(diff_html),
        diffs=diffs,
        undiffed=len(busy) - len(diffs),
        example=shown["step"].iloc[0] if len(shown) else None,
        failed=frame_table(report.failed[["module", "message"]], max_rows=10, mono=["module"]),
    )
