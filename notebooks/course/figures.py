"""The course's tables and pictures of a run. They are made from `run.trace()`, a DataFrame."""

from dataclasses import dataclass
from html import escape
from itertools import groupby

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Rectangle

_COLOURS = ["#9cc3ec", "#f5c777", "#86d3bc", "#e6b0cf", "#c5b8ec", "#f0a58a"]
_EMPTY, _TEXT, _MUTED = "#eef0f3", "#1f2328", "#656d76"


def spell(value):
    """A value of a shader in few characters. A step that was not taken, or has none, is blank."""
    if isinstance(value, list):
        return f"({', '.join(map(spell, value))})"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.3g}"
    return "" if value is None else str(value)


@dataclass(frozen=True, repr=False)
class Table:
    """Rows of text under a row of headings. Blank cells are shaded."""

    rows: list
    ruled: range = range(0)
    """The columns that have a line to their left."""

    def __repr__(self):
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in self.rows)

    def _repr_html_(self):
        def line(tag, row):
            cells = []
            for column, text in enumerate(row):
                style = "text-align:center;white-space:nowrap" if column else "text-align:left"
                style += ";font-family:monospace" if tag == "td" else ""
                style += ";background:#8884" if tag == "td" and not text else ""
                style += ";border-left:1px solid #888" if column in self.ruled else ""
                cells.append(f'<{tag} style="{style}">{escape(text)}</{tag}>')
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(line("td", row) for row in self.rows[1:])
        return f"<table><thead>{line('th', self.rows[0])}</thead><tbody>{body}</tbody></table>"


def lockstep(run):
    """The steps of all invocations in one order, each as a dict of trace rows by invocation.

    Those who are furthest behind in the text go first, so they catch up with those who wait.
    That is the run's own order where there are no calls, and blocks stand as glslang puts them.
    """
    left = {lane: list(run.trace(lane).itertuples())[::-1] for lane in range(run.invocations)}
    while left := {lane: rows for lane, rows in left.items() if rows}:
        position = min(rows[-1].position for rows in left.values())
        yield {lane: rows.pop() for lane, rows in left.items() if rows[-1].position == position}


def _first(step):
    return next(iter(step.values()))


def _is_shown(row, only):
    is_asked = not only or row.opcode in only or row.text.split()[0] in only
    return row.value is not None and is_asked


def values(run, *only, by=None, heading="", **beside):
    """A row for each step that has a value, and a column for each invocation, in fours.

    `only` are the opcodes or results ("%26") to keep. `by` names the input that heads the columns;
    without it they are numbered, after `heading`. Any other keyword adds a column, from a Series
    by position.
    """
    lanes = range(run.invocations)
    if by:
        headings = [f"{by} = {spell(run.value(by, lane))}" for lane in lanes]
    else:
        headings = [f"{heading} {lane}".strip() for lane in lanes] if len(lanes) > 1 else ["value"]
    rows = [["instruction", *headings, *beside]]
    for step in lockstep(run):
        if _is_shown(row := _first(step), only):
            cells = [spell(step[lane].value) if lane in step else "" for lane in lanes]
            rows.append([row.text, *cells, *(str(each[row.position]) for each in beside.values())])
    return Table(rows, ruled=range(1, len(rows[0]), 4) if len(lanes) > 4 else range(0))


def rounds(run, *only):
    """A row for each instruction in `only`, and a column for each time that it ran."""
    found = {}
    for row in run.trace().itertuples():
        if _is_shown(row, only):
            found.setdefault(row.text, []).append(spell(row.value))
    count = max(map(len, found.values()))
    rows = [[text, *cells, *[""] * (count - len(cells))] for text, cells in found.items()]
    return Table([["instruction", *(f"round {n + 1}" for n in range(count))], *rows])


def _box(ax, x, y, colour, text, **style):
    ax.add_patch(Rectangle((x + 0.03, y + 0.06), 0.94, 0.88, facecolor=colour, **style))
    ax.text(x + 0.5, y + 0.52, text, ha="center", va="center", size=9, color=_TEXT)


def _bare(ax, width, height):
    ax.set(xlim=(0, width), ylim=(height, 0), frame_on=False)
    ax.tick_params(length=0, labelsize=9, labelcolor=_TEXT)


def lanes(run, title, names, by):
    """Draws one subgroup's lanes against time, with a column for each block that it runs.

    `names` says what to call each block, by id, and `by` names the input that labels the lanes.
    A box holds the last value that its lane had in that block.
    """
    visits, count = [], run.invocations
    for block, steps in groupby(lockstep(run), lambda step: _first(step).block):
        rows = [(lane, row.value) for step in steps for lane, row in step.items()]
        last = {lane: value for lane, value in rows if value is not None}
        visits.append((block, {lane: last.get(lane) for lane, _ in rows}))

    size = (max(7, 1.5 + 0.68 * len(visits)), 1.9 + 0.3 * count)
    _, ax = plt.subplots(figsize=size, dpi=110, layout="constrained", facecolor="white")
    colours = dict(zip(names, _COLOURS, strict=False))
    for time, (block, active) in enumerate(visits):
        ax.text(time + 0.5, -0.15, f"{names[block]}\n%{block}", ha="center", va="bottom", size=9)
        for lane in range(count):
            colour = colours[block] if lane in active else _EMPTY
            _box(ax, time, lane, colour, spell(active.get(lane)))
    _bare(ax, len(visits), count)
    labels = [f"lane {lane}:  {by} = {spell(run.value(by, lane)):<3}" for lane in range(count)]
    ax.set_yticks(np.arange(count) + 0.5, labels, family="monospace")
    shares = [f"{len(active)} of {count}" for _, active in visits]
    ax.set_xticks(np.arange(len(visits)) + 0.5, shares)
    ax.set_xlabel("time →      (grey lanes are masked off)", size=9, color=_MUTED, labelpad=8)
    ax.text(-0.1, count + 0.12, "active", ha="right", va="top", size=9, color=_MUTED)
    ax.set_title(title, loc="left", size=12, weight="bold", color=_TEXT, pad=36)
    plt.show()


def _offsets(dtype, start=0):
    """The byte offset of each number in a NumPy type."""
    if dtype.names:
        return [n for part, at in dtype.fields.values() for n in _offsets(part, start + at)]
    if dtype.shape:
        starts = range(start, start + dtype.itemsize, dtype.base.itemsize)
        return [n for at in starts for n in _offsets(dtype.base, at)]
    return [start]


def buffers(structs, outline):
    """Draws structs word by word, and outlines the member of that name.

    `structs` has, by title, a NumPy type with the struct's offsets, and a dict of its members.
    """
    height = -(-max(dtype.itemsize for dtype, _ in structs.values()) // 16)
    figure, panels = plt.subplots(
        1, len(structs), figsize=(8, 3.9), dpi=110, sharey=True, layout="constrained"
    )
    figure.get_layout_engine().set(wspace=0.08)
    for ax, (title, (dtype, members)) in zip(panels, structs.items(), strict=True):
        colours = dict(zip(members, _COLOURS, strict=False))
        words = dict.fromkeys(range(0, dtype.itemsize, 4), (None, None))
        for name, member in members.items():
            numbers = zip(_offsets(*dtype.fields[name]), np.ravel(member).tolist(), strict=True)
            words |= {offset: (name, number) for offset, number in numbers}
        for offset, (name, number) in words.items():
            colour, edge = colours.get(name, _EMPTY), _TEXT if name == outline else "none"
            _box(ax, offset % 16 // 4, offset // 16, colour, spell(number), edgecolor=edge)
        _bare(ax, 4, height)
        ax.set_xticks([])
        ax.set_yticks(np.arange(height) + 0.5, range(0, 16 * height, 16))
        ax.set_title(f"{title}: {dtype.itemsize} bytes", loc="left", size=11, weight="bold")
    panels[0].set_ylabel("offset (16 bytes to a row)", size=9, color=_MUTED)
    colours["padding"] = _EMPTY
    swatches = [Rectangle((0, 0), 1, 1, facecolor=colour) for colour in colours.values()]
    figure.legend(swatches, colours, loc="outside right center", frameon=False, fontsize=9)
    plt.show()
