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

_FORMATS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("message", "warnings"), partial(html.cut, limit=600)),
    "size": html.format_bytes,
    "bits per instruction": "{:.2f}".format,
}
_CODE_COLUMNS = ("module", "function", "least likely step", "first of them")


class Table(NamedTuple):
    title: str
    subtitle: str
    frame: pd.DataFrame
    max_rows: int = 10


def report_page(
    title: str,
    card: str,
    plots: Sequence[Callable[[], Axes]],
    notable: Sequence[Table],
    problems: Sequence[Table],
) -> str:
    def section(heading: str, tables: Sequence[Table] = (), pictures: object = ()) -> list[str]:
        shown = [
            (
                name,
                about,
                html.frame_table(frame, max_rows=rows, formats=_FORMATS, mono=_CODE_COLUMNS),
            )
            for name, about, frame, rows in tables
            if len(frame)
        ]
        context = {"title": None, "heading": heading, "tables": shown, "pictures": pictures}
        return [html.render("report", **context)] if shown or pictures else []

    fragments = [
        html.render("report", title=title),
        card,
        *section(
            "What the modules hold",
            pictures=[_picture(plot()) for plot in with_progress(plots, "Drawing", "plots")],
        ),
        *section("Notable modules", notable),
        *section("Problems", problems),
    ]
    return html.page(title, fragments)


def _picture(ax: Axes) -> tuple[str, str]:
    """The plot's title, and the plot as base64 PNG."""
    image, figure = io.BytesIO(), ax.get_figure(root=True)
    assert figure is not None
    figure.savefig(image, format="png", dpi=160, metadata={"Software": None})
    pyplot.close(figure)
    return ax.get_title("left"), base64.b64encode(image.getvalue()).decode()
