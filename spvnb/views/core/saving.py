"""`Savable`, the base class that gives every rich view its `save`."""

import io
from functools import partial
from typing import TYPE_CHECKING

from spvnb.support import formats
from spvnb.support.files import StrPath
from spvnb.support.formats import Writers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PICTURES = ("svg", "png", "pdf")
DPI = 192
"""Two dots for each CSS pixel, which is sharp on a slide."""


class Savable:
    """A view whose `_repr_html_` can be saved. One with further formats extends `_writers`."""

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the view to a file, atomically.

        Parameters
        ----------
        path : str or os.PathLike
            The file, whose suffix names the format. `.html` is a page that needs no other file and
            follows the reader's theme. A view that is a picture, or has a `plot`, takes `.svg`,
            `.png` and `.pdf` too.
        format : str, optional
            Overrules the suffix, such as "html".

        Raises
        ------
        SpirvError
            If the view has no such format. The message lists those that it has.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/blur.frag.spv"]
        >>> module.reflect().save("blur.html")
        >>> module.cfg().save("blur.svg")
        """
        formats.save(path, format, self._writers(), f"this {type(self).__name__}")

    def _writers(self) -> Writers:
        return {"html": lambda: page_of(type(self).__name__, self._repr_html_())}

    def _repr_html_(self) -> str:
        raise NotImplementedError


class Plotted(Savable):
    """A view that is saved as a picture by drawing its `plot()`."""

    def plot(self) -> "Axes":
        raise NotImplementedError

    def _writers(self) -> Writers:
        return {**super()._writers(), **{each: partial(self._plotted, each) for each in PICTURES}}

    def _plotted(self, format: str) -> bytes:
        from matplotlib import pyplot

        figure = self.plot().get_figure(root=True)
        assert figure is not None
        pyplot.close(figure)  # or a notebook would show it
        return figure_bytes(figure, format, DPI)


def page_of(title: str, view: str) -> str:
    from spvnb.views.core.html import page

    return page(title, [view], wide=True)


def figure_bytes(figure: "Figure", format: str, dpi: float) -> bytes:
    """The same bytes each time: no date, and no random ids."""
    from matplotlib import rc_context

    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with rc_context({"svg.hashsalt": "spvnb"}):
        figure.savefig(file := io.BytesIO(), format=format, dpi=dpi, metadata=undated)
    return file.getvalue()
