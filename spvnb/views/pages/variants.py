"""The view of a family: which options each module has, and what each option brings."""

from posixpath import commonpath, dirname
from typing import NamedTuple

import numpy as np
import pandas as pd

from spvnb.similarity.variants import Differences
from spvnb.support.arrays import Mask
from spvnb.views.core import palette
from spvnb.views.core.html import plural, render
from spvnb.views.core.text_tables import table_lines

_MOST_OPTIONS = 8
_MOST_ROWS = 16
_MOST_FEATURES = 8
_TONES = {
    **dict.fromkeys(["entry_point", "capability", "extension"], "warn"),
    **dict.fromkeys(["resource", "member"], "accent"),
    "function": "good",
    "constant": "muted",
    "opcode": "",
}


class _Side(NamedTuple):
    """The features that are there with an option, or without it."""

    features: list[tuple[str, str]]
    more: int


class _Option(NamedTuple):
    colour: str
    modules: int
    sides: dict[str, _Side]


class _Row(NamedTuple):
    """The modules that agree in all the options that are shown."""

    name: str
    more: int
    flags: list[bool]
    fewest: int
    most: int


def variants_text(found: Differences) -> str:
    head = f"<Variants of {_summary(found)}>"
    return "\n".join([head, *(table_lines(found.table, 0, 30) if len(found.table) else ())])


def _summary(found: Differences) -> str:
    options = found.table["option"].nunique()
    return f"{plural(len(found.names), 'module')}: {plural(options, 'option')}"


def variants_html(found: Differences) -> str:
    table, total = found.table, found.table["option"].nunique()
    flags = np.zeros((len(found.names), min(total, _MOST_OPTIONS)), np.bool_)
    options = []
    for number, column in enumerate(flags.T):
        features = table[table["option"] == number]
        column[:] = _has_option(found, number)
        sides = {"with": features[features["enabled"]], "without": features[~features["enabled"]]}
        listed = {word: _side(rows) for word, rows in sides.items() if len(rows)}
        options.append(_Option(palette.SERIES[number], int(column.sum()), listed))
    folder = commonpath([dirname(name).lstrip("/") for name in found.names] or [""])
    rows = _rows(found, flags, folder)
    counts = table[table["option"].isna()]
    counts = counts.iloc[np.argsort(counts["min_count"] - counts["max_count"], kind="stable")]
    return render(
        "variants",
        folder=folder,
        modules=len(found.names),
        varying=len(table),
        total=total,
        options=options,
        rows=rows[:_MOST_ROWS],
        combinations=len(rows),
        largest=int(found.sizes.max(initial=1)),
        tones=_TONES,
        kinds=set(table["kind"]),
        counts=counts[["kind", "name", "min_count", "max_count"]],
    )


def _has_option(found: Differences, number: int) -> Mask:
    members = found.members
    holders = members["module"][(members["option"] == number) & members["enabled"]]
    return np.bincount(holders.cat.codes, minlength=len(found.names)) > 0


def _side(features: pd.DataFrame) -> _Side:
    """The first of each kind come before the rest, so that many resources hide no opcode."""
    turns = features.groupby("kind", observed=True).cumcount()
    shown = features.loc[turns.sort_values(kind="stable").index[:_MOST_FEATURES]].sort_index()
    return _Side(list(zip(shown["kind"], shown["name"], strict=True)), len(features) - len(shown))


def _rows(found: Differences, flags: Mask, folder: str) -> list[_Row]:
    """The commonest combination first, and then the smallest."""
    keys = flags @ (1 << np.arange(flags.shape[1]))
    rows = []
    for members in pd.Series(keys).groupby(keys).indices.values():
        first, sizes = int(members[0]), found.sizes[members]
        name, own = found.names[first].removeprefix(f"{folder}/"), flags[first].tolist()
        rows.append(_Row(name, len(members) - 1, own, int(sizes.min()), int(sizes.max())))
    return sorted(rows, key=lambda row: (-row.more, row.fewest, row.name))
