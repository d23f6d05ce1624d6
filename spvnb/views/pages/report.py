"""One self-contained page about a corpus, from its card, figures and tables."""

import base64
import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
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


class Section(NamedTuple):
    """One that holds nothing is left out."""

    heading: str
    note: str = ""
    plots: Sequence[Callable[[], Axes]] = ()
    tables: Sequence[Table] = ()
    card: str = ""
    """A view that is rendered already."""


def report_page(title: str, card: str, sections: Sequence[Section]) -> str:
    fragments = [html.render("report", title=title), card]
    for section in with_progress(sections, "Drawing", "sections"):
        tables = [
            (table.title, table.subtitle, _table(table))
            for table in section.tables
            if len(table.frame)
        ]
        pictures = [_picture(plot()) for plot in section.plots]
        if tables or pictures or section.note or section.card:
            parts = {"section": section, "tables": tables, "pictures": pictures}
            fragments += [html.render("report", title=None, **parts), section.card]
    return html.page(title, fragments)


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
