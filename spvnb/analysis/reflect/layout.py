"""Where things lie in a block: its members, and the bytes that a path selects.

Offsets count from the start of the block, and are None from the first missing decoration on.
"""

from collections.abc import Iterable, Iterator
from itertools import islice, product
from math import prod
from typing import NamedTuple

from spvnb.analysis.reflect.declarations import Decoration
from spvnb.analysis.reflect.types import Member, Type, first, plus, times
from spvnb.analysis.reflect.usage import Path

MAX_PIECES = 1 << 16
"""How many separate runs of bytes are enumerated to count those that one buffer has read."""


class Placed(NamedTuple):
    """A member of a block, or of the first element of an array in it."""

    path: str
    depth: int
    member: Member
    offset: int | None
    padding: int | None
    location: int | None


def flatten(block: Type, location: int | None = None) -> list[Placed]:
    """Members in declaration order, nested ones after their parent."""
    found: list[Placed] = []
    pending = _place(block, "", 0, 0, block.size, location)[::-1]
    while pending:
        found.append(placed := pending.pop())
        if placed.member.type.num_members:
            arrays, core = placed.member.type.peel()
            prefix = placed.path + "[]" * len(arrays) + "."
            room = arrays[-1].stride if arrays else core.size
            inner = _place(core, prefix, placed.depth + 1, placed.offset, room, placed.location)
            pending += reversed(inner)
    return found


def _place(
    struct: Type, prefix: str, depth: int, base: int | None, room: int | None, location: int | None
) -> list[Placed]:
    starts = sorted({member.offset for member in struct.members if member.offset is not None})
    following = dict(zip(starts, [*starts[1:], room], strict=False))
    found = []
    for member in struct.members:
        offset, size, padding = member.offset, member.type.size, None
        if offset is not None and size is not None and (end := following[offset]) is not None:
            padding = max(end - offset - size, 0)
        if Decoration.Location in member.decorations:
            location = first(member.decorations, Decoration.Location)
        path = prefix + member.name
        found.append(Placed(path, depth, member, plus(base, offset), padding, location))
        location = plus(location, member.type.locations)
    return found


def runtime_stride(block: Type) -> int | None:
    """That of the runtime array which ends the block, if one does."""
    while block.runtime and block.members:
        block = next(member.type for member in block.members if member.type.runtime)
    return block.stride if block.is_runtime_array else None


class Region(NamedTuple):
    """What a path selects: a `type` at `offset`, repeated for each index that is not constant."""

    label: str
    type: Type
    offset: int | None
    repeats: list[tuple[int | None, int | None]]
    """Stride and count, outermost first. A runtime array has no count."""
    ranks: list[int]
    """The members that it passes through, as places in `flatten`."""
    path: Path
    """The path as far as it makes sense, with None for an index that is out of bounds."""


def select(block: Type, path: Path) -> Region:
    current, label, rank = block, "", 0
    offset: int | None = 0
    repeats, ranks, followed = [], [], []
    for index in path:
        if index is not None and index < 0:
            index = ~index if current.form == "struct" else None
        if current.form == "struct" and index is not None and index < len(current.members):
            member = current.members[index]
            ranks.append(rank + member.rank)
            current, offset, rank = member.type, plus(offset, member.offset), ranks[-1] + 1
            label += f".{member.name}" if label else member.name
        elif current.element:
            if index is None or (current.length is not None and index >= current.length):
                index, label = None, label + "[]"
                repeats.append((current.stride, current.length))
            else:
                offset = plus(offset, times(index, current.stride))
                is_component = current.form == "vector" and index < 4
                label += f".{'xyzw'[index]}" if is_component else f"[{index}]"
            current = current.element
        else:
            break
        followed.append(index)
    return Region(label, current, offset, repeats, ranks, tuple(followed))


def used_members(block: Type, regions: Iterable[Region]) -> bytearray:
    """A flag for each member of `flatten`."""
    flags = bytearray(block.num_members)
    for region in regions:
        for rank in region.ranks:
            flags[rank] = 1
        start = region.ranks[-1] + 1 if region.ranks else 0
        flags[start : start + region.type.num_members] = b"\1" * region.type.num_members
    return flags


def extent(region: Region) -> tuple[int | None, int | None, int | None]:
    """Size, stride and count. Gaps are left out at the outermost level only."""
    held = region.type
    size, repeats = None if held.runtime else held.size, region.repeats
    if held.form == "vector" and held.element and held.stride != held.element.size:
        size, repeats = held.element.size, [*repeats, (held.stride, held.length)]
    for stride, count in repeats[:0:-1]:
        size = plus(size, times(stride, count and count - 1))
    if not repeats:
        return size, None, 1
    stride, count = repeats[0]
    if count is not None and size == stride:
        return times(size, count), None, 1
    return size, stride, count


class Leaf(NamedTuple):
    offset: int
    type: Type
    path: Path


def leaves(root: Type, start: int, end: int, *, merged: bool = False) -> Iterator[Leaf]:
    """The scalars that overlap these bytes. If `merged`, a part with no padding comes whole."""
    pending = [iter([Leaf(0, root, ())])]
    while pending:
        leaf = next(pending[-1], None)
        if leaf is None:
            pending.pop()
            continue
        held = leaf.type
        if leaf.offset >= end or held.size is None:
            continue
        if not held.runtime and (not held.data_bytes or leaf.offset + held.size <= start):
            continue
        if held.form in ("scalar", "pointer") or (merged and held.data_bytes == held.size > 0):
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


def covered_bytes(block: Type, regions: Iterable[Region]) -> int | None:
    """How many bytes of data these regions hold between them, within the block's size."""
    if block.size is None:
        return None
    pieces: list[tuple[int, int]] = []
    for region in regions:
        held, offset = region.type, region.offset
        if not region.path:
            return block.data_bytes
        if offset is None or held.size is None:
            return None
        if offset >= block.size:
            continue
        if not region.repeats and held.data_bytes == held.size:
            pieces.append((offset, offset + held.size))
            continue
        inside = list(islice(leaves(held, 0, held.size, merged=True), MAX_PIECES + 1))
        runs = [(leaf.offset, leaf.type.size or 0) for leaf in inside]
        steps = [(stride or 0, count or 0) for stride, count in region.repeats]
        while steps and len(runs) == 1 and runs[0][1] == steps[-1][0]:
            runs = [(runs[0][0], prod(steps.pop()))]
        if not runs or not all(count for _, count in steps):
            continue
        if len(pieces) + len(runs) * prod(count for _, count in steps) > MAX_PIECES:
            return None
        for indices in product(*(range(count) for _, count in steps)):
            at = offset + sum(i * stride for i, (stride, _) in zip(indices, steps, strict=True))
            pieces += [(at + start, at + start + size) for start, size in runs]
    total = reached = 0
    for start, end in sorted(pieces):
        if (end := min(end, block.size)) > max(reached, start):
            total, reached = total + end - max(reached, start), end
    return total
