"""A statistic's table made ready to draw: a label for each row, and its groups."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import pandas as pd

from spvnb.grammar.generators import short_name
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.views.core import palette
from spvnb.views.core.html import cut, printable

LONGEST_LABEL = 44
_LABEL_COLUMNS = {
    "constants": ["type", "text"],
    "generators": ["generator", "generator_version"],
    "id_descriptors": ["label", "descriptor"],
    "ext_instructions": ["instruction", "set"],
    "requirements": ["kind", "name"],
}
_GENERATOR_PLACES = {"glslang": 0, "DXC": 1, "Slang": 2, "llvm-spirv": 3, "Shaderc": 4, "rspirv": 5}
_JOINERS = {
    "next_opcode": " → ",
    "consumer": " → ",
    "generator_version": ", version ",
    "slot": " slot ",
    "word": " = ",
    "descriptor": " #",
    "set": " · ",
    "num_operands": " / ",
    "next_num_operands": " / ",
}


def key_columns(table: pd.DataFrame, statistic: str, by: Sequence[str]) -> list[str]:
    keys = [name for name in table.columns[: list(table.columns).index("count")] if name not in by]
    return _LABEL_COLUMNS.get(statistic, keys or list(by))


def labels(
    table: pd.DataFrame, columns: Sequence[str], joiner: str | None = None
) -> "pd.Series[str]":
    """The columns' values as one text per row."""
    texts = [table[name].astype(STR).fillna("(none)").replace("", "(empty)") for name in columns]
    joined = texts[0]
    for name, text in zip(columns[1:], texts[1:], strict=True):
        joined = joined + (joiner or _JOINERS.get(name, " ")) + text
    return joined


def short(label: str, limit: int = LONGEST_LABEL) -> str:
    return cut(printable(label), limit)


def ending(name: str, limit: int = LONGEST_LABEL) -> str:
    """A module's name, whose end says most."""
    return name if len(name) <= limit else f"…{name[1 - limit :]}"


def display_name(group: object) -> str:
    """A group's name for a legend, in which generators have their short names."""
    return ", ".join(map(short_name, str(group).split(", ")))


def group_label(name: object) -> str:
    return short(display_name(name))


def places(sizes: "pd.Series[Any]") -> dict[str, int]:
    """Each group's place in the cycle of colours, from the sizes of all groups by name.

    The largest take the first places, in the order of their names, so that a change of size seldom
    moves one. The commonest generators have the same place in every corpus.
    """
    ranked = list(sizes.sort_index().sort_values(ascending=False, kind="stable").index)
    ranked[: len(palette.GROUPS)] = sorted(ranked[: len(palette.GROUPS)])
    known = {name: _GENERATOR_PLACES.get(short_name(name)) for name in ranked}
    fixed = {name: at for name, at in known.items() if at is not None and short_name(name) != name}
    free = (place for place in count() if place not in fixed.values())
    return {name: fixed[name] if name in fixed else next(free) for name in ranked}


def largest_groups(
    table: pd.DataFrame, by: Sequence[str], limit: int, weight: str = "count"
) -> tuple[dict[str, pd.DataFrame], str]:
    """The rows of the `limit` largest groups, largest first, and a note if there are more."""
    if table.empty:
        raise SpirvError("there is nothing to plot: the table has no rows")
    if not by:
        return {"": table}, ""
    names = labels(table, by, ", ")
    sizes = (
        table[weight]
        .groupby(names, observed=True)
        .sum()
        .sort_values(ascending=False, kind="stable")
    )
    groups = {str(name): table[names == name] for name in sizes.index[:limit]}
    more = f"; the {limit} largest of {len(sizes):,} groups" if len(sizes) > limit else ""
    return groups, f"by {' and '.join(by)}{more}"


def subject(statistic: str) -> str:
    return statistic.replace("ext_", "extended ").replace("_", " ")
