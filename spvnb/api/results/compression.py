"""`Compression`: how large a corpus is raw, stripped and remapped, under several codecs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from spvnb.io.loading.contents import Contents, LoadError, errors_frame
from spvnb.support.errors import warn_of_refusals
from spvnb.support.pandas_compat import lazy_copy
from spvnb.transform.flags import Remap
from spvnb.transform.packing import sizes_frame
from spvnb.views.core.html import plural
from spvnb.views.core.text_tables import table_lines

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Compression:
    """The result of `corpus.compression()`."""

    def __init__(
        self, table: pd.DataFrame, subtitle: str, errors: Sequence[LoadError] = ()
    ) -> None:
        self._table, self._subtitle, self._errors = table, subtitle, errors

    @property
    def errors(self) -> pd.DataFrame:
        """The modules that `remap` refused, which no form counts: `module`, `offset`, `message`."""
        return errors_frame(self._errors)

    @property
    def table(self) -> pd.DataFrame:
        """One row per `form` (raw, stripped, remapped) and `codec` ("none" for unpacked).

        `size_bytes` is the packed size, and `share` is that over the raw, unpacked size.
        """
        return lazy_copy(self._table)

    @property
    def sizes(self) -> pd.DataFrame:
        """The bytes of `table` as a grid: a row per form, and a column per codec."""
        return self._table.pivot(index="form", columns="codec", values="size_bytes")

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Bars of the three forms under each codec."""
        from spvnb.views.pages.compression import compression_plot

        return compression_plot(self._table, self._subtitle, ax)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.compression import compression_html

        return compression_html(self._table, self._subtitle)

    def __repr__(self) -> str:
        sizes = self.sizes.set_axis(list(self.sizes.columns), axis="columns").reset_index()
        return "\n".join([f"<Compression of {self._subtitle}, in bytes>", *table_lines(sizes, 0)])


def measure(
    contents: Contents, codecs: Sequence[str], flags: Remap | int, together: bool
) -> Compression:
    table, refused = sizes_frame(contents.batches, codecs, flags, together)
    warn_of_refusals(list(refused.values()), len(contents.names), "remapped (see .errors)")
    how = "packed together" if together else "packed one by one"
    subtitle = f"{plural(len(contents.names) - len(refused), 'module')}, {how}"
    if refused:
        subtitle += f" ({len(refused):,} left out, which cannot be remapped)"
    return Compression(table, subtitle, [LoadError.of(*each) for each in refused.items()])
