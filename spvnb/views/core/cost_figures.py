"""The figures of cost by which a view can be coloured."""

from spvnb.analysis.values.costs import SUMS
from spvnb.support.errors import NotFoundError, did_you_mean


def chosen_color(color: str, *others: str) -> str:
    """The column of `costs` that a user's `color` means, or one of the view's `others`."""
    choices = (*others, "cost", *SUMS, "max_live")
    if color not in choices:
        hint = did_you_mean(str(color), choices) or f"; choose from {', '.join(choices)}"
        raise NotFoundError(f"there is no color {color!r}{hint}")
    return "weighted_operations" if color == "cost" else color
