"""`HitListings`: some hits of a search, each marked in an excerpt of its module's listing."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

import pandas as pd

from spvnb.api.results.listing import Listing, listing_of
from spvnb.binary.batch import Batch
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.text.disassembler.lines import Options
from spvnb.views.core.saving import Savable

_MOST_LINES = 200


class HitListings(Savable):
    """What `show_hits` gives: hits of a search, each marked in an excerpt of its listing.

    Examples
    --------
    >>> list(spvnb.examples().show_hits("Sqrt(OpFAdd)", limit=2).listings)
    ['glsl-opt/nbody.comp.spv', 'teaching-opt/call.frag.spv']
    """

    def __init__(self, listings: dict[str, Listing], summary: str) -> None:
        self._listings, self._summary = listings, summary

    @property
    def listings(self) -> Mapping[str, Listing]:
        """The excerpts that are shown, by the name of their module."""
        return MappingProxyType(self._listings)

    def __repr__(self) -> str:
        from spvnb.views.core.html import printable

        parts = [f"; {printable(name)}\n{listing!r}" for name, listing in self._listings.items()]
        return "\n\n".join([*parts, f"; {self._summary}"])

    def _repr_html_(self) -> str:
        from spvnb.views.pages.hits import hits_html

        return hits_html([each._repr_html_() for each in self._listings.values()], self._summary)


def hit_listings(
    hits: pd.DataFrame, batch_named: Callable[[str], Batch], context: int, limit: int
) -> HitListings:
    from spvnb.views.pages.hits import hits_summary

    if not isinstance(hits, pd.DataFrame):
        raise TypeError(f"hits are a pattern or a DataFrame, not a {type(hits).__name__}")
    for column in ("module", "position"):
        if column not in hits:
            raise SpirvError(f"a table of hits needs a column {column!r}")
    shown, listings = hits.head(limit), {}
    for name, rows in shown.groupby("module", sort=False, observed=True):
        positions = rows["position"].tolist()
        if "positions" in rows:
            positions += map(int, " ".join(rows["positions"].dropna().astype(STR)).split())
        listing = listing_of(batch_named(str(name)), Options(header=False), False, _MOST_LINES)
        listings[str(name)] = listing.highlight(positions, context=context)
    return HitListings(listings, hits_summary(len(shown), len(hits), hits["module"].nunique()))
