"""How `spirv-dis` indents blocks with `--nested-indent`, and orders them with `--reorder-blocks`.

This is the layout of that tool, not an analysis: a block takes its level from the first branch or
merge that names it, in a depth-first walk.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.support.arrays import Indices

DEEPEST = 400
"""In columns. Without an end to it, the text could grow with the square of the module."""

_Successors = list[tuple[int, int]]
"""Rows of labels, each with how many levels deeper it lies."""


class _Walk(NamedTuple):
    """Blocks go by the rows of their labels."""

    ends: dict[int, int]
    levels: dict[int, int]
    postorder: list[int]
    """The blocks that can be reached, function by function."""


@per_batch
def _walk(batch: Batch) -> _Walk:
    rows = batch.rows_of(Op.Label, Op.FunctionEnd)
    rows = rows[batch.scopes.function[rows] != 0]
    labels = np.flatnonzero(batch.opcodes[rows] == Op.Label)
    ends = dict(zip(rows[labels].tolist(), rows[labels + 1].tolist(), strict=True))
    walk, visited = _Walk(ends, {}, []), set()
    for entry in ends.keys() - ends.values():
        walk.levels[entry], stack = 0, [(entry, False)]
        while stack:
            label, is_finished = stack.pop()
            if is_finished:
                walk.postorder.append(label)
            if label in visited or label not in ends:
                continue
            visited.add(label)
            merges, branches = _successors(batch, label, ends[label] - 1)
            for target, deeper in merges + branches:
                walk.levels.setdefault(target, walk.levels[label] + deeper)
            stack += [(label, True), *((target, False) for target, _ in branches + merges[::-1])]
    return walk


@per_batch
def nested_indents(batch: Batch) -> Indices:
    """For each instruction of a batch of one module, the columns to add before its opcode."""
    ends, levels, _ = _walk(batch)
    indents = np.zeros(len(batch.opcodes), np.int32)
    for label, end in ends.items():
        indents[label:end] = min(2 * levels.get(label, 0), DEEPEST)
        indents[label + 1 : end] += 2
    return indents


def in_structured_order(batch: Batch, positions: NDArray[np.intp]) -> NDArray[np.intp]:
    """With each function's blocks in reverse postorder, and then those that cannot be reached."""
    ends, _, postorder = _walk(batch)
    ranks = {label: rank for rank, label in enumerate(reversed(postorder))}
    anchors, places = np.arange(len(batch.opcodes)), np.zeros(len(batch.opcodes), np.intp)
    for label, end in ends.items():
        follows_block = batch.opcodes[anchors[label - 1]] == Op.Label
        anchors[label:end] = anchors[label - 1] if follows_block else label
        places[label:end] = ranks.get(label, len(ranks))
    return positions[np.lexsort((places[positions], anchors[positions]))]


def _successors(batch: Batch, label: int, last: int) -> tuple[_Successors, _Successors]:
    def targets(row: int) -> list[int]:
        found: list[int] = batch.definitions[slice(*batch.operand_starts[row : row + 2])].tolist()
        return found

    merges = []
    if last - 1 > label and batch.opcodes[last - 1] in (Op.LoopMerge, Op.SelectionMerge):
        count = 2 if batch.opcodes[last - 1] == Op.LoopMerge else 1
        merges = list(zip(targets(last - 1), range(count), strict=False))
    match batch.opcodes[last]:
        case Op.Branch:
            return merges, [(targets(last)[0], 2 if merges else 0)]
        case Op.BranchConditional:
            return merges, [(target, 2) for target in targets(last)[1:3]]
        case Op.Switch:
            return merges, [(target, 2) for target in targets(last)[1::2]]
    return merges, []
