"""A block's bytes as rows of cells: members, padding, and what an entry point does with them.

The map of a large block shows the rows where members start and end, and says what it leaves out.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from spvnb.analysis.memory.places import Path
from spvnb.analysis.reflect.objects import Resource, Type
from spvnb.grammar.effects import READ, WRITE

MAX_ROWS = 24
_NARROW, _WIDE = 16, 64
"""Bytes in a row. Both are whole numbers of the 16-byte slots that std140 counts in."""
_BYTE_PIXELS = {_NARROW: 35.0, _WIDE: 10.4}
_CHARACTER_PIXELS, _CELL_MARGIN_PIXELS = 6.4, 8
"""As reflection.css draws them. A label that overflows loses its end, which tells cells apart."""
STATES = {READ: "read", WRITE: "written", READ | WRITE: "both", 0: "untouched"}
PADDING = "padding"


class Cell(NamedTuple):
    start: int
    size: int
    state: str
    path: str
    label: str


class _Run(NamedTuple):
    """A scalar, or a stretch of padding."""

    start: int
    end: int
    state: str
    path: str = ""
    letter: str = ""
    components: int = 0


class MapRow(NamedTuple):
    start: int
    skipped: int
    """How many bytes were left out before it."""
    cells: list[Cell]


class ByteMap(NamedTuple):
    width: int
    rows: list[MapRow]
    left_out: int
    """Bytes after the last row."""
    open_ended: bool


def byte_map(buffer: Resource, uses: Sequence[tuple[Path, int]]) -> ByteMap | None:
    """None if the block's layout is not known. A runtime array shows its first elements."""
    block = buffer.core
    if block.size is None:
        return None
    members = [each for each in buffer.members if each.offset is not None]
    end, edges = block.size, []
    for each in members:
        held, offset = each.member.type, each.offset or 0
        size = held.size or 0
        if held.is_runtime_array and held.stride:
            size = held.stride * max(2, _NARROW // held.stride)
            end = max(end, offset + size)
        edges += [offset, offset + max(size - 1, 0), offset + min(held.stride or 0, size // 2)]
    width = _NARROW if end <= 10 * _NARROW else _WIDE
    total = -(-end // width)
    numbers = range(total) if total <= MAX_ROWS // 2 else _chosen_rows(edges, width, total)

    accesses: dict[Any, Any] = {}
    for path, mode in uses:
        node = accesses
        for index in path:
            node = node.setdefault(index, {})
        node["access"] = node.get("access", 0) | mode & (READ | WRITE)
    rows, reached = [], 0
    for start in (number * width for number in numbers):
        stop = min(start + width, end)
        rows.append(MapRow(start, start - reached, _cells(block, accesses, start, stop, width)))
        reached = stop
    return ByteMap(width, rows, end - reached, block.has_runtime_array) if rows else None


def _chosen_rows(edges: list[int], width: int, total: int) -> list[int]:
    wanted = {0} | {edge // width for edge in edges}
    wanted |= {row + 1 for row in wanted if row + 2 in wanted}  # a gap of one row saves nothing
    return sorted(row for row in wanted if row < total)[:MAX_ROWS]


class Leaf(NamedTuple):
    offset: int
    type: Type
    path: Path


def _leaves(root: Type, start: int, end: int) -> Iterator[Leaf]:
    """The scalars that overlap these bytes."""
    pending = [iter([Leaf(0, root, ())])]
    while pending:
        leaf = next(pending[-1], None)
        if leaf is None:
            pending.pop()
            continue
        held = leaf.type
        if leaf.offset >= end or held.size is None:
            continue
        if not held.has_runtime_array and (not held.data_bytes or leaf.offset + held.size <= start):
            continue
        if held.form in ("scalar", "pointer"):
            yield leaf
        else:
            pending.append(_parts(leaf, start, end))


def _parts(whole: Leaf, start: int, end: int) -> Iterator[Leaf]:
    base, held, path = whole
    for index, member in enumerate(held.members):
        yield Leaf(base + (member.offset or 0), member.type, (*path, index))
    if held.element and held.stride and held.element.data_bytes and held.element.size:
        lowest = max((start - base - held.element.size) // held.stride + 1, 0)
        beyond = -((base - end) // held.stride)
        if held.form == "array":  # bounds the work where a damaged stride makes elements overlap
            beyond = min(beyond, lowest + (end - start) // held.stride + 2)
        for index in range(lowest, beyond if held.length is None else min(beyond, held.length)):
            yield Leaf(base + index * held.stride, held.element, (*path, index))


def _access(accesses: dict[Any, Any], leaf: Leaf) -> int:
    """What all the paths that lead to this scalar do with it."""
    nodes, access = [accesses], accesses.get("access", 0)
    for index in leaf.path:
        nodes = [node[key] for node in nodes for key in (index, None) if key in node]
        for node in nodes:
            access |= node.get("access", 0)
    return int(access)


def _owner(block: Type, leaf: Leaf, width: int) -> tuple[str, str, int]:
    """The path of what holds this scalar, the scalar's letter in it, and how many it holds.

    That is a vector, or else a whole matrix if a row has room for one. Only a vector has letters.
    """
    held, label, steps = block, "", iter(leaf.path)
    while held.form in ("struct", "array") or (held.row_major is False and width == _NARROW):
        step = next(steps) or 0
        label += f"[{step}]" if held.element else f".{held.members[step].name}"
        held = held.element or held.members[step].type
    has_letters = held.form == "vector" and (held.length or 0) <= 4
    letter = "xyzw"[leaf.path[-1] or 0] if has_letters and held.length else ""
    return label.removeprefix("."), letter, held.length or 0


def _runs(
    block: Type, accesses: dict[Any, Any], start: int, stop: int, width: int
) -> Iterator[_Run]:
    reached = start
    found = islice(_leaves(block, start, stop), 4 * (stop - start))  # members may overlap
    for leaf in sorted(found, key=lambda each: each.offset):
        begin, end = max(leaf.offset, reached), min(leaf.offset + (leaf.type.size or 0), stop)
        if begin > reached:
            yield _Run(reached, begin, PADDING)
        if end > begin:
            yield _Run(begin, end, STATES[_access(accesses, leaf)], *_owner(block, leaf, width))
        reached = max(end, begin)
    if stop > reached:
        yield _Run(reached, stop, PADDING)


def _cells(block: Type, accesses: dict[Any, Any], start: int, stop: int, width: int) -> list[Cell]:
    cells = []
    runs = _runs(block, accesses, start, stop, width)
    for (path, state), group in groupby(runs, lambda run: (run.path, run.state)):
        parts = list(group)
        letters, size = "".join(run.letter for run in parts), parts[-1].end - parts[0].start
        columns = int((size * _BYTE_PIXELS[width] - _CELL_MARGIN_PIXELS) / _CHARACTER_PIXELS)
        if 0 < len(letters) < parts[0].components:
            path, label = f"{path}.{letters}", _fit_components(path, letters, columns)
        else:
            label = _fit(path, columns)
        cells.append(Cell(parts[0].start, size, state, path, label))
    return cells


def _fit_components(vector: str, letters: str, columns: int) -> str:
    """The letters always stay, after as much of the vector's name as there is room for."""
    columns -= len(letters) + 1
    name = _fit(vector, columns)
    if len(name) <= columns:
        return f"{name}.{letters}"
    return f"{name.lstrip('.')[:columns]}…{letters}" if columns > 0 else letters


def _fit(path: str, columns: int) -> str:
    """The path, or as much of its end as there is room for."""
    while len(path) > columns and "." in path[1:]:
        path = path[path.index(".", 1) :]
    if len(path) > columns and path.endswith("]") and "[" in path:
        return path[path.rindex("[") :]
    return path
