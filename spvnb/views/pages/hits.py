"""Several listings one below the other, with their styles given once."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from spvnb.views.core.html import macros, plural, wrap

_STYLE = re.compile("<style>.*?</style>", re.DOTALL)


def hits_summary(shown: int, total: int, modules: int) -> str:
    if not total:
        return "No hits."
    everything = f"{plural(total, 'hit')} in {plural(modules, 'module')}"
    if shown == total:
        return f"{everything}."
    return f"Showing {shown:,} of {everything}. Raise limit=, or pass the rows that you want."


def hits_html(listings: Sequence[str], summary: str) -> str:
    """`listings` are results of `listing_html`, in which a module's own text is escaped."""
    bodies = [Markup(_STYLE.sub("", listing)) for listing in listings]
    return wrap(Markup().join([*bodies, macros().note(summary)]), *["listing"] * bool(listings))
