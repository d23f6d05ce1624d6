"""The execution modes of each entry point, and the size of its workgroup."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.enumerants import BuiltIn, Mode
from spvnb.grammar.opcodes import constant_opcodes
from spvnb.ir.constants import as_natural, is_specializable, natural_numbers
from spvnb.ir.decorations import among, applied_decorations
from spvnb.ir.entry_points import entry_points
from spvnb.ir.folding import Folder
from spvnb.support.arrays import Indices, Mask, numbering
from spvnb.support.graphs import Adjacency, adjacency

_WORKGROUP_MODELS = [
    enumerant("ExecutionModel", name)
    for name in ("GLCompute", "Kernel", "TaskEXT", "MeshEXT", "TaskNV", "MeshNV")
]
SOURCES = (None, "LocalSize", "LocalSizeId", "WorkgroupSize")


class Workgroups(NamedTuple):
    """By entry point."""

    has_workgroups: Mask
    sizes: NDArray[np.int64]
    """A row for each axis; -1 where it is not known."""
    sources: NDArray[np.int8]
    """Indexes `SOURCES`."""
    is_specializable: Mask


@per_batch
def execution_modes(batch: Batch) -> tuple[Adjacency, Indices]:
    """Lists of the rows of modes, and for each entry point which list is its own."""
    targets = entry_points(batch).targets
    modes = batch.rows_of(Op.ExecutionMode, Op.ExecutionModeId)
    # Several entry points may have one function, and the last of them stands for them all.
    standing_in = numbering(len(batch.opcodes), targets)
    owners, own = standing_in[batch.definition_at(modes, 0)], standing_in[targets]
    by_entry = adjacency(len(targets) + 1, owners[owners >= 0], modes[owners >= 0])
    own[own < 0] = len(targets)
    return by_entry, own


@per_batch
def workgroups(batch: Batch) -> Workgroups:
    """The built-in wins over a mode, and the first of each over later ones."""
    every = entry_points(batch)
    has_workgroups, count = np.isin(every.models, _WORKGROUP_MODELS), len(every.rows)
    sizes, sources = np.full((3, count), -1, np.int64), np.zeros(count, np.int8)
    specializable = np.zeros(count, np.bool_)
    owners, rows = (column[::-1] for column in Adjacency.of_each(*execution_modes(batch)))
    kept = (
        np.isin(batch.word_at(rows, 2), (Mode.LocalSize, Mode.LocalSizeId)) & has_workgroups[owners]
    )
    owners, rows = owners[kept], rows[kept]
    by_id = batch.word_at(rows, 2) == Mode.LocalSizeId
    sources[owners] = 1 + by_id
    for axis in range(3):
        values = batch.word_at(rows, 3 + axis).astype(np.int64)
        if by_id.any():
            constants = batch.definition_at(rows[by_id], 2 + axis)
            values[by_id] = natural_numbers(batch, constants)
            specializable[owners[by_id]] |= is_specializable(batch, constants)
        sizes[axis, owners] = values

    applied, built_ins = applied_decorations(batch), among(batch, "BuiltIn")
    is_size = batch.operand_words(applied.operands[built_ins] + 1) == BuiltIn.WorkgroupSize
    constants = applied.targets[built_ins][is_size][::-1]
    constants = constants[batch.has_opcode(constants, *constant_opcodes(batch.grammar))]
    if len(constants):
        folded = np.array(list(map(_three_naturals, map(Folder(batch).value, constants.tolist()))))
        places = numbering(len(batch), batch.modules_at(constants))[batch.modules_at(every.rows)]
        chosen = np.flatnonzero(has_workgroups & (places >= 0))
        sizes[:, chosen] = folded[places[chosen]].T
        sources[chosen] = SOURCES.index("WorkgroupSize")
        specializable[chosen] = is_specializable(batch, constants[places[chosen]])
    return Workgroups(has_workgroups, sizes, sources, specializable)


def _three_naturals(value: object) -> list[int]:
    parts = value if isinstance(value, tuple) and len(value) == 3 else [None] * 3
    return list(map(as_natural, parts))
