"""A summary of a corpus' reflection: how much of each kind there is, and how much goes unused."""

import pandas as pd

from spvnb.views.html import format_share, macros, plural, render
from spvnb.views.reflection_text import TITLES, Tables, table_lines

_TABLES = "Tables: entry_points, resources, members, spec_constants, active_ranges, errors."


def _kinds(resources: pd.DataFrame) -> pd.DataFrame:
    groups = resources.groupby("kind")
    kinds = groups.agg(rows=("id", "size"), modules=("module", "nunique"), used=("used", "sum"))
    kinds = kinds.loc[[kind for kind in TITLES if kind in kinds.index]]
    unused = (kinds["rows"] - kinds.pop("used")) / kinds["rows"]
    return kinds.assign(unused=unused).reset_index()


def _read_share(resources: pd.DataFrame) -> float | None:
    uniforms = resources[(resources["kind"] == "uniform_buffer") & resources["read_bytes"].notna()]
    total = uniforms["size_bytes"].sum()
    return float(uniforms["read_bytes"].sum() / total) if total > 0 else None


def corpus_text(num_modules: int, tables: Tables, errors: pd.DataFrame) -> str:
    kinds = _kinds(tables.resources)
    head = f"Reflection of {plural(num_modules, 'module')}"
    head += f"; {len(errors):,} more could not be reflected" if len(errors) else ""
    lines = table_lines(kinds.assign(unused=kinds["unused"].map(format_share)))
    return "\n".join([head, *lines, _TABLES])


def corpus_html(num_modules: int, tables: Tables, errors: pd.DataFrame) -> str:
    return render(
        "reflection_corpus",
        num_modules=num_modules,
        tables=tables,
        kinds=_kinds(tables.resources),
        read_share=_read_share(tables.resources),
        formats={"unused": lambda share: format_share(share) + " " + macros().bar(share)},
        errors=errors,
        note=_TABLES,
    )
