"""The levels of uniformity that views show for the instructions of one module."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.values.levels import CONSTANT, LEVELS, UNIFORM
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.ssa.nodes import BRANCH
from spvnb.analysis.values.uniformity import node_levels, uniformity, worst_nodes
from spvnb.analysis.values.variation import Levels
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.ir.debug import is_debug
from spvnb.support.arrays import Rows


class ShownLevels(NamedTuple):
    """By position; -1 where there is none to show."""

    value: Levels
    control: Levels
    branch: Levels
    """Of the condition of a branch or switch, unless that is a constant."""


class LevelNote(NamedTuple):
    """What a listing says of one instruction. Levels are names, and empty where there is none."""

    value: str
    control: str
    remarks: list[tuple[str, str]]
    """The text and level of a change of control, and of a branch that varies."""

    @property
    def text(self) -> str:
        return ", ".join(filter(None, [self.value, *(text for text, _ in self.remarks)]))


@per_batch
def shown_levels(batch: Batch) -> ShownLevels:
    found, nodes = uniformity(batch), value_graph(batch).nodes
    branches = np.flatnonzero(nodes["kind"] == BRANCH)
    branch, deciding = worst_nodes(
        len(batch.opcodes), nodes["row"][branches], branches, node_levels(batch).levels
    )
    value = found.value.copy()
    value[(found.control < 0) | (batch.opcodes == Op.Label) | is_debug(batch)] = -1
    branch[deciding < 0] = -1
    return ShownLevels(value, found.control, branch)


def control_name(level: int) -> str:
    """Control is constant only where constants keep it from ever coming."""
    return "never runs" if level == CONSTANT else LEVELS[level]


def level_notes(batch: Batch, positions: Rows) -> dict[int, LevelNote]:
    """Control is named where a block or an excerpt begins, and where a call has changed it."""
    names, notes, previous = (*LEVELS, ""), {}, None
    columns: list[NDArray[Any]] = [*shown_levels(batch), batch.scopes.block]
    for position, value, control, branch, block in zip(
        positions.tolist(), *(column[positions].tolist() for column in columns), strict=True
    ):
        remarks = []
        if control >= 0 and (block, control) != previous:
            remarks.append((f"control: {control_name(control)}", names[control]))
        if branch > UNIFORM:
            remarks.append((f"branch: {names[branch]}", names[branch]))
        notes[position] = LevelNote(names[value], names[control], remarks)
        previous = block, control
    return notes
