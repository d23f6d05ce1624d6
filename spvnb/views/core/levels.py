"""The levels of uniformity that views show for the instructions of one module."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.values.levels import CONSTANT, LEVELS, UNIFORM, Levels
from spvnb.analysis.values.uniformity import uniformity
from spvnb.binary.batch import Batch, per_batch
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
    found = uniformity(batch)
    value = found.value.copy()
    value[(found.control < 0) | is_debug(batch)] = -1
    branch = np.where(found.value_nodes < 0, np.int8(-1), found.condition)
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
