"""Lining up two sequences, in time and memory that stay small for tens of thousands of items."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence

Pairs = list[tuple[int, int]]
"""Indices into two sequences, rising in both."""
Aligner = Callable[[Sequence[Hashable], Sequence[Hashable]], Pairs]

_MAX_TABLE_BITS = 1 << 28


def longest_rise(values: Sequence[int]) -> list[int]:
    """The indices of a longest rising subsequence of distinct values."""
    if list(values) == sorted(values):
        return list(range(len(values)))
    tails: list[int] = []
    ends: list[int] = []
    previous = []
    for index, value in enumerate(values):
        length = bisect_left(tails, value)
        previous.append(ends[length - 1] if length else -1)
        tails[length : length + 1], ends[length : length + 1] = [value], [index]
    chain = [ends[-1]]
    while previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    return chain[::-1]


def lone_items(first: Sequence[Hashable], second: Sequence[Hashable]) -> Pairs:
    """As many as stay in order of the items that occur once in each sequence."""

    def places(items: Sequence[Hashable]) -> dict[Hashable, int]:
        found: dict[Hashable, int] = {}
        for index, item in enumerate(items):
            found[item] = -1 if item in found else index
        return found

    others = places(second)
    pairs = [(at, others.get(item, -1)) for item, at in places(first).items() if at >= 0]
    pairs = [pair for pair in pairs if pair[1] >= 0]
    return [pairs[index] for index in longest_rise([other for _, other in pairs])]


def common_items(first: Sequence[Hashable], second: Sequence[Hashable]) -> Pairs:
    """A longest common subsequence; for very long sequences, that of each stretch in turn."""
    start, first_end, second_end = 0, len(first), len(second)
    while start < min(first_end, second_end) and first[start] == second[start]:
        start += 1
    while start < min(first_end, second_end) and first[first_end - 1] == second[second_end - 1]:
        first_end, second_end = first_end - 1, second_end - 1
    pairs = [(index, index) for index in range(start)]
    rows, columns = first_end - start, second_end - start
    pieces = 1 + int((max(rows, columns) * columns / _MAX_TABLE_BITS) ** 0.5)
    for piece in range(pieces if rows and columns else 0):
        top, bottom = (start + rows * n // pieces for n in (piece, piece + 1))
        left, right = (start + columns * n // pieces for n in (piece, piece + 1))
        found = _subsequence(first[top:bottom], second[left:right])
        pairs += [(top + row, left + column) for row, column in found]
    return pairs + list(
        zip(range(first_end, len(first)), range(second_end, len(second)), strict=True)
    )


def _subsequence(first: Sequence[Hashable], second: Sequence[Hashable]) -> Pairs:
    """Hyyrö's bit-parallel table: a row is an integer, with a 0 wherever it steps up."""
    places: dict[Hashable, int] = dict.fromkeys(first, 0)
    for column, item in enumerate(second):
        if item in places:
            places[item] |= 1 << column
    ones = (1 << len(second)) - 1
    table = [ones]
    for item in first:
        hits = table[-1] & places[item]
        table.append((table[-1] + hits | table[-1] - hits) & ones if hits else table[-1])

    pairs = []
    row, column = len(first), len(second)
    while row and column:
        if first[row - 1] == second[column - 1]:
            row, column = row - 1, column - 1
            pairs.append((row, column))
            continue
        go_left = table[row] >> column - 1 & 1
        if go_left and row >= column:  # where either way is as good, stay near the diagonal
            low = (1 << column) - 1
            go_left = (table[row - 1] & low).bit_count() != (table[row] & low).bit_count()
        row, column = (row, column - 1) if go_left else (row - 1, column)
    return pairs[::-1]


def align(
    first: list[int], second: list[int], levels: Sequence[tuple[Aligner, Sequence[Hashable]]]
) -> Pairs:
    """Pairs of items. Each level has a key per item, and fills the gaps that the last left."""
    pairs: Pairs = []
    gaps = [(first, second)]
    for aligner, keys in levels:
        remaining = []
        for left, right in gaps:
            found = aligner([keys[item] for item in left], [keys[item] for item in right])
            pairs += [(left[at], right[other]) for at, other in found]
            start = other_start = 0
            for at, other in [*found, (len(left), len(right))]:
                if at > start and other > other_start:
                    remaining.append((left[start:at], right[other_start:other]))
                start, other_start = at + 1, other + 1
        gaps = remaining
    return pairs
