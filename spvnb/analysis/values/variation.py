"""What each instruction adds to the variation of its operands, and whether it must run.

Memory is taken to be free of data races: one load from one place in shared memory gives a whole
workgroup the same. A buffer or image that the module writes may give each invocation another value.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import entry_functions
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.aliasing import memory, storage_of
from spvnb.analysis.memory.effects import instruction_effects, touches
from spvnb.analysis.memory.pointers import origins_of, pointers
from spvnb.analysis.values.levels import CONSTANT, DIVERGENT, QUAD, SUBGROUP, UNIFORM, WORKGROUP
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.computing import AGREED, OWN, SHARED, group_result, is_pure
from spvnb.grammar.effects import ATOMIC, ESCAPE, READ, WRITE
from spvnb.grammar.enumerants import DEVICE_STORAGE, BuiltIn, Dim, Storage
from spvnb.grammar.opcodes import CHAINS, VARIABLES
from spvnb.ir.constants import fixed_naturals
from spvnb.ir.decorations import decorated, decorations_of
from spvnb.ir.entry_points import entry_points
from spvnb.ir.operations import by_operation, operations_that
from spvnb.ir.types import all_members_have, below_arrays, member_decorations, pointee_types, types
from spvnb.support.arrays import Mask, Rows, lookup, numbering, spans

Levels = NDArray[np.int8]

_BUILT_INS = {
    UNIFORM: """NumWorkgroups WorkgroupSize BaseVertex BaseInstance DrawIndex DeviceIndex WorkDim
        PatchVertices LaunchSizeKHR GlobalSize GlobalOffset EnqueuedWorkgroupSize SubgroupSize
        NumEnqueuedSubgroups SubgroupMaxSize NumSubgroups WarpsPerSMNV SMCountNV CoreCountARM""",
    WORKGROUP: "WorkgroupId",
    SUBGROUP: "SubgroupId",
}
_PER_PRIMITIVE = "FrontFacing PrimitiveId Layer ViewportIndex ViewIndex ShadingRateKHR"
"""These and the `Flat` inputs are the same in a quad, if a fragment shader reads them."""
_BY_STORAGE = {
    Storage.Input: CONSTANT,  # the variable has the level
    Storage.UniformConstant: UNIFORM,
    Storage.PushConstant: UNIFORM,
    Storage.Uniform: UNIFORM,
    **dict.fromkeys(DEVICE_STORAGE, UNIFORM),
    Storage.Workgroup: WORKGROUP,
    Storage.TaskPayloadWorkgroupEXT: WORKGROUP,
}
_BY_SCOPE = {enumerant("Scope", "Workgroup"): WORKGROUP, enumerant("Scope", "Subgroup"): SUBGROUP}


class Variation(NamedTuple):
    """By row."""

    floors: Levels
    """The level of its result if all operands are constant."""
    caps: Levels
    """That if they are divergent."""
    is_pure: Mask
    """Do equal operands give an equal result?"""
    is_effect: Mask


def _coded(values: Rows, levels: dict[int, int]) -> Levels:
    found = np.full(len(values), DIVERGENT, np.int8)
    for value, level in levels.items():
        found[values == value] = level
    return found


def _is_fragment_input(batch: Batch, rows: Rows) -> Mask:
    entries = entry_points(batch)
    others = entries.models != enumerant("ExecutionModel", "Fragment")
    _, operands = spans(
        entries.name_operands[others] + 1, batch.operand_starts[entries.rows[others] + 1]
    )
    found: Mask = batch.has_opcode(rows, *VARIABLES) & ~np.isin(rows, batch.definitions[operands])
    found[found] = batch.word_at(rows[found], 3) == Storage.Input
    return found


def _variable_levels(batch: Batch, rows: Rows) -> Levels:
    """A global variable stands for what it holds, so that a chain of causes ends at it."""
    decorations, held = decorations_of(batch, rows), below_arrays(batch, pointee_types(batch, rows))
    built_ins = decorations.values("BuiltIn")
    by_built_in = {
        getattr(BuiltIn, name): level
        for level, names in _BUILT_INS.items()
        for name in names.split()
    }
    levels = np.where(
        batch.word_at(rows, 3) == Storage.Input, _coded(built_ins, by_built_in), UNIFORM
    )
    is_flat = np.isin(built_ins, [getattr(BuiltIn, name) for name in _PER_PRIMITIVE.split()])
    for name in ("Flat", "PerPrimitiveEXT"):
        is_flat |= (decorations.has(name) | all_members_have(batch, held, name)) & (built_ins < 0)
    levels[is_flat & _is_fragment_input(batch, rows)] = QUAD
    return levels.astype(np.int8)


def _flat_members(batch: Batch) -> Rows:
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
    is_fixed = (
        numbering(len(rows), owners[fixed_naturals(batch, batch.definitions[operands]) < 0])[:-1]
        < 0
    )
    return rows.compress(lookup(is_flat, members, False) & is_fixed)


def _may_change(batch: Batch, rows: Rows, storage: Rows, origins: Rows) -> Mask:
    """For reads of the application's memory, each with an origin: may the module write there?"""
    every, done = pointers(batch), touches(batch)
    is_parameter = batch.has_opcode(every.rows, Op.FunctionParameter)
    is_named = batch.has_opcode(every.rows, *VARIABLES)
    is_named[is_parameter] = np.isin(
        cfg.functions(batch).at(every.rows[is_parameter]), entry_functions(batch)
    )
    writes = done.modes & (WRITE | ATOMIC | ESCAPE) != 0
    written = done.origins[writes]
    is_written = numbering(len(every.rows), written)[:-1] >= 0
    is_written |= decorated(batch, "Volatile", "Aliased")[every.rows]
    is_written |= all_members_have(batch, memory(batch).elements, "Volatile")

    # A call's write shows at the call, so only an origin that is no parameter can be any variable.
    spaces = batch.modules_at(done.rows[writes]) << 32 | storage_of(
        batch, done.entries[writes], written
    )
    is_stray = ~lookup(is_named | is_parameter, written, False)
    own_spaces, is_exact = batch.modules_at(rows) << 32 | storage, lookup(is_named, origins, False)
    changes: Mask = np.where(
        is_exact, np.isin(own_spaces, spaces[is_stray]), np.isin(own_spaces, spaces)
    )
    changes |= lookup(is_written, origins, False)
    changes &= lookup(memory(batch).is_device, origins, True) | ~is_exact
    return changes


def _read_levels(batch: Batch) -> tuple[Rows, Levels]:
    """Rows that read memory or texels, each with a level that this gives its result."""
    every, (rows, entries, modes, _) = pointers(batch), accesses(batch)
    reads = (modes & READ != 0) & (every.storage[entries] != Storage.Function)
    local = rows[(modes & READ != 0) & ~reads]
    owners, origins = origins_of(batch, entries[reads])
    rows, entries = rows[reads][owners], entries[reads][owners]
    storage = storage_of(batch, entries, origins)
    levels = _coded(storage, _BY_STORAGE)
    bound = np.flatnonzero(np.isin(storage, (*DEVICE_STORAGE, Storage.Uniform)))
    levels[bound[_may_change(batch, rows[bound], storage[bound], origins[bound])]] = DIVERGENT
    images = np.flatnonzero(batch.has_opcode(every.types[entries], Op.TypeImage))
    levels[images[batch.word_at(every.types[entries[images]], 3) == Dim.SubpassData]] = DIVERGENT
    return np.append(rows, local), np.append(levels, np.full(len(local), DIVERGENT, np.int8))


def _is_in_quad(operation: str) -> bool:
    return "Quad" in operation or operation.endswith("Coarse")


def _group_levels(batch: Batch, rows: Rows, results: Rows) -> tuple[Levels, Levels]:
    """The floors and caps of group operations."""
    operands = batch.operands_in(rows)
    owners = np.searchsorted(rows, batch.operand_rows[operands])
    kinds = np.array(batch.machine.role_kinds, object)[batch.roles[operands]]
    scopes, is_scope = np.full(len(rows), SUBGROUP, np.int8), kinds == "IdScope"
    scopes[owners[is_scope]] = _coded(
        fixed_naturals(batch, batch.definitions[operands[is_scope]]), _BY_SCOPE
    )
    scopes[operations_that(batch, _is_in_quad)[rows]] = QUAD
    is_scan = (kinds == "GroupOperation") & (
        batch.operand_words(operands) != enumerant("GroupOperation", "Reduce")
    )
    results = np.where(numbering(len(rows), owners[is_scan])[:-1] >= 0, OWN, results)
    floors = np.select([results == SHARED, results == OWN], [scopes, DIVERGENT], CONSTANT)
    caps = np.where(np.isin(results, (SHARED, AGREED)), scopes, DIVERGENT)
    return floors.astype(np.int8), caps.astype(np.int8)


@per_batch
def variation(batch: Batch) -> Variation:
    pure = operations_that(batch, is_pure) | (batch.scopes.function == 0)
    floors = np.where(pure, CONSTANT, DIVERGENT).astype(np.int8)
    caps = np.where(pure & operations_that(batch, _is_in_quad), QUAD, DIVERGENT).astype(np.int8)
    caps[_flat_members(batch)] = QUAD
    results = by_operation(batch, group_result, np.int8)
    groups = np.flatnonzero(results >= 0)
    floors[groups], caps[groups] = _group_levels(batch, groups, results[groups])

    variables = batch.rows_of(*VARIABLES)
    is_global = batch.scopes.function[variables] == 0
    floors[variables] = CONSTANT
    floors[variables[is_global]] = _variable_levels(batch, variables[is_global])
    declared = batch.rows_of(Op.FunctionParameter)
    floors[declared[np.isin(cfg.functions(batch).at(declared), entry_functions(batch))]] = UNIFORM
    reading, levels = _read_levels(batch)
    np.maximum.at(floors, reading, levels)
    pure[reading[levels > UNIFORM]] = False
    # Two of these differ even if they are spelt alike.
    pure[batch.scopes.function == 0] = False

    is_effect = (batch.scopes.type_id == 0) & (batch.scopes.block != 0)
    is_effect[instruction_effects(batch)[0]] = True
    done = accesses(batch)
    is_effect[done.rows[done.modes & WRITE != 0]] = is_effect[batch.rows_of(Op.FunctionCall)] = True
    return Variation(floors, caps, pure & ~is_effect, is_effect)
