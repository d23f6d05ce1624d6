"""Measuring and moving what is on one axes, so that it fits its cell of the figure.

The *cell* is the part of the figure that the axes and all their text may take. Lengths are in
pixels of the figure.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib import rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure, SubplotParams
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

_MARGINS = ("left", "right", "top", "bottom", "wspace", "hspace")
# The margins that `settle` gave each figure, to tell them from the user's own.
_settled: WeakKeyDictionary[Figure, list[float]] = WeakKeyDictionary()


def cell_of(ax: Axes) -> Bbox:
    """Axes that were placed by hand have no cell but themselves."""
    place, whole = ax.get_subplotspec(), ax.figure.bbox
    if place is None:
        return Bbox(ax.bbox.get_points())
    if place.get_topmost_subplotspec() is not place:
        return Bbox.intersection(ax.bbox.expanded(1.2, 1.2), whole) or Bbox(whole.get_points())
    grid = place.get_gridspec()
    across = np.cumsum([0, *np.array(grid.get_width_ratios())], dtype=float)
    down = np.cumsum([0, *np.array(grid.get_height_ratios())], dtype=float)
    left, right = across[[place.colspan.start, place.colspan.stop]] / across[-1] * whole.width
    top, bottom = down[[place.rowspan.start, place.rowspan.stop]] / down[-1] * whole.height
    return Bbox([[whole.x0 + left, whole.y1 - bottom], [whole.x0 + right, whole.y1 - top]])


def is_laid_out_by_hand(ax: Axes) -> bool:
    """Has the user said where these axes go, other than through a layout engine?"""
    place, figure = ax.get_subplotspec(), ax.get_figure(root=True)
    if place is None or figure is None or not ax.get_in_layout():
        return True
    if isinstance(figure.get_layout_engine(), ConstrainedLayoutEngine | TightLayoutEngine):
        return False
    defaults: Any = rcParamsDefault
    untouched = [defaults[f"figure.subplot.{name}"] for name in _MARGINS]
    margins = _margins(place.get_gridspec().get_subplot_params(figure))
    return margins not in (untouched, _settled.get(figure))


def _margins(parameters: SubplotParams) -> list[float]:
    return [getattr(parameters, name) for name in _MARGINS]


def settle(ax: Axes) -> None:
    """Turn the move of `fit_in` into margins of the figure, which `tight_layout` can start from."""
    figure, place = ax.figure, ax.get_subplotspec()
    if not isinstance(figure, Figure) or place is None:
        return
    if isinstance(figure.get_layout_engine(), ConstrainedLayoutEngine):
        return
    ax.set_subplotspec(place)
    with warnings.catch_warnings():
        # The user did not ask for this, so need not hear where other axes keep it from working.
        warnings.simplefilter("ignore", UserWarning)
        for _ in range(2):  # Ticks change as the axes do.
            TightLayoutEngine(pad=0.5, w_pad=1.2, h_pad=1.2).execute(figure)
    _settled[figure] = _margins(figure.subplotpars)


def fit_in(ax: Axes, cell: Bbox) -> None:
    """Move the axes to about where a layout engine will put them, so they can be measured."""
    inner, outer = ax.bbox, ax.get_tightbbox(for_layout_only=True)
    assert outer is not None
    low, high = cell.p0 + (inner.p0 - outer.p0), cell.p1 - (outer.p1 - inner.p1)
    high = np.maximum(high, low + 0.15 * (cell.p1 - cell.p0))
    ax.set_position(Bbox([low, high]).transformed(ax.figure.transSubfigure.inverted()))
    ax.set_in_layout(True)


def width_of(text: Text, words: str) -> float:
    """How wide `words` would be in place of that text, were it level."""
    own, turn = text.get_text(), text.get_rotation()
    text.set(text=words, rotation=0)
    width = text.get_window_extent().width
    text.set(text=own, rotation=turn)
    return width


def ruler(ax: Axes, size: Any) -> Callable[[str], float]:
    """Gives the width of any text at that font size."""
    text = Text(fontsize=size)
    text.set_figure(ax.figure)
    return partial(width_of, text)


def wrap(text: Text, width: float) -> None:
    """Break lines between the parts of a list where that is enough, else between words."""
    if width_of(text, text.get_text()) <= width:
        return
    text.set_text("\n".join(_wrapped(text, each, width) for each in text.get_text().split("\n")))


def _wrapped(text: Text, line: str, width: float) -> str:
    lines: list[str] = []
    for part in line.split(" · "):
        is_whole = width_of(text, part) <= width
        for number, word in enumerate([part] if is_whole else part.split(" ")):
            longer = f"{lines[-1]}{' ' if number else ' · '}{word}" if lines else word
            if lines and width_of(text, longer) <= width:
                lines[-1] = longer
            else:
                lines.append(shortened(word, lambda each: width_of(text, each), width))
    return "\n".join(lines)


def shortened(words: str, measure: Callable[[str], float], width: float) -> str:
    """With an ellipsis for its middle if it is too wide, since names differ at either end."""
    shown, kept = words, len(words)
    while kept > 4 and (found := measure(shown)) > width:
        kept = max(min(kept - 1, int(kept * width / found)), 4)
        head, tail = words[: kept // 2], words[kept // 2 - kept :]
        # A dollar sign must not lose the backslash before it.
        shown = head.removesuffix("\\") + "…" + tail.removeprefix("$")
    return shown


def shown_labels(axis: Axis) -> list[tuple[float, Text]]:
    """The ticks within the limits that have a label."""
    low, high = sorted(axis.get_view_interval())
    slack = 1e-9 * (high - low)
    ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
    return [
        (at, text) for at, text in ticks if low - slack <= at <= high + slack and text.get_text()
    ]


def thin_ticks(axis: Axis, gap: float) -> None:
    """Keep every second or third tick of a scale whose labels would touch."""
    ticks = shown_labels(axis)
    boxes = [text.get_window_extent().padded(gap / 2) for _, text in ticks]
    step = 1
    while any(a.overlaps(b) for a, b in pairwise(boxes[::step])):
        step += 1
    if step > 1:
        places = [at for at, _ in ticks]
        first = places.index(0) % step if 0 in places else 0
        axis.set_major_locator(FixedLocator(places[first::step]))


def widen_for(ax: Axes, notes: Sequence[Annotation]) -> None:
    """Extend a linear x axis until the notes at the ends of its bars are inside."""
    if not notes or ax.get_xscale() != "linear":
        return
    places = np.array([note.xy[0] for note in notes], float)
    spans = np.array([note.get_window_extent().intervalx for note in notes])
    anchors = ax.transData.transform(np.column_stack([places, places]))[:, :1]
    reach = ((spans - anchors) / ax.bbox.width * 1.1).clip(-0.4, 0.55)
    low, high = ax.get_xlim()
    for _ in range(12):
        ends = places[:, None] + reach * (high - low)
        low, high = min(low, ends.min()), max(high, ends.max())
    ax.set_xlim(low, high)


def drawn_points(ax: Axes) -> Any:
    """Where there are dots, and many places along each line."""
    dots = [each.get_offsets() for each in ax.collections if isinstance(each, PathCollection)]
    points = [ax.transData.transform(np.asarray(each)) for each in dots]
    for line in ax.lines:
        if (count := len(line.get_path())) > 0:
            path = line.get_path().transformed(line.get_transform())
            points.append(np.asarray(path.interpolated(max(400 // count, 1)).vertices))
    return np.vstack([np.empty((0, 2)), *points])


def place_clear(ax: Axes, notes: Sequence[Annotation], gap: float) -> None:
    """Put each note at the nearest place where it covers no other, and the least data."""
    dots = drawn_points(ax)
    taken: list[Bbox] = []
    for note in notes:
        anchor = ax.transData.transform(note.xy)
        note.get_window_extent()  # This settles its place, for the next line.
        size = np.array(Text.get_window_extent(note).size)
        turns = np.array([(1, 0), (-1, 0), (1, -1), (-1, 1), (1, 1), (-1, -1), (0, 1), (0, -1)])
        choices: list[tuple[int, int, Bbox]] = []
        for distance in gap * np.array([1.2, 2.5, 4.5, 7, 10, 14, 19]):
            for turn in turns:
                corner = anchor + turn * (distance + size / 2) - size / 2
                corner = corner.clip(ax.bbox.p0 + gap / 2, ax.bbox.p1 - size)
                box = Bbox([corner, corner + size]).padded(gap / 2)
                covered = box.count_contains(dots) + len(dots) * box.count_overlaps(taken)
                choices.append((covered, len(choices), box))
            if not min(choices)[0]:
                break
        _, tries, box = min(choices)
        taken.append(box)
        centre = (box.p0 + box.p1) / 2
        note.xyann = tuple((centre - anchor) * 72 / ax.figure.dpi)
        if note.arrow_patch:
            note.arrow_patch.set_visible(tries >= len(turns))
