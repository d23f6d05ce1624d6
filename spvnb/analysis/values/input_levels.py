"""The levels of a shader's inputs, by their built-ins, their decorations and the stage."""

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.values.levels import QUAD, SUBGROUP, UNIFORM, WORKGROUP, Levels, coded
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.enumerants import BuiltIn, Storage
from spvnb.grammar.opcodes import CHAINS, VARIABLES
from spvnb.ir.constants import fixed_naturals
from spvnb.ir.decorations import decorations_of
from spvnb.ir.entry_points import entry_points
from spvnb.ir.types import all_members_have, below_arrays, member_decorations, pointee_types, types
from spvnb.ir.workgroups import workgroups
from spvnb.support.arrays import Mask, Rows, lookup, marked, spans

_BUILT_INS = {
    UNIFORM: """NumWorkgroups WorkgroupSize BaseVertex BaseInstance DrawIndex DeviceIndex WorkDim
        PatchVertices LaunchSizeKHR GlobalSize GlobalOffset EnqueuedWorkgroupSize SubgroupSize
        NumEnqueuedSubgroups SubgroupMaxSize NumSubgroups WarpsPerSMNV SMCountNV CoreCountARM""",
    WORKGROUP: "WorkgroupId",
    SUBGROUP: "SubgroupId",
}
_MESH_MODELS = [enumerant("ExecutionModel", name) for name in ("MeshEXT", "MeshNV")]
_PER_PRIMITIVE = "FrontFacing PrimitiveId Layer ViewportIndex ViewIndex ShadingRateKHR"
"""These and the `Flat` inputs are the same in a quad, if a fragment shader reads them."""


def _is_fragment_input(batch: Batch, rows: Rows) -> Mask:
    entries = entry_points(batch)
    others = entries.models != enumerant("ExecutionModel", "Fragment")
    _, operands = spans(
        entries.name_operands[others] + 1, batch.operand_starts[entries.rows[others] + 1]
    )
    found: Mask = batch.has_opcode(rows, *VARIABLES) & ~np.isin(rows, batch.definitions[operands])
    found[found] = batch.word_at(rows[found], 3) == Storage.Input
    return found


def variable_levels(batch: Batch, rows: Rows) -> Levels:
    """A global variable stands for what it holds, so that a chain of causes ends at it."""
    decorations, held = decorations_of(batch, rows), below_arrays(batch, pointee_types(batch, rows))
    built_ins = decorations.values("BuiltIn")
    by_built_in = {
        getattr(BuiltIn, name): level
        for level, names in _BUILT_INS.items()
        for name in names.split()
    }
    # Early OpenCL compilers keep the built-ins in UniformConstant storage.
    storage = batch.word_at(rows, 3)
    is_input = (storage == Storage.Input) | (storage == Storage.UniformConstant) & (built_ins >= 0)
    levels = np.where(is_input, coded(built_ins, by_built_in), UNIFORM)
    is_flat = np.isin(built_ins, [getattr(BuiltIn, name) for name in _PER_PRIMITIVE.split()])
    for name in ("Flat", "PerPrimitiveEXT"):
        is_flat |= (decorations.has(name) | all_members_have(batch, held, name)) & (built_ins < 0)
    levels[is_flat & _is_fragment_input(batch, rows)] = QUAD
    # Only a dispatch has one size of subgroup, and each task chooses how many meshes follow it.
    entries, modules = entry_points(batch), batch.modules_at(rows)
    is_mesh, is_drawn = np.isin(entries.models, _MESH_MODELS), ~workgroups(batch).has_workgroups
    for built_in, level, stages in (
        (BuiltIn.SubgroupSize, SUBGROUP, is_drawn),
        (BuiltIn.NumWorkgroups, WORKGROUP, is_mesh),
    ):
        has_stage = np.isin(modules, batch.modules_at(entries.rows[stages]))
        levels[(built_ins == built_in) & has_stage] = level
    return levels.astype(np.int8)


def flat_members(batch: Batch) -> Rows:
    """The access chains to one `Flat` member of an input block, with no index that may vary."""
    rows = batch.rows_of(*CHAINS)
    rows = rows[batch.operand_counts(rows) > 3]
    is_flat = member_decorations(batch).has("Flat")
    if not is_flat.any():
        return rows[:0]
    rows = rows[_is_fragment_input(batch, batch.definition_at(rows, 2))]
    blocks = types(batch).numbers[pointee_types(batch, batch.definition_at(rows, 2))]
    members = types(batch).member_numbers(
        blocks, fixed_naturals(batch, batch.definition_at(rows, 3))
    )
    owners, operands = spans(batch.operand_starts[rows] + 3, batch.operand_starts[rows + 1])
    may_vary = marked(len(rows), owners[fixed_naturals(batch, batch.definitions[operands]) < 0])
    return rows.compress(lookup(is_flat, members, False) & ~may_vary)


def thin_axes(batch: Batch) -> NDArray[np.uint8]:
    """By row, for the variables of invocation ids: a bit for y or z if the group is one deep."""
    axes, groups = np.zeros(len(batch.opcodes) + 1, np.uint8), workgroups(batch)
    owners, by_module = batch.modules_at(entry_points(batch).rows), np.zeros(len(batch), np.uint8)
    is_thin = (groups.sizes == 1) & (groups.sizes[0] > 1) & ~groups.is_specializable
    by_module[owners] = 0b110
    np.bitwise_and.at(by_module, owners, np.packbits(is_thin, axis=0, bitorder="little")[0])
    rows = batch.rows_of(Op.Variable)
    built_ins = decorations_of(batch, rows).values("BuiltIn")
    rows = rows[np.isin(built_ins, (BuiltIn.GlobalInvocationId, BuiltIn.LocalInvocationId))]
    axes[rows] = by_module[batch.modules_at(rows)]
    return axes
