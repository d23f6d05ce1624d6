"""`SimilarityMap`: a corpus in two dimensions."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from spvnb.api.base import Modules
from spvnb.api.results.plots import group_places
from spvnb.api.results.statistics import by_columns
from spvnb.binary.series import concat_frames
from spvnb.io.loading.selecting import no_such_module
from spvnb.io.loading.summary import module_labels
from spvnb.similarity.projection import Projection
from spvnb.support.pandas_compat import lazy_copy
from spvnb.views.core.saving import Plotted
from spvnb.views.plots.look import Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SimilarityMap(Plotted):
    """What `corpus.similarity_map()` gives: the modules as points in a plane.

    Modules with a like mix of instructions lie close.

    Examples
    --------
    >>> similarity_map = spvnb.examples().similarity_map()
    >>> similarity_map.points.shape, [round(share, 2) for share in similarity_map.explained]
    ((196, 2), [0.16, 0.11])
    """

    def __init__(self, projection: Projection, modules: Modules[Any]) -> None:
        self._projection, self._modules = projection, modules

    @property
    def points(self) -> pd.DataFrame:
        """`x` and `y` of each module, indexed by name."""
        return lazy_copy(self._projection.points)

    @property
    def loadings(self) -> pd.DataFrame:
        """How far each instruction pulls a module along `x` and `y`, indexed by its name."""
        return lazy_copy(self._projection.loadings)

    @property
    def explained(self) -> tuple[float, float]:
        """The share of the variance between modules that each axis holds."""
        return self._projection.explained

    def plot(
        self,
        *,
        by: str | None = "generator",
        mark: str | Iterable[str] = (),
        ax: "Axes | None" = None,
        **look: Unpack[Look],
    ) -> "Axes":
        """Draw a dot for each module.

        Parameters
        ----------
        by : str or None, default "generator"
            The one column of `modules` that colours the dots, or None for one colour.
        mark : str or list of str, optional
            Names of modules to label.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        **look : dict
            `title` (False for none), `color` (one, a list, or a dict by the legend's names) and
            `figsize` (in inches). Where `by` is a figure that shades the dots, `color` takes a
            colormap too.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> similarity_map = spvnb.examples().similarity_map()
        >>> ax = similarity_map.plot(by="language", mark="glsl/pbr.frag.spv")
        >>> ax.get_title("left")
        'Modules by their mix of instructions'
        """
        from spvnb.views.pages.corpus_map import map_plot

        if not isinstance(by, str | None):
            raise TypeError(f"by is the name of one column of modules, not a {type(by).__name__}")
        marked, names = [mark] if isinstance(mark, str) else list(mark), self.points.index
        for name in marked:
            if name not in names:
                raise no_such_module(name, names, ())
        values = None if by is None else self._column(by)
        places = group_places(self._modules, by_columns(by))
        return map_plot(self._projection, values, marked, ax, places, **look)

    def _column(self, name: str) -> "pd.Series[Any]":
        work = partial(module_labels, columns=[name])
        table: pd.DataFrame = self._modules._reduce(work, concat_frames)
        return table[name]

    def __repr__(self) -> str:
        from spvnb.views.core.html import plural

        return (
            f"<spvnb.SimilarityMap of {plural(len(self.points), 'module')}, "
            f"{sum(self.explained):.0%} of the variance: see points and plot()>"
        )

    def _repr_html_(self) -> str:
        from spvnb.views.pages.corpus_map import map_card

        return map_card(self._projection, self._column("generator"))
