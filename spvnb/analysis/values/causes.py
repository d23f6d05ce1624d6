"""Why something varies: the chain from an instruction back to where its variation begins."""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.values.levels import UNIFORM
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.ssa.nodes import BRANCH, EXIT, LOOP_PHI, PHI
from spvnb.analysis.values.uniformity import node_levels, uniformity
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import VARIABLES
from spvnb.support.arrays import Indices, Mask, Rows, chain_ends, indices


@per_batch
def _node_rows(batch: Batch) -> Indices:
    """By node of the dependence graph, and for -1: its instruction; -1 if none of its own."""
    nodes, rows = value_graph(batch).nodes, np.full(node_levels(batch).graph.size + 1, -1, np.int32)
    rows[: len(nodes)] = np.where(np.isin(nodes["kind"], (PHI, LOOP_PHI, EXIT)), -1, nodes["row"])
    return rows


def _worse_nodes(batch: Batch, rows: Rows) -> Indices:
    """The node of each row's value, or of its control if that varies more; -1 if neither varies."""
    found = uniformity(batch)
    value, control = np.maximum(found.value[rows], found.condition[rows]), found.control[rows]
    nodes = np.where(value >= control, found.value_nodes[rows], found.control_nodes[rows])
    return indices(np.where(np.maximum(value, control) > UNIFORM, nodes, -1))


def _follow(batch: Batch, stops: Mask | None = None) -> Indices:
    """By node, and for -1: the first on its chain of causes that stops it, or else the last."""
    parents = np.append(node_levels(batch).causes, -1)
    return chain_ends(
        np.where((parents < 0) | (stops is not None and stops), np.arange(len(parents)), parents)
    )


def origin_rows(batch: Batch, nodes: Rows) -> Indices:
    """The instruction at which the variation of each of these nodes begins, or -1."""
    return _origins(batch)[nodes]


@per_batch
def _origins(batch: Batch) -> Indices:
    return _node_rows(batch)[_follow(batch)]


def deciding_branches(batch: Batch, nodes: Rows) -> Indices:
    """For nodes that stand for a block's control: the row of the branch that they follow, or -1."""
    node_rows = _node_rows(batch)
    return node_rows[_follow(batch, node_rows >= 0)[nodes]]


def causes(batch: Batch, rows: Rows) -> tuple[Indices, Indices]:
    """For each row, the next instruction on its chain and the last; -1 if it does not vary.

    Both are the row itself where the variation begins, as at an atomic.
    """
    parents, node_rows = np.append(node_levels(batch).causes, -1), _node_rows(batch)
    nodes, named = _worse_nodes(batch, rows), _follow(batch, node_rows >= 0)
    nearest = named[nodes]
    going = np.flatnonzero((node_rows[nearest] == rows) & (parents[nearest] >= 0))
    for _ in range(4):  # a mark, a part and the whole are nodes of one instruction
        nearest[going] = named[parents[nearest[going]]]
        going = going[(node_rows[nearest[going]] == rows[going]) & (parents[nearest[going]] >= 0)]
    return node_rows[nearest], origin_rows(batch, nodes)


BRANCHES = "branches on a value that varies"


class Step(NamedTuple):
    row: int
    level: int
    reason: str
    """Why this instruction varies, which the next step explains further."""


def _source_reason(batch: Batch, row: int) -> str:
    rows = np.array([row])
    if batch.has_opcode(rows, *VARIABLES)[0]:
        return "is an input that varies"
    if batch.opcodes[row] in (Op.FunctionParameter, Op.FunctionCall):
        return "comes through a call that is not followed"
    if batch.opcodes[row] in (Op.Load, Op.CopyMemory, Op.ImageRead):
        return "reads memory that can differ between invocations"
    return "gives a result that varies whatever its operands are"


def chain(batch: Batch, row: int, *, control: bool | None = None) -> list[Step]:
    """Of a row's control, or its value, or by default the worse. It is empty if that is uniform."""
    found, nodes, (_, levels, parents) = (
        uniformity(batch),
        value_graph(batch).nodes,
        node_levels(batch),
    )
    own_level = int(max(found.value[row], found.condition[row]))
    if control is None:
        control = bool(found.control[row] > own_level)
    level = int(found.control[row]) if control else own_level
    node = int((found.control_nodes if control else found.value_nodes)[row])
    steps = [
        Step(
            row,
            level,
            "is reached only by some, after a branch" if control else "passes on a value",
        )
    ]
    while node > 0 and level > UNIFORM:
        parent = int(parents[node])
        if node < len(nodes):
            kind, own, by_branch = (
                nodes["kind"][node],
                int(nodes["row"][node]),
                parent >= len(nodes),
            )
            if kind == BRANCH:
                reason = BRANCHES
            elif kind == EXIT:
                reason = "takes a value from a loop that some leave earlier" if by_branch else ""
            elif kind in (PHI, LOOP_PHI):
                reason = "joins paths that set different values" if by_branch or parent < 0 else ""
            else:
                reason = "uses a value that varies" if parent >= 0 else _source_reason(batch, own)
            if reason and steps[-1].row == own and not (control and len(steps) == 1):
                steps[-1] = steps[-1]._replace(reason=reason)
            elif reason:
                steps.append(Step(own, int(levels[node]), reason))
        elif parent < 0:
            steps[-1] = steps[-1]._replace(reason="is in code whose callers or flow are not known")
        node = parent
    if node == 0 or (node < 0 and len(steps) == 1 and steps[0].reason == "passes on a value"):
        steps[-1] = steps[-1]._replace(reason="depends on something that is not followed")
    return steps if level > UNIFORM else []
