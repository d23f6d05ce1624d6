"""What is wrong with a figure's layout, judged by the boxes of what is really drawn."""

import io
import math
from itertools import combinations, pairwise
from unittest import mock

import numpy as np
from matplotlib import pyplot
from matplotlib.collections import PathCollection
from matplotlib.text import Text

COLUMN = (3.3, 2.4)
SETTINGS = {
    "column": (["grayscale", {"font.size": 7}], COLUMN, "constrained"),
    "bare column": (["default"], COLUMN, None),
    "slide": (["dark_background", {"font.size": 18}], (13.3, 7.5), "constrained"),
}


def faults_under(setting, plot):
    styles, size, layout = SETTINGS[setting]
    with pyplot.style.context(styles):
        ax = plot(ax=pyplot.subplots(figsize=size, layout=layout)[1])
        return faults(ax)


def faults(ax):
    """As saved to PDF, whose resolution is not the one that the plot was measured at."""
    found, texts, draw = [], {}, Text.draw

    def note(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            texts[text] = Text.get_window_extent(text, renderer).frozen()

    def judge(event):
        found[:] = _faults(ax, texts, event.renderer)
        texts.clear()

    hook = ax.figure.canvas.mpl_connect("draw_event", judge)
    with mock.patch.object(Text, "draw", note):
        ax.figure.savefig(file := io.BytesIO(), format="pdf")
    ax.figure.canvas.mpl_disconnect(hook)
    assert file.getvalue().startswith(b"%PDF")
    return found


def _faults(ax, texts, renderer):
    assert texts
    page = ax.figure.bbox.padded(0.5)
    if ax.bbox.width < 0.3 * page.width or ax.bbox.height < 0.3 * page.height:
        yield "the axes collapsed"
    for text, box in texts.items():
        if page.count_contains(box.corners()) < 4:
            yield f"{text.get_text()!r} leaves the figure"
        if text.get_fontsize() < 4.5:
            yield f"{text.get_text()!r} is too small"
    slanted = {text: box for text, box in texts.items() if text.get_rotation() % 90}
    for (text, one), (_, other) in pairwise(slanted.items()):
        if (other.x1 - one.x1) * math.sin(math.radians(text.get_rotation())) < text.get_fontsize():
            yield f"{text.get_text()!r} touches the next"
    # A box has room for accents and descenders, which neighbours may share.
    boxes = {text: box.padded(-0.3, -0.14 * text.get_fontsize()) for text, box in texts.items()}
    for one, other in combinations(boxes, 2):
        if not (one in slanted and other in slanted) and boxes[one].overlaps(boxes[other]):
            yield f"{one.get_text()!r} lies over {other.get_text()!r}"
    if ax.get_legend() and ax.get_legend().get_window_extent(renderer).overlaps(ax.bbox):
        yield "the legend lies over the axes"
    bars = [bar.get_window_extent(renderer) for bar in ax.patches]
    bars = [box for box in bars if box.width and box.height]
    dots = [each.get_offsets() for each in ax.collections if isinstance(each, PathCollection)]
    points = [ax.transData.transform(each) for each in dots]
    paths = [line.get_path().transformed(line.get_transform()) for line in ax.lines]
    points = np.vstack([np.empty((0, 2)), *points, *(p.interpolated(20).vertices for p in paths)])
    for text in set(ax.texts) & boxes.keys():
        if boxes[text].count_overlaps(bars) or boxes[text].count_contains(points):
            yield f"{text.get_text()!r} lies over data"
