"""The report of a comparison, as a card and as text. Both show the same tables, and are bounded."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from spvnb.views.core import palette
from spvnb.views.core.html import cut, format_share, frame_table, macros, plural, printable, render
from spvnb.views.core.text_tables import table_lines
from spvnb.views.core.wording import amount, signed, signed_share
from spvnb.views.pages.changes import headline_figures, toned
from spvnb.views.pages.verdicts import verdict_lines

if TYPE_CHECKING:
    from spvnb.compare.verdicts import Verdict

_MAX_GROUPS = 40
_CHANGES = ("change", "relative_change", "affected_relative_change")
_HEADINGS = {
    "before": "{0}",
    "after": "{1}",
    "relative_change": "%",
    "affected_before": "affected {0}",
    "affected_after": "affected {1}",
    "affected_relative_change": "affected %",
    "before_share": "share {0}",
    "after_share": "share {1}",
    "before_module_share": "modules {0}",
    "after_module_share": "modules {1}",
    "share_change": "difference",
    "interval": "{level:g}% interval",
    "effect_size": "effect",
    "q_value": "q",
}
_FIGURES = ["before", "after", "change", "relative_change", "helped", "hurt"]
_MODULE_SHARES = ["before_module_share", "after_module_share"]
_AFFECTED = ["affected_before", "affected_after", "affected_relative_change"]


class Report(NamedTuple):
    sizes: tuple[int, int]
    pairs: int
    paired: bool
    """Were pairs asked for?"""
    debug: bool
    metric: str
    top: int
    distance: float
    totals: pd.DataFrame
    groups: pd.DataFrame | None
    opcodes: pd.DataFrame
    worst: pd.DataFrame
    best: pd.DataFrame
    unmatched: pd.DataFrame
    missing: pd.DataFrame
    distinctive: pd.DataFrame
    names: tuple[str, str]
    level: float
    clusters: int | None
    """How many there are, if they were asked for."""
    verdicts: list["Verdict"]
    """That of `metric` is the last."""


class _Section(NamedTuple):
    title: str
    note: str
    table: pd.DataFrame
    is_open: bool = True


_FORMATS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("before", "after", "affected_before", "affected_after"), amount),
    "change": signed,
    "relative_change": signed_share,
    "affected_relative_change": signed_share,
    **{name: format_share for name in _HEADINGS if name.endswith("share")},
    "share_change": signed_share,
    "effect_size": lambda size: f"{size:+.2f}".replace("-", "−") if size else "0",
    "q_value": "{:.2g}".format,
}


def _headings(report: Report, table: pd.DataFrame) -> dict[str, str]:
    """By column. A side keeps its usual name where its own is the heading of another column."""
    for names in ([cut(printable(name), 40) for name in report.names], ["before", "after"]):
        known = {
            key: text.format(*names, level=100 * report.level) for key, text in _HEADINGS.items()
        }
        headings = {name: known.get(name, name) for name in table.columns}
        if len(set(headings.values())) == len(headings):
            return headings
    return {name: name for name in table.columns}


def _shown(
    table: pd.DataFrame, columns: list[str], figure: str = "relative_change"
) -> pd.DataFrame:
    """These columns, and if there are tests, those too, after the interval of `figure`."""
    if "q_value" not in table:
        return table[columns]
    bounds = zip(table[f"{figure}_low"], table[f"{figure}_high"], strict=True)
    texts = [
        "" if math.isnan(low) else f"{signed_share(low)} to {signed_share(high)}"
        for low, high in bounds
    ]
    place = columns.index(figure) + 1
    columns = [*columns[:place], "interval", *columns[place:], "effect_size", "q_value"]
    return table.assign(interval=texts)[columns]


def _first(table: pd.DataFrame, top: int, noun: str) -> tuple[str, pd.DataFrame]:
    counted = plural(len(table), noun)
    return (f"first {top:,} of {counted}" if len(table) > top else counted), table.head(top)


def _sections(report: Report) -> list[_Section]:
    sections, top = [], report.top
    if report.pairs:
        # Tests take the place of the affected totals, which the verdicts have too.
        affected = [] if "q_value" in report.totals else _AFFECTED
        sections.append(_Section("", "", _shown(report.totals, ["metric", *_FIGURES, *affected])))
        if report.groups is not None:
            by = list(report.groups.columns[: list(report.groups.columns).index("metric")])
            note, rows = _first(report.groups, len(report.totals) * max(top, _MAX_GROUPS), "row")
            sections.append(
                _Section(f"By {' and '.join(by)}", note, _shown(rows, [*by, "metric", *_FIGURES]))
            )
        note, rows = _first(report.opcodes[report.opcodes["affected"] > 0], 2 * top, "opcode")
        sections.append(_Section("Opcodes that changed", note, _shown(rows, ["opcode", *_FIGURES])))
        sections.append(_Section("Hurt most", f"in {report.metric}", report.worst))
        sections.append(
            _Section("Helped most", f"in {report.metric}", report.best, report.worst.empty)
        )
    else:
        for side, name in zip(("before", "after"), report.names, strict=True):
            rows = report.distinctive[report.distinctive["commoner_in"] == side]
            note, rows = _first(rows, 2 * top, "opcode")
            rest = ["share_change"] if "q_value" in rows else _MODULE_SHARES
            rows = _shown(rows, ["opcode", "before_share", "after_share", *rest], "share_change")
            sections.append(_Section(f"Commoner in {cut(name, 40)}", note, rows))
    note, rows = _first(report.missing, 2 * top, "row")
    sections.append(_Section("Without a figure", note, rows, is_open=False))
    note, rows = _first(report.unmatched, 2 * top, "module")
    sections.append(_Section("Left out", note, rows, is_open=False))
    return [section for section in sections if len(section.table)]


def _headline(report: Report) -> str:
    old, new = (
        name if name in ("before", "after") else f"in {cut(printable(name), 40)}"
        for name in report.names
    )
    sides = f"{plural(report.sizes[0], 'module')} {old}, {report.sizes[1]:,} {new}"
    pairs = plural(report.pairs, "pair") if report.paired else "not paired"
    if report.clusters is not None:
        pairs += f", {plural(report.clusters, 'cluster')}"
    return f"{sides}, {pairs}" + ("" if report.debug else "; debug instructions left out")


def _advice(report: Report) -> str:
    if report.paired and not report.pairs and all(report.sizes):
        return "No module found a partner, so only shares are compared. A key may pair them."
    lacking = Counter(report.missing["metric"])
    counts = ", ".join(f"{count:,} from {metric}" for metric, count in lacking.items())
    return counts and f"Pairs that lack a figure are left out: {counts}."


def _verdicts(report: Report) -> list[str]:
    return ["\n".join(verdict_lines(verdict, report.level)) for verdict in report.verdicts]


def _table_text(report: Report, table: pd.DataFrame) -> list[str]:
    headings = _headings(report, table)
    formats = {heading: _FORMATS.get(name, "{:,}".format) for name, heading in headings.items()}

    def number(heading: str, value: Any) -> str:
        return formats[heading](value).replace("−", "-")

    if "q_value" in table:
        table = table.assign(interval=table["interval"].str.replace("−", "-"))
    return table_lines(table.rename(columns=headings), 0, number=number, width=200)


def comparison_text(report: Report) -> str:
    parts = [f"{_headline(report)}\nJensen-Shannon distance {report.distance:.4f}", _advice(report)]
    for title, note, table, _ in _sections(report):
        lines = _table_text(report, table)
        parts.append("\n".join([printable(f"{title} ({note})")] * bool(title) + lines))
    return "\n\n".join(filter(None, [*parts, *_verdicts(report)])) + "\n"


def _table_html(report: Report, table: pd.DataFrame) -> Markup:
    formats = _FORMATS | {name: partial(toned, _FORMATS[name]) for name in _CHANGES}
    formats["interval"] = lambda text: text.replace(" ", "\N{NO-BREAK SPACE}")
    if "opcode" in table and "change" in table:
        largest = max(int(table["change"].abs().max()), 1)
        table = table.assign(**{" ": table["change"].astype(object)})
        formats[" "] = lambda change: macros().bar(
            abs(change) / largest, palette.GREEN if change < 0 else palette.VERMILION
        )
    headings = _headings(report, table)
    return frame_table(
        table.rename(columns=headings),
        max_rows=len(table),
        formats={headings[name]: show for name, show in formats.items() if name in headings},
        mono=["opcode", "module"],
    )


def comparison_html(report: Report, *, is_command: bool = False) -> str:
    """The command's page has no object behind it, so it names no method."""
    figures = headline_figures(report.totals)
    if not math.isnan(report.distance):
        figures["Jensen-Shannon distance"] = f"{report.distance:.3f}"
    examples = [*report.worst["module"], *report.best["module"]]
    return render(
        "comparison",
        headline=_headline(report),
        figures=figures,
        advice=_advice(report),
        sections=[(section, _table_html(report, section.table)) for section in _sections(report)],
        verdicts=_verdicts(report),
        example=repr(cut(examples[0], 200)) if examples and not is_command else "",
    )
