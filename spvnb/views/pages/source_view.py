"""Each line of a source beside the instructions that it became, as HTML and as text."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from spvnb.analysis.control.cfg import functions
from spvnb.analysis.control.function_lookup import find_function
from spvnb.binary.batch import Batch
from spvnb.binary.texts import table_of
from spvnb.ir.debug import is_debug
from spvnb.ir.source import source_files
from spvnb.ir.source_map import SourceMap, source_map
from spvnb.support.errors import SpirvError
from spvnb.views.core.html import cut, format_share, plural, printable, render
from spvnb.views.pages.code_lines import CodeLine, code_lines

_LONGEST_LINE, _LONG, _TEXT_INSTRUCTIONS = 200, 120, 80
_BAR = 8
_IDLE_LINES = 24
"""A longer run of lines without instructions keeps only its two ends."""


class Row(NamedTuple):
    """A line with instructions, or a run of lines with none. Line 0 stands for lines left out."""

    lines: list[tuple[int, str]]
    code: list[tuple[CodeLine, bool, bool]]
    """Each with whether its line is inferred, and whether it lies apart from the one before."""


class Heat(NamedTuple):
    """A figure of cost, or of a run, for the lines of a view."""

    figure: str
    values: dict[tuple[str, int], int]
    """By file and line, for those that have any."""
    columns: Mapping[str, Mapping[tuple[str, int], str]] = {}
    """Further figures of those lines, by heading."""
    counts: Mapping[int, int] = {}
    """By position: how often a run executed each instruction that it could."""

    @property
    def most(self) -> int:
        return max(self.values.values(), default=0)

    @property
    def summary(self) -> str:
        if self.figure == "max_live":
            return f"max_live: at most {self.most:,}"
        return f"{self.figure}: {sum(self.values.values()):,} on these lines"


def line_heat(batch: Batch, found: SourceMap, color: str) -> Heat:
    # The analysis of values is slow to import, and a plain view does without it.
    from spvnb.analysis.behavior_tables import line_costs_frame
    from spvnb.views.core.cost_figures import chosen_color

    figure, table = chosen_color(color), table_of(line_costs_frame(batch))
    names = [source_files(batch)[number].name for number in found.files.tolist()]
    shown = set(zip(names, found.lines.tolist(), strict=True))
    rows = table[["file", "line", figure]].itertuples(index=False)
    return Heat(figure, {(file, line): n for file, line, n in rows if n and (file, line) in shown})


def run_heat(batch: Batch, found: SourceMap, executed: pd.DataFrame) -> Heat:
    """From `run.instructions`."""
    names = [source_files(batch)[number].name for number in found.files.tolist()]
    places = {"position": found.positions, "file": names, "at": found.lines, "lent": found.inferred}
    code = pd.DataFrame(places).merge(executed)
    ran = code[code["count"] > 0].assign(lanes=lambda ran: ran["count"] / ran["active_share"])
    lines = ran.groupby(["file", "at"])
    steps, lanes = lines["count"].sum(), lines["lanes"].sum()
    # An instruction that only borrows its line may lie in another block, such as a loop's header.
    stated = ran[~ran["lent"]].groupby(["file", "at"])["count"].max()
    times = stated.reindex(steps.index).fillna(lines["count"].max())
    columns: dict[str, Any] = {
        "ran": times.map("{:,.0f}×".format).to_dict(),
        "active": (steps / lanes).map(format_share).to_dict(),
    }
    values: dict[Any, int] = code.groupby(["file", "at"])["count"].sum().to_dict()
    return Heat("steps", values, columns, dict(code[["position", "count"]].to_numpy()))


def source_html(
    batch: Batch, found: SourceMap, limit: int | None, is_whole: bool, heat: Heat | None
) -> str:
    files = _files(batch, found, limit, is_whole)
    if heat:
        return render(
            "source_heat",
            name=batch.names[0],
            size=_size(found),
            files=files,
            heat=heat,
            is_long=sum(len(row.lines) for _, rows in files for row in rows) > _LONG,
            cut_note=_cut_note(found, limit),
        )
    return render(
        "source_view",
        name=batch.names[0],
        size=_size(found),
        files=files,
        indent=next((row.code[0][0].indent for _, rows in files for row in rows if row.code), 0),
        is_long=sum(len(row.code or row.lines) for _, rows in files for row in rows) > _LONG,
        has_inferred=found.inferred[:limit].any(),
        cut_note=_cut_note(found, limit),
    )


def source_text(
    batch: Batch, found: SourceMap, limit: int | None, is_whole: bool, heat: Heat | None
) -> str:
    if heat:
        return _heat_text(batch, found, limit, is_whole, heat)
    limit = min(limit or _TEXT_INSTRUCTIONS, _TEXT_INSTRUCTIONS)
    lines = []
    for name, rows in _files(batch, found, limit, is_whole):
        lines.append(printable(cut(name)))
        for row in rows:
            lines += [f"{number or '':>4} | {text}".rstrip() for number, text in row.lines]
            lines += [f"     :         {line.text}" for line, _, _ in row.code]
    return "\n".join([*lines, _cut_note(found, limit)]).rstrip() or "no instruction has a line"


def _heat_text(
    batch: Batch, found: SourceMap, limit: int | None, is_whole: bool, heat: Heat
) -> str:
    """Each line after its figure and a bar, without the instructions."""
    lines, most = [heat.summary], heat.most
    width = len(f"{most:,}")
    widths = {name: max(map(len, [name, *texts.values()])) for name, texts in heat.columns.items()}
    if widths:
        lines.append(" ".join([" " * (width + 1 + _BAR), *map(str.rjust, widths, widths.values())]))
    for name, rows in _files(batch, found, limit, is_whole):
        lines.append(printable(cut(name)))
        for number, text in (line for row in rows for line in row.lines):
            value = heat.values.get((name, number))
            figure = "" if value is None else f"{value:,}"
            bar = "#" * math.ceil(_BAR * value / most) if value else ""
            cells = [f"{figure:>{width}} {bar:{_BAR}}"]
            cells += [
                heat.columns[key].get((name, number), "").rjust(n) for key, n in widths.items()
            ]
            lines.append(f"{' '.join(cells)} {number or '':>4} | {text}".rstrip())
    return "\n".join([*lines, _cut_note(found, limit)]).rstrip()


def _size(found: SourceMap) -> str:
    lines = len(set(zip(found.files.tolist(), found.lines.tolist(), strict=True)))
    return f"{plural(len(found.positions), 'instruction')} from {plural(lines, 'line')}"


def _cut_note(found: SourceMap, limit: int | None) -> str:
    if limit is None or len(found.positions) <= limit:
        return ""
    return f"Showing {limit:,} of {len(found.positions):,} instructions; .table has them all."


def _files(
    batch: Batch, found: SourceMap, limit: int | None, is_whole: bool
) -> list[tuple[str, list[Row]]]:
    positions, files, lines, inferred = SourceMap._make(column[:limit] for column in found)
    is_whole = is_whole and len(positions) == len(found.positions)
    ranks = np.cumsum(~is_debug(batch))[positions]
    is_apart = np.diff(ranks, prepend=0) != 1
    by_file: dict[int, dict[int, list[tuple[CodeLine, bool, bool]]]] = defaultdict(dict)
    for index, line in enumerate(code_lines(batch, positions)):
        code = by_file[int(files[index])].setdefault(int(lines[index]), [])
        code.append((line, bool(inferred[index]), bool(code and is_apart[index])))
    result = []
    for number, code_of in by_file.items():
        file, rows = source_files(batch)[number], list[Row]()
        first, last = min(code_of), max(code_of)
        end = max((at for at, text in file.lines.items() if text.strip()), default=0)
        for line_number in sorted({*(at for at in file.lines if at <= end), *code_of}):
            text = file.lines.get(line_number, "")[: _LONGEST_LINE + 1].expandtabs(4).rstrip()
            entry = line_number, printable(cut(text, _LONGEST_LINE))
            if line_number in code_of:
                rows.append(Row([entry], code_of[line_number]))
            elif is_whole or first < line_number < last:
                if not rows or rows[-1].code:
                    rows.append(Row([], []))
                rows[-1].lines.append(entry)
        result.append((file.name, [_shortened(row) for row in rows]))
    return result


def _shortened(row: Row) -> Row:
    lines, kept = row.lines, _IDLE_LINES // 3
    if len(lines) > _IDLE_LINES:
        lines = [*lines[:kept], (0, f"⋯ {len(lines) - 2 * kept:,} more lines"), *lines[-kept:]]
    return Row(lines, row.code)


def mapped_source(batch: Batch, function: str | int | None) -> SourceMap:
    """The source map of the module, or of one function."""
    found = source_map(batch)
    if not len(found.positions):
        cause = "no instruction has a source line; compile it with debug information (-g)"
        raise SpirvError(cause, source=batch.names[0])
    if function is None:
        return found
    kept = functions(batch).at(found.positions) == find_function(batch, function)
    return SourceMap._make(column[kept] for column in found)
