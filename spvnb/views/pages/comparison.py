"""The report of a comparison, as a card and as text. Both show the same tables, and are bounded."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from spvnb.views.core import palette
from spvnb.views.core.html import cut, format_share, frame_table, macros, plural, printable, render
from spvnb.views.core.text_tables import table_lines
from spvnb.views.core.wording import amount, signed, signed_share

_MAX_GROUPS = 40
_MAX_HEADLINE_FIGURES = 7
_CHANGES = ("change", "relative_change", "affected_relative_change")
_HEADINGS = {
    "relative_change": "%",
    "affected_before": "affected before",
    "affected_after": "affected after",
    "affected_relative_change": "affected %",
    "before_share": "share before",
    "after_share": "share after",
    "before_module_share": "modules before",
    "after_module_share": "modules after",
}
_FIGURES = ["before", "after", "change", "relative_change", "helped", "hurt"]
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
}
_FORMATS_BY_HEADING = {_HEADINGS.get(name, name): show for name, show in _FORMATS.items()}


def _first(table: pd.DataFrame, top: int, noun: str) -> tuple[str, pd.DataFrame]:
    counted = plural(len(table), noun)
    return (f"first {top:,} of {counted}" if len(table) > top else counted), table.head(top)


def _sections(report: Report) -> list[_Section]:
    sections, top = [], report.top
    if report.pairs:
        sections.append(_Section("", "", report.totals[["metric", *_FIGURES, *_AFFECTED]]))
        if report.groups is not None:
            by = list(report.groups.columns[: list(report.groups.columns).index("metric")])
            note, rows = _first(report.groups, len(report.totals) * max(top, _MAX_GROUPS), "row")
            sections.append(
                _Section(f"By {' and '.join(by)}", note, rows[[*by, "metric", *_FIGURES]])
            )
        note, rows = _first(report.opcodes[report.opcodes["affected"] > 0], 2 * top, "opcode")
        sections.append(_Section("Opcodes that changed", note, rows[["opcode", *_FIGURES]]))
        sections.append(_Section("Hurt most", f"in {report.metric}", report.worst))
        sections.append(
            _Section("Helped most", f"in {report.metric}", report.best, report.worst.empty)
        )
    if not report.pairs:
        for side in ("before", "after"):
            rows = report.distinctive[report.distinctive["commoner_in"] == side]
            note, rows = _first(rows.drop(columns=["commoner_in", "divergence"]), 2 * top, "opcode")
            sections.append(_Section(f"Commoner in {side}", note, rows))
    note, rows = _first(report.missing, 2 * top, "row")
    sections.append(_Section("Without a figure", note, rows, is_open=False))
    note, rows = _first(report.unmatched, 2 * top, "module")
    sections.append(_Section("Left out", note, rows, is_open=False))
    return [section for section in sections if len(section.table)]


def _headline(report: Report) -> str:
    sides = f"{plural(report.sizes[0], 'module')} before, {report.sizes[1]:,} after"
    pairs = plural(report.pairs, "pair") if report.paired else "not paired"
    return f"{sides}, {pairs}" + ("" if report.debug else "; debug instructions left out")


def _advice(report: Report) -> str:
    if report.paired and not report.pairs and all(report.sizes):
        return "No module found a partner, so only shares are compared. A key may pair them."
    lacking = Counter(report.missing["metric"])
    counts = ", ".join(f"{count:,} from {metric}" for metric, count in lacking.items())
    return counts and f"Pairs that lack a figure are left out: {counts}."


def _plain_number(heading: str, value: Any) -> str:
    return _FORMATS_BY_HEADING.get(heading, "{:,}".format)(value).replace("−", "-")


def comparison_text(report: Report) -> str:
    parts = [f"{_headline(report)}\nJensen-Shannon distance {report.distance:.4f}", _advice(report)]
    for title, note, table, _ in _sections(report):
        lines = table_lines(table.rename(columns=_HEADINGS), 0, number=_plain_number, width=200)
        parts.append("\n".join([printable(f"{title} ({note})")] * bool(title) + lines))
    return "\n\n".join(filter(None, parts)) + "\n"


def _toned(show: Callable[[float], str], change: float) -> str:
    tone = "muted" if change == 0 else "good" if change < 0 else "bad"
    return Markup('<span class="sv-{}">{}</span>').format(tone, show(change))


def _table_html(table: pd.DataFrame) -> Markup:
    formats = _FORMATS | {name: partial(_toned, _FORMATS[name]) for name in _CHANGES}
    if "opcode" in table and "change" in table:
        largest = max(int(table["change"].abs().max()), 1)
        table = table.assign(**{" ": table["change"].astype(object)})
        formats[" "] = lambda change: macros().bar(
            abs(change) / largest, palette.GREEN if change < 0 else palette.VERMILION
        )
    return frame_table(
        table.rename(columns=_HEADINGS),
        max_rows=len(table),
        formats={_HEADINGS.get(name, name): show for name, show in formats.items()},
        mono=["opcode", "module"],
    )


def comparison_html(report: Report) -> str:
    totals = zip(report.totals["metric"], report.totals["relative_change"], strict=True)
    figures = {
        "size" if name == "size_bytes" else name: _toned(signed_share, change)
        for name, change in islice(totals, _MAX_HEADLINE_FIGURES)
    }
    if not math.isnan(report.distance):
        figures["Jensen-Shannon distance"] = f"{report.distance:.3f}"
    examples = [*report.worst["module"], *report.best["module"]]
    return render(
        "comparison",
        headline=_headline(report),
        figures=figures,
        advice=_advice(report),
        sections=[(section, _table_html(section.table)) for section in _sections(report)],
        example=repr(cut(examples[0], 200)) if examples else "",
    )
