"""A statistic's table made ready to draw: a label for each row, and its groups."""

from collections.abc import Sequence

import pandas as pd

from spvnb.grammar.generators import short_name
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.views.core.html import cut, printable

LONGEST_LABEL = 44
_LABEL_COLUMNS = {
    "constants": ["type", "text"],
    "generators": ["generator", "generator_version"],
    "id_descriptors": ["label", "descriptor"],
    "ext_instructions": ["instruction", "set"],
    "requirements": ["kind", "name"],
}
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


def display_name(group: object) -> str:
    """A group's name for a legend, in which generators have their short names."""
    return ", ".join(map(short_name, str(group).split(", ")))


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
