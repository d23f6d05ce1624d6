"""The summary cards of a module and a corpus, and the menus of `stats` and `plot`."""

import inspect
from collections import Counter
from collections.abc import Sequence
from functools import partial

import pandas as pd

from spvnb.io.loading.contents import LoadError, errors_frame, failed_steps
from spvnb.ir.overview import Overview
from spvnb.views.core import palette
from spvnb.views.core.html import cut, render
from spvnb.views.core.wording import class_label

_MIX_CLASSES = 8
_BREAKDOWNS = {
    "stages": "Stages",
    "generator": "Generators",
    "language": "Languages",
    "folder": "Folders",
}
_BREAKDOWN_ROWS = 5


def _mix(classes: Counter[str]) -> list[tuple[str, float, str]]:
    """The label, share and colour of the largest classes, and of the rest together."""
    total, largest = classes.total(), sorted(classes.items(), key=lambda item: (-item[1], item[0]))
    parts = [(class_label(name), n / total, palette.class_colour(name)) for name, n in largest]
    if len(parts) > _MIX_CLASSES + 1:
        rest = sum(share for _, share, _ in parts[_MIX_CLASSES:])
        parts[_MIX_CLASSES:] = [("Other", rest, "var(--sv-line)")]
    return parts


def module_card(module: Overview, classes: Counter[str]) -> str:
    return render("summary", module=module, corpus=None, mix=_mix(classes))


def corpus_card(
    modules: pd.DataFrame,
    errors: Sequence[LoadError],
    classes: Counter[str],
    copies: int,
    has_pipelines: bool,
) -> str:
    """The pipelines are not counted, as that would parse them all."""
    breakdowns = {}
    for column, title in _BREAKDOWNS.items():
        counts = (
            modules[column].value_counts(sort=False).sort_values(ascending=False, kind="stable")
        )
        rows = [(str(value) or "no entry point", int(count)) for value, count in counts.items()]
        if len(rows) > _BREAKDOWN_ROWS + 1:
            rest = rows[_BREAKDOWN_ROWS:]
            rows[_BREAKDOWN_ROWS:] = [(f"{len(rest):,} others", sum(count for _, count in rest))]
        if rows:
            breakdowns[title] = rows
    versions = sorted(modules["version"].unique())
    return render(
        "summary",
        module=None,
        corpus=modules,
        versions=" to ".join(dict.fromkeys(versions[:1] + versions[-1:])),
        breakdowns=breakdowns,
        errors=errors_frame(errors),
        failed_steps=failed_steps(errors),
        has_pipelines=has_pipelines,
        copies=copies,
        whole_message=partial(cut, limit=600),
        mix=_mix(classes),
    )


def menu_card(title: str, subtitle: str, owner: object, names: Sequence[str] = ()) -> str:
    """Methods of `owner`, by default all public ones, each with its docstring's first line."""
    names = names or [name for name in vars(type(owner)) if name[0] != "_"]
    methods = {name: getattr(type(owner), name) for name in names}
    rows = [
        (f"{name}()", (inspect.getdoc(method) or "").partition("\n")[0].replace("`", ""))
        for name, method in methods.items()
    ]
    return render("menu", title=title, subtitle=subtitle, rows=rows)
