"""Lines of code as a picture, for the views that are text: listings, word views and diffs."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from spvnb.support.formats import Writers
from spvnb.views.core.saving import PICTURES
from spvnb.views.graphs.engine import metrics as text
from spvnb.views.graphs.engine import shapes, svg
from spvnb.views.graphs.engine.graph_model import Line, Token
from spvnb.views.graphs.engine.layout import MARGIN, Box

MOST_LINES, _MOST_COLUMNS = 1000, 160


class Code(NamedTuple):
    title: str
    lines: Sequence[Line]
    marked: Collection[int] = ()
    """The lines to highlight, from 0."""


def writers(code: Callable[[], Code]) -> Writers:
    def write(format: str) -> str | bytes:
        return svg.converted(_document(code()), format)

    return {each: partial(write, each) for each in PICTURES}


def _document(code: Code) -> str:
    lines = [text.fit_line(line, _MOST_COLUMNS) for line in code.lines[:MOST_LINES]]
    if len(code.lines) > MOST_LINES:
        lines.append([Token(f"… cut after {MOST_LINES:,} lines", "comment")])
    title = text.fit(code.title, _MOST_COLUMNS)
    width = max(map(text.width, [title, *map(text.plain, lines)])) + 2 * MARGIN
    parts = [shapes.write([Token(title)], MARGIN, 10, font_weight="bold")]
    for row, line in enumerate(lines):
        top = text.TITLE_HEIGHT + row * text.LINE_HEIGHT
        if row in code.marked:
            parts.append(shapes.rectangle(Box(0, top, width, text.LINE_HEIGHT), 0, fill="mark"))
        parts.append(shapes.write(line, MARGIN, top + text.LINE_HEIGHT / 2))
    return svg.on_paper(parts, width, text.TITLE_HEIGHT + len(lines) * text.LINE_HEIGHT, title)
