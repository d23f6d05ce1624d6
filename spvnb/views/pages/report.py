"""One self-contained page about a corpus, from its card, figures and tables."""

import base64
import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup
from matplotlib import pyplot
from matplotlib.axes import Axes

from spvnb.support.progress import with_progress
from spvnb.views.core import html

_HEADINGS = {
    "size_bytes": "size",
    "num_instructions": "instructions",
    "num_blocks": "blocks",
    "num_loops": "loops",
    "name": "function",
    "cyclomatic_complexity": "complexity",
    "surprise": "bits per instruction",
    "rarest": "least likely step",
    "original": "first of them",
    "entry_point": "entry point",
    "operations": "estimated instructions",
    "weighted_operations": "with loops",
    "unknown_loops": "unknown loops",
    "max_live": "live scalars",
    "trip_count": "trip count",
}
_FORMATS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("module", "first of them"), lambda name: _breakable(html.cut(name))),
    **dict.fromkeys(("message", "warnings", "needs"), partial(html.cut, limit=600)),
    "size": html.format_bytes,
    "bits per instruction": "{:.2f}".format,
}
_CODE_COLUMNS = (
    "module",
    "function",
    "entry point",
    "declared",
    "least likely step",
    "first of them",
)


class Table(NamedTuple):
    title: str
    subtitle: str
    frame: pd.DataFrame
    max_rows: int = 10


class Headline(NamedTuple):
    """One thing that a section has found, for the top of the page."""

    figure: str
    text: str
    """It goes on from the figure."""
    module: str = ""
    """The module that the text ends with."""
    tone: str = ""


class Section(NamedTuple):
    """One that holds nothing is left out."""

    heading: str
    headlines: Sequence[Headline] = ()
    note: str = ""
    plots: Sequence[Callable[[], Axes]] = ()
    tables: Sequence[Table] = ()
    card: str = ""
    """A view that is rendered already."""

    @property
    def anchor(self) -> str:
        return self.heading.lower().replace(" ", "-")

    @property
    def is_empty(self) -> bool:
        has_rows = any(len(table.frame) for table in self.tables)
        return not (has_rows or self.plots or self.note or self.card)


def report_page(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    """The contents and the headlines of all sections, and then each section."""
    sections = [section for section in sections if not section.is_empty]
    fragments = [html.render("report", title=title, subtitle=subtitle, sections=sections)]
    for section in with_progress(sections, "Drawing", "sections"):
        tables = [
            (table.title, table.subtitle, _table(table))
            for table in section.tables
            if len(table.frame)
        ]
        pictures = [_picture(plot()) for plot in section.plots]
        parts = {"card": Markup(section.card), "tables": tables, "pictures": pictures}
        fragments.append(html.render("report_section", section=section, **parts))
    return html.page(title, fragments)


def _breakable(name: str) -> Markup:
    """A long name wraps after a folder, if it can, and not within a word."""
    return Markup("/<wbr>").join(html.printable(name).split("/"))


def _table(table: Table) -> str:
    frame = table.frame.rename(columns=_HEADINGS)
    return html.frame_table(frame, max_rows=table.max_rows, formats=_FORMATS, mono=_CODE_COLUMNS)


def _picture(ax: Axes) -> tuple[str, str]:
    """The plot's title, and the plot as base64 PNG."""
    image, figure = io.BytesIO(), ax.get_figure(root=True)
    assert figure is not None
    figure.savefig(image, format="png", dpi=160, metadata={"Software": None})
    pyplot.close(figure)
    return ax.get_title("left"), base64.b64encode(image.getvalue()).decode()
