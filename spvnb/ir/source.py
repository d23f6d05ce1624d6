"""The source files that a module embeds or names, and the line that each instruction came from.

Both the core instructions (`OpSource`, `OpLine`) and the debug information sets (`DebugSource`,
`DebugLine`) are read. Pieces of a text are joined before they are decoded, as a compiler may
split them inside a character. `locations` and `source_files` take a batch of one module.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import TEXT, decode_text, string_bytes
from spvnb.binary.series import module_column, text_column
from spvnb.binary.texts import Columns, Texts, instruction_keys
from spvnb.grammar import Op
from spvnb.grammar.machine import ENDS_BLOCK
from spvnb.grammar.opcodes import EXTENDED
from spvnb.ir.folding import Folder
from spvnb.ir.index import Instruction, module_index
from spvnb.support.arrays import Indices, Rows
from spvnb.support.pandas_compat import STR

_LINE_DIRECTIVE = re.compile(r'[ \t]*#[ \t]*line[ \t]+([0-9]{1,9})(?:[ \t]+"([^"]*)")?')
_PREAMBLE = re.compile(r"(?:// OpModuleProcessed [^\n]*\n)+(?=#line )")
"""Before SPIR-V 1.1, glslang puts notes of its own above the text that the user wrote."""


@dataclass(eq=False)
class SourceFile:
    name: str
    pieces: list[bytes] = field(default_factory=list)

    @cached_property
    def text(self) -> str | None:
        """None if the module has only the file's name."""
        return decode_text(b"".join(self.pieces)) or None

    @cached_property
    def lines(self) -> dict[int, str]:
        """By the numbers that the compiler gave them, which follow `#line` directives."""
        found: dict[int, str] = {}
        number, is_own = 1, True
        text = self.text or ""
        if preamble := _PREAMBLE.match(text):
            text = text[preamble.end() :]
        for line in re.split(r"\r?\n", text) if text else []:
            if directive := _LINE_DIRECTIVE.match(line):
                number = int(directive[1])
                if directive[2] is not None:
                    is_own = _base_name(directive[2]) == _base_name(self.name)
                continue
            if is_own:
                found[number] = line
            number += 1
        return found


class Locations(NamedTuple):
    """For each instruction. Where none is known the file is -1, and the others are 0."""

    files: Indices
    """Indexes `source_files`."""
    lines: NDArray[np.int64]
    columns: NDArray[np.int64]


def source_files(batch: Batch) -> list[SourceFile]:
    return _catalogue(batch)[0]


@per_batch
def locations(batch: Batch) -> Locations:
    """A location holds until the next one, `OpNoLine` or `DebugNoLine`, or the end of its block."""
    index, file_of = module_index(batch), _catalogue(batch)[1]

    def constant(result_id: int) -> int:
        value = Folder(batch).value(index.positions.get(result_id, -1))
        return value if isinstance(value, int) and 0 <= value < 1 << 32 else 0

    core = {
        row: (file_of.get(words[1], -1), words[2], words[3])
        for row, _, words in index.all_of(Op.Line)
    }
    extended = {
        row: (file_of.get(words[5], -1), constant(words[6]), constant(words[8]))
        for row, _, words in _debug_instructions(batch, "DebugLine")
    }
    cleared = [each.position for each in _debug_instructions(batch, "DebugNoLine")]
    by_core = _in_force(batch, core, batch.rows_of(Op.NoLine))
    by_extended = _in_force(batch, extended, np.array(cleared, np.intp))
    files, lines, columns = np.where(by_extended[:, :1] >= 0, by_extended, by_core).T
    return Locations(files.astype(np.int32), lines * (files >= 0), columns * (files >= 0))


def sources_table(batch: Batch) -> pd.DataFrame:
    found = [(at, file) for at, module in _with_files(batch) for file in source_files(module)]
    return pd.DataFrame(
        {
            "module": module_column(batch, np.array([at for at, _ in found], np.intp)),
            "file": text_column(pa.array([file.name for _, file in found], TEXT)),
            "text": pd.array([file.text for _, file in found], dtype=STR),
        }
    )


class BatchLocations(NamedTuple):
    """`Locations` for the rows of several modules, whose files are numbered together."""

    files: Indices
    lines: NDArray[np.int64]
    line_columns: NDArray[np.int64]
    source_files: list[SourceFile]

    def columns(self, rows: Rows) -> Columns:
        """The `file`, `line` and `text` of these rows, or nulls."""
        files, lines = self.files[rows], self.lines[rows]
        keys, codes = np.unique(files.astype(np.int64) << 32 | lines, return_inverse=True)
        texts = [
            self.source_files[key >> 32].lines.get(key & 0xFFFFFFFF) if key >= 0 else None
            for key in keys.tolist()
        ]
        return {
            "file": Texts(files, [file.name for file in self.source_files]),
            "line": pd.arrays.IntegerArray(lines, files < 0),
            "text": Texts(codes, texts),
        }


def batch_locations(
    batch: Batch, modules: Rows | None = None, locate: Callable[[Batch], Locations] = locations
) -> BatchLocations:
    """Of these modules, or of all. The rows of the others have no location."""
    size = len(batch.opcodes)
    zeros = np.zeros((2, size), np.int64)
    out = BatchLocations(np.full(size, -1, np.int32), zeros[0], zeros[1], [])
    for at, module in _with_files(batch, modules):
        rows = slice(*batch.instruction_starts[at : at + 2])
        files, lines, columns = locate(module)
        out.files[rows] = np.where(files < 0, -1, files + len(out.source_files))
        out.lines[rows], out.line_columns[rows] = lines, columns
        out.source_files.extend(source_files(module))
    return out


def source_lines_table(batch: Batch) -> Columns:
    found = batch_locations(batch)
    rows = np.flatnonzero(found.files >= 0)
    file, _, text = found.columns(rows).values()
    numbers = {"line": found.lines[rows], "column": found.line_columns[rows]}
    return instruction_keys(batch, rows) | {"file": file} | numbers | {"text": text}


def _with_files(batch: Batch, among: Rows | None = None) -> Iterator[tuple[int, Batch]]:
    modules = np.unique(batch.modules_at(batch.rows_of(Op.String)))
    for index in (modules if among is None else np.intersect1d(modules, among)).tolist():
        yield index, batch.module(index)


@per_batch
def _catalogue(batch: Batch) -> tuple[list[SourceFile], dict[int, int]]:
    """The files, and which of them each `OpString` or `DebugSource` stands for."""
    index = module_index(batch)
    strings = {words[1]: string_bytes(words[2:]) for _, _, words in index.all_of(Op.String)}
    mentions: list[tuple[int, int, list[bytes]]] = []  # an id, its name's id, and pieces of text
    for _, opcode, words in index.all_of(Op.Source, Op.SourceContinued):
        if opcode == Op.Source and len(words) > 3:
            mentions.append((words[3], words[3], [string_bytes(words[4:])]))
        elif opcode == Op.SourceContinued and mentions:
            mentions[-1][2].append(string_bytes(words[1:]))
    continued = _debug_instructions(batch, "DebugSourceContinued")
    continuing = {each.position for each in continued}
    for row, _, words in sorted(_debug_instructions(batch, "DebugSource") + continued):
        if row not in continuing:
            mentions.append((words[2], words[5], [strings.get(text, b"") for text in words[6:7]]))
        elif mentions:
            mentions[-1][2].append(strings.get(words[5], b""))
    named = np.unique(batch.word_at(batch.rows_of(Op.Line), 1)).tolist()
    mentions += [(name_id, name_id, []) for name_id in named]

    files: list[SourceFile] = []
    file_of: dict[int, int] = {}
    by_name: dict[bytes, int] = {}
    by_content: dict[tuple[bytes, ...], int] = {}
    # Those with a text go first, so that a bare mention of their name finds them.
    for own_id, name_id, pieces in sorted(mentions, key=lambda mention: not any(mention[2])):
        if name_id not in strings or own_id in file_of:
            continue
        name = strings[name_id]
        number = by_name.get(name, len(files))
        if any(pieces):
            number = by_content.setdefault((name, *pieces), len(files))
        if number == len(files):
            files.append(SourceFile(decode_text(name), pieces))
        file_of[own_id] = number
        by_name.setdefault(name, number)
    return files, file_of


def _debug_instructions(batch: Batch, name: str) -> list[Instruction]:
    specs = [vocabulary.by_name.get(name) for vocabulary in batch.grammar.sets]
    numbers = np.array([*(spec.value if spec else -1 for spec in specs), -1])
    rows = batch.rows_of(*EXTENDED)
    rows = rows[batch.word_at(rows, 4) == numbers[batch.contexts[rows]]]
    return [module_index(batch).at(row) for row in rows.tolist()]


def _in_force(
    batch: Batch, stated: dict[int, tuple[int, int, int]], cleared: Rows
) -> NDArray[np.int64]:
    """For each row: the file, line and column that were stated last, unless cleared since."""
    count = len(batch.opcodes)
    ends = (batch.machine.flags[batch.opcodes] & ENDS_BLOCK > 0) | (batch.opcodes == Op.FunctionEnd)
    changes = np.full(count + 1, -1)
    changes[np.r_[0, cleared, np.flatnonzero(ends) + 1]] = 0
    changes[list(stated)] = np.arange(1, len(stated) + 1)
    latest = np.maximum.accumulate(np.where(changes >= 0, np.arange(count + 1), 0))
    values = np.array([(-1, 0, 0), *stated.values()], np.int64)
    return values.take(changes[latest[:count]], axis=0)


def _base_name(path: str) -> str:
    return re.split(r"[\\/]", path)[-1]
