"""A summary of a corpus' reflection: how much of each kind there is, and how much goes unused."""

import pandas as pd
from markupsafe import Markup

from spvnb.analysis.reflect.tables import TABLES
from spvnb.views.core.html import format_share, macros, plural, render
from spvnb.views.core.text_tables import table_lines
from spvnb.views.pages.reflection_text import TITLES, Tables

_SHARES = ("unused", "members unused")
_TABLES = f"Tables: {', '.join(TABLES)}, errors."


def _kinds(tables: Tables) -> pd.DataFrame:
    resources, members = (
        rows.groupby("kind", observed=True) for rows in (tables.resources, tables.members)
    )
    columns = {
        "modules": resources["module"].nunique(),
        "resources": resources.size(),
        "unused": 1 - resources["used"].mean(),
        "members unused": 1 - members["used"].mean(),
    }
    order = [kind for kind in TITLES if kind in columns["modules"].index]
    table = {name: each.rename(str).reindex(order).to_numpy() for name, each in columns.items()}
    return pd.DataFrame({"kind": order} | table)


def _share_bar(share: float) -> str:
    return Markup("{} {}").format(format_share(share), macros().bar(share))


def _read_share(resources: pd.DataFrame) -> float | None:
    uniforms = resources[(resources["kind"] == "uniform_buffer") & resources["read_bytes"].notna()]
    total = uniforms["size_bytes"].sum()
    return float(uniforms["read_bytes"].sum() / total) if total > 0 else None


def corpus_text(num_modules: int, tables: Tables, errors: pd.DataFrame) -> str:
    kinds = _kinds(tables)
    head = f"Reflection of {plural(num_modules, 'module')}"
    head += f"; {len(errors):,} more could not be reflected" if len(errors) else ""
    shares = {name: kinds[name].map(format_share, na_action="ignore") for name in _SHARES}
    lines = table_lines(kinds.assign(**shares))
    return "\n".join([head, *lines, _TABLES])


def corpus_html(num_modules: int, tables: Tables, errors: pd.DataFrame) -> str:
    return render(
        "reflection_corpus",
        num_modules=num_modules,
        tables=tables,
        kinds=_kinds(tables),
        read_share=_read_share(tables.resources),
        formats=dict.fromkeys(_SHARES, _share_bar),
        errors=errors,
        note=_TABLES,
    )
