"""The arguments that every plot takes. This file loads without matplotlib."""

from typing import Any, TypedDict, cast


class Look(TypedDict, total=False):
    title: str | bool | None
    """Replaces the title and the line under it. False leaves both out."""
    color: Any
    """A colour, a list or a dict of them for the legend's entries, or a heatmap's colormap."""
    figsize: tuple[float, float | None] | None
    """In inches. A height of None follows what is drawn."""


class UpTo(int):
    """A default for `top`, which small axes lower. A number that the user gives is kept."""


def take_look(options: dict[str, Any]) -> Look:
    """Remove the look from keyword arguments, the rest of which are a statistic's."""
    names = (*Look.__annotations__, "colour")  # so that this slip gets the right hint
    look = {name: options.pop(name) for name in names if name in options}
    return cast(Look, look)
