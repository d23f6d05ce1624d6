"""Where an instruction stands in the source, and the lines or instructions around it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.ir.source import SourceFile, locations, source_files
from spvnb.text.disassembler.selection import Selection, listed_rows
from spvnb.text.disassembler.tokens import Token
from spvnb.views.core.html import cut, printable
from spvnb.views.pages.code_lines import code_lines

_LONGEST_LINE, _MOST_CONTEXT = 160, 50


class Place(NamedTuple):
    file: SourceFile
    line: int

    @property
    def label(self) -> str:
        name = self.file.name.replace("\\", "/").rpartition("/")[2]
        return f"{cut(name, 60)}:{self.line}" if name else f"line {self.line}"

    @property
    def text(self) -> str:
        """Empty if the module has only the file's name."""
        return _shown(self.file.lines.get(self.line, "").strip())


class ExcerptLine(NamedTuple):
    number: int | None
    """A line's number or an instruction's position; None stands for what is left out."""
    tokens: list[Token]
    mark: str = ""

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.tokens)


_GAP = ExcerptLine(None, [])


def place_of(batch: Batch, position: int) -> Place | None:
    files, lines, _ = locations(batch)
    line = int(lines[position])
    return Place(source_files(batch)[files[position]], line) if line else None


def source_excerpt(file: SourceFile, marks: Mapping[int, str], context: int) -> list[ExcerptLine]:
    """`marks` are by line number."""
    reach = min(context, _MOST_CONTEXT)
    near = {at for line in marks for at in range(line - reach, line + reach + 1)}
    numbers = sorted(near & file.lines.keys())
    while not file.lines[numbers[-1]].strip():
        numbers.pop()
    while not file.lines[numbers[0]].strip():
        numbers.pop(0)
    lines = []
    for index, number in enumerate(numbers):
        if index and number > numbers[index - 1] + 1:
            lines.append(_GAP)
        lines.append(ExcerptLine(number, [(_shown(file.lines[number]), "")], marks.get(number, "")))
    return lines


def listing_excerpt(batch: Batch, marks: Mapping[int, str], context: int) -> list[ExcerptLine]:
    """`marks` are by position."""
    whole = Selection.of(listed_rows(batch, debug=False))
    shown = whole.marking(np.array(sorted(marks), np.intp), min(context, _MOST_CONTEXT))
    lines = []
    for skipped, line in zip(shown.skipped(), code_lines(batch, shown.positions), strict=True):
        if skipped:
            lines.append(_GAP)
        lines.append(ExcerptLine(line.position, line.tokens, marks.get(line.position, "")))
    return lines


def _shown(line: str) -> str:
    return printable(cut(line[: _LONGEST_LINE + 1].expandtabs(4).rstrip(), _LONGEST_LINE))
