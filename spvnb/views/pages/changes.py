"""Changes as the cards of comparisons and passes show them: what fell is green, what rose red."""

from collections.abc import Callable

import pandas as pd
from markupsafe import Markup

from spvnb.views.core.wording import signed_share

_MAX_HEADLINE_FIGURES = 7


def toned(show: Callable[[float], str], change: float) -> str:
    tone = "muted" if change == 0 else "good" if change < 0 else "bad"
    return Markup('<span class="sv-{}">{}</span>').format(tone, show(change))


def headline_figures(totals: pd.DataFrame) -> dict[str, str]:
    """For `ui.figures`, from a table with a row for each metric."""
    first = totals.head(_MAX_HEADLINE_FIGURES)
    return {
        "size" if name == "size_bytes" else name: toned(signed_share, change)
        for name, change in zip(first["metric"], first["relative_change"], strict=True)
    }
