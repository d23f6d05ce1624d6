"""Why something varies: the chain from an instruction back to where its variation begins."""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.values.levels import UNIFORM
from spvnb.analysis.values.ssa.cells import cells
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import BRANCH, EXIT, LOOP_PHI, PHI
from spvnb.analysis.values.uniformity import node_levels, uniformity
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.names import names_at
from spvnb.support.arrays import Indices, Mask, Rows, chain_ends, indices, lookup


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


def _merge_reason(batch: Batch, node: int) -> str:
    variable = cells(batch).variable_at(int(value_graph(batch).nodes["bits"][node]))
    name = names_at(batch, lookup(inlined(batch).rows, np.array([variable])))[0].as_py()
    return f"joins paths that set {name or 'different values'}{' differently' * bool(name)}"


def _reason(batch: Batch, node: int) -> str:
    """Empty for a node that only hands on what its operand has."""
    nodes, parent = value_graph(batch).nodes, int(node_levels(batch).causes[node])
    kind, by_branch = nodes["kind"][node], parent >= len(nodes)
    if kind == BRANCH:
        return "branches on a value that varies"
    if kind == EXIT:
        return "takes a value from a loop that some leave earlier" if by_branch else ""
    if kind in (PHI, LOOP_PHI):
        return _merge_reason(batch, node) if by_branch or parent < 0 else ""
    if parent >= 0:
        return "uses a value that varies"
    return _source_reason(batch, int(nodes["row"][node]))


def chain(batch: Batch, row: int, *, control: bool) -> list[Step]:
    """Of a row's control, or else its value or condition. It is empty if that does not vary."""
    found, levels, rows = uniformity(batch), node_levels(batch), value_graph(batch).nodes["row"]
    level = int(found.control[row] if control else max(found.value[row], found.condition[row]))
    if level <= UNIFORM:
        return []
    node = int((found.control_nodes if control else found.value_nodes)[row])
    steps = [
        Step(
            row,
            level,
            "is reached only by some, after a branch" if control else "passes on a value",
        )
    ]
    last = node
    while node > 0:
        if node < len(rows) and (reason := _reason(batch, node)):
            if steps[-1].row == rows[node] and not (control and len(steps) == 1):
                steps[-1] = steps[-1]._replace(reason=reason)
            else:
                steps.append(Step(int(rows[node]), int(levels.levels[node]), reason))
        last, node = node, int(levels.causes[node])
    if node == 0 or not 0 < last < len(rows):
        steps[-1] = steps[-1]._replace(reason="depends on code that is not followed")
    return steps
