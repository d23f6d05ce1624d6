"""Text on a grid of monospace cells: its width, where to cut it, and the size of a node.

Sizes are in CSS pixels and depend on no font: the SVG stretches each line to the width given here.
"""

import unicodedata
from dataclasses import dataclass

from spvnb.views.core.html import cut, printable
from spvnb.views.graphs.engine.graph_model import Badge, GraphModel, Line, Node, Token

CODE_SIZE, SMALL_SIZE = 12, 10.5
ADVANCE = 0.6  # the width of a cell, as a share of the font's size
LINE_HEIGHT, TITLE_HEIGHT = 16, 26
PADDING, BODY_PADDING = 10, 6
BADGE_PADDING, BADGE_GAP = 6, 6
STACK_OFFSET = 4  # how far the sheet behind a folded node shows
LABEL_COLUMNS = 40
TOOLTIP_CHARACTERS = 1000


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def columns(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def width(text: str, size: float = CODE_SIZE) -> float:
    return columns(text) * size * ADVANCE


def plain(line: Line) -> str:
    return "".join(text for text, _ in line)


def fit_line(line: Line, limit: int) -> list[Token]:
    """The line as printable tokens in at most `limit` columns, with an ellipsis if it was cut."""
    # The slice bounds the work, and the length of a run of marks that take no room.
    tokens = [Token(printable(cut(text, 4 * limit)), kind) for text, kind in line if text]
    if columns(plain(tokens)) <= limit:
        return tokens
    kept: list[Token] = []
    room = limit - 1
    for text, kind in tokens:
        for end, character in enumerate(text):
            room -= _cells(character)
            if room < 0:
                return [*kept, Token(text[:end], kind), Token("…", "comment")]
        kept.append(Token(text, kind))
    return kept


def fit(text: str, limit: int = LABEL_COLUMNS) -> str:
    return plain(fit_line([Token(text)], limit))


def tooltip(text: str) -> str:
    return printable(cut(text, TOOLTIP_CHARACTERS), keep="\n")


def badge_width(badge: Badge) -> float:
    return width(badge.text, SMALL_SIZE) + 2 * BADGE_PADDING


@dataclass(frozen=True)
class Content:
    """What is written in a node, and the room that it takes."""

    title: str
    badges: list[Badge]
    lines: list[list[Token]]

    @property
    def heading_width(self) -> float:
        return width(self.title) + sum(BADGE_GAP + badge_width(badge) for badge in self.badges)

    @property
    def size(self) -> tuple[float, float]:
        widest = max([24, self.heading_width, *(width(plain(line)) for line in self.lines)])
        body = len(self.lines) * LINE_HEIGHT + 2 * BODY_PADDING if self.lines else 0
        return widest + 2 * PADDING, TITLE_HEIGHT + body


def content(node: Node, model: GraphModel) -> Content:
    lines = node.lines
    if len(lines) > max(model.max_lines, 2):
        first = max(model.max_lines - 2, 0)
        gap = [Token(f"… {len(lines) - first - 1:,} more lines", "comment")]
        lines = [*lines[:first], gap, lines[-1]]
    return Content(
        fit(node.title, model.max_columns),
        [Badge(fit(text), tone) for text, tone in node.badges],
        [fit_line(line, model.max_columns) for line in lines],
    )
