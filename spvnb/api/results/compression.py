"""`Compression`: how large a corpus is raw, stripped and remapped, under several codecs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from spvnb.api.results.statistics import By, by_columns
from spvnb.io.loading.contents import Contents, LoadError, errors_frame
from spvnb.io.loading.summary import labels_table
from spvnb.support.errors import NotFoundError, SpirvError, warn_of_refusals
from spvnb.support.pandas_compat import lazy_copy
from spvnb.transform.codecs import Codecs
from spvnb.transform.flags import Remap
from spvnb.transform.packing import COLUMNS, sizes_frame
from spvnb.views.core.html import plural
from spvnb.views.core.saving import Plotted
from spvnb.views.core.text_tables import table_lines
from spvnb.views.plots.look import Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PRINTED_ROWS = 60


class Compression(Plotted):
    """What `corpus.compression()` gives: sizes raw, stripped and remapped, under each codec.

    Examples
    --------
    >>> corpus = spvnb.examples().select("glsl/*")
    >>> corpus.compression(codecs=["zstd-3"]).sizes["none"].to_dict()
    {'raw': 145004, 'stripped': 123916, 'remapped': 115408}
    """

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

        `size_bytes` is the packed size, and `share` is that over the raw, unpacked size. With
        `by`, each group has those rows, after its own columns, and shares are of the group's size.
        """
        return lazy_copy(self._table)

    @property
    def sizes(self) -> pd.DataFrame:
        """The bytes of `table` as a grid: a row per form of each group, and a column per codec."""
        codecs = self._table["codec"].dtype
        columns = pd.CategoricalIndex(self._codecs, dtype=codecs, name="codec")
        rows = self._table.iloc[:: len(columns)].set_index([*self._by, "form"]).index
        sizes = self._table["size_bytes"].to_numpy().reshape(-1, len(columns))
        return pd.DataFrame(sizes, rows, columns, copy=True)

    def plot(
        self, *, codec: str | None = None, ax: Axes | None = None, **look: Unpack[Look]
    ) -> Axes:
        """Draw the three forms as bars: under each codec, or for each of the largest groups.

        Groups are drawn if `compression` was given `by`.

        Parameters
        ----------
        codec : str, optional
            Draw only this codec. Groups are drawn under one, by default the last.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **look : dict
            `title` (False for none), `color` (one, a list, or a dict by the legend's names) and
            `figsize` (in inches).

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> corpus = spvnb.examples().select("glsl/*")
        >>> ax = corpus.compression(codecs=["zlib-6", "zstd-3"]).plot()
        >>> ax.get_title("left")
        'Size when packed'
        """
        from spvnb.views.pages.compression import codecs_plot, groups_plot

        if codec is not None and codec not in self._codecs:
            raise NotFoundError(f"no codec {codec!r} was measured, only {', '.join(self._codecs)}")
        if self._by:
            return groups_plot(
                self._table, self._by, codec or self._codecs[-1], self._subtitle, ax, **look
            )
        return codecs_plot(self._table, codec, self._subtitle, ax, **look)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.compression import compression_html

        return compression_html(self._table, self._by, self._subtitle)

    def __repr__(self) -> str:
        sizes = self.sizes.set_axis(self._codecs, axis="columns").reset_index(allow_duplicates=True)
        lines = table_lines(sizes, 0, _PRINTED_ROWS)
        return "\n".join([f"<Compression of {self._subtitle}, in bytes>", *lines])

    @property
    def _by(self) -> list[str]:
        return list(self._table.columns[: -len(COLUMNS)])

    @property
    def _codecs(self) -> list[str]:
        return list(self._table["codec"].cat.categories)


def measure(
    contents: Contents, codecs: Codecs, flags: Remap | int, together: bool, by: By = None
) -> Compression:
    columns = by_columns(by)
    labels = labels_table(contents, columns) if columns else None
    for column in columns:
        if column in COLUMNS:
            raise SpirvError(f"cannot group by {column!r}: the result has a column of that name")
    table, refused = sizes_frame(contents.batches, codecs, flags, together, labels)
    warn_of_refusals(list(refused.values()), len(contents.names), "remapped (see .errors)")
    how = "packed together" if together else "packed one by one"
    if columns:
        how = f"{how if together else how + ','} by {' and '.join(columns)}"
    subtitle = f"{plural(len(contents.names) - len(refused), 'module')}, {how}"
    if refused:
        subtitle += f" ({len(refused):,} left out, which cannot be remapped)"
    return Compression(table, subtitle, [LoadError.of(*each) for each in refused.items()])
