"""A pipeline as text and as a card: its problems first, then its layouts and its interface."""

from collections.abc import Mapping

import pandas as pd

from spvnb.support.pandas_compat import STR
from spvnb.views.core.html import cut, macros, plural, render
from spvnb.views.core.palette import FINDINGS
from spvnb.views.core.text_tables import table_lines

MAX_ROWS = 48
_STATUS_TONES = {"ok": "good", "no_input": "muted", "wider_output": "warn", "never_written": "warn"}
_HEADINGS = {
    "descriptor_type": "descriptor type",
    "descriptor_count": "count",
    "used_by": "used by",
    "size_bytes": "bytes",
    "output_type": "output type",
    "input_type": "input type",
}


def _sections(tables: Mapping[str, pd.DataFrame]) -> list[tuple[str, pd.DataFrame]]:
    found = [("Problems", tables["problems"].drop(columns="kind"))]
    bindings = tables["bindings"].drop(columns="conflict")
    types = bindings["descriptor_type"].astype(STR).fillna("(conflict)")
    found.append(("Descriptor sets", bindings.assign(descriptor_type=types)))
    found.append(("Push constant ranges", tables["push_constants"]))
    for stages, rows in tables["interface"].groupby(
        ["producer", "consumer"], sort=False, observed=True
    ):
        unwanted = ["producer", "consumer", *([] if rows["component"].any() else ["component"])]
        found.append((" → ".join(map(str, stages)), rows.drop(columns=unwanted)))
    found.append(("Stages", tables["stages"].rename(columns={"entry_point": "entry point"})))
    return [(title, rows.rename(columns=_HEADINGS)) for title, rows in found if len(rows)]


def _verdict(tables: Mapping[str, pd.DataFrame]) -> str:
    counts = {name: int((tables["problems"]["severity"] == name).sum()) for name in FINDINGS}
    return ", ".join(plural(n, name) for name, n in counts.items() if n) or "no problems"


def _title(tables: Mapping[str, pd.DataFrame]) -> str:
    return " + ".join(tables["stages"]["stage"].unique())


def pipeline_text(tables: Mapping[str, pd.DataFrame]) -> str:
    lines = [f"Pipeline of {_title(tables)}: {_verdict(tables)}"]
    for title, rows in _sections(tables):
        lines += ["", title, *table_lines(rows, limit=MAX_ROWS)]
    return "\n".join(lines)


def pipeline_html(tables: Mapping[str, pd.DataFrame]) -> str:
    chip = macros().chip
    formats = {
        "severity": lambda text: chip(text, FINDINGS[text]),
        "status": lambda text: chip(text.replace("_", " "), _STATUS_TONES.get(text, "bad")),
        "stages": lambda text: text.replace("+", ", "),
        "used by": lambda text: text.replace("+", ", "),
        "message": lambda text: cut(text, 400),
    }
    return render(
        "pipeline",
        title=_title(tables),
        verdict=_verdict(tables),
        sections=_sections(tables),
        formats=formats,
        max_rows=MAX_ROWS,
    )
