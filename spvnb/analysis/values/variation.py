"""What each instruction adds to the variation of its operands, and whether it must run."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import entry_functions
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.effects import instruction_effects
from spvnb.analysis.memory.pointers import operand_storage
from spvnb.analysis.values.input_levels import flat_members, thin_axes, variable_levels
from spvnb.analysis.values.levels import (
    CONSTANT,
    DIVERGENT,
    QUAD,
    SUBGROUP,
    UNIFORM,
    WORKGROUP,
    Levels,
    coded,
)
from spvnb.analysis.values.read_levels import read_levels
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.computing import AGREED, OWN, SHARED, group_result, is_pure
from spvnb.grammar.effects import WRITE
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import CHAINS, VARIABLES
from spvnb.ir.constants import fixed_naturals
from spvnb.ir.operations import by_operation, operations_that
from spvnb.support.arrays import Mask, Rows, marked

_OWN_ADDRESSES = (Storage.Function, Storage.Private, Storage.Generic)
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
    thin_axes: NDArray[np.uint8]
    """For a load of an invocation id, a bit for each component that a workgroup agrees on."""


def _is_in_quad(operation: str) -> bool:
    return "Quad" in operation or operation.endswith("Coarse")


def _group_levels(batch: Batch, rows: Rows, results: Rows) -> tuple[Levels, Levels]:
    """The floors and caps of group operations."""
    operands = batch.operands_in(rows)
    owners = np.searchsorted(rows, batch.operand_rows[operands])
    kinds = np.array(batch.machine.role_kinds, object)[batch.roles[operands]]
    scopes, is_scope = np.full(len(rows), SUBGROUP, np.int8), kinds == "IdScope"
    scopes[owners[is_scope]] = coded(
        fixed_naturals(batch, batch.definitions[operands[is_scope]]), _BY_SCOPE
    )
    scopes[operations_that(batch, _is_in_quad)[rows]] = QUAD
    is_scan = (kinds == "GroupOperation") & (
        batch.operand_words(operands) != enumerant("GroupOperation", "Reduce")
    )
    results = np.where(marked(len(rows), owners[is_scan]), OWN, results)
    floors = np.select([results == SHARED, results == OWN], [scopes, DIVERGENT], CONSTANT)
    caps = np.where(np.isin(results, (SHARED, AGREED)), scopes, DIVERGENT)
    return floors.astype(np.int8), caps.astype(np.int8)


@per_batch
def variation(batch: Batch) -> Variation:
    pure = operations_that(batch, is_pure) | (batch.scopes.function == 0)
    floors = np.where(pure, CONSTANT, DIVERGENT).astype(np.int8)
    caps = np.where(pure & operations_that(batch, _is_in_quad), QUAD, DIVERGENT).astype(np.int8)
    caps[flat_members(batch)] = QUAD
    results = by_operation(batch, group_result, np.int8)
    groups = np.flatnonzero(results >= 0)
    floors[groups], caps[groups] = _group_levels(batch, groups, results[groups])

    variables = batch.rows_of(*VARIABLES)
    is_global = batch.scopes.function[variables] == 0
    floors[variables] = CONSTANT
    floors[variables[is_global]] = variable_levels(batch, variables[is_global])
    declared = batch.rows_of(Op.FunctionParameter)
    floors[declared[np.isin(cfg.functions(batch).at(declared), entry_functions(batch))]] = UNIFORM
    reading, levels = read_levels(batch)
    np.maximum.at(floors, reading, levels)
    pure[reading[levels > UNIFORM]] = False
    casts = batch.rows_of(Op.ConvertPtrToU)
    floors[casts[np.isin(operand_storage(batch, casts, 2), _OWN_ADDRESSES)]] = DIVERGENT
    axes, loads, chains = thin_axes(batch), batch.rows_of(Op.Load), batch.rows_of(*CHAINS)
    chains = chains[axes[batch.definition_at(chains, 2)] != 0]
    chains = chains[batch.operand_counts(chains) == 4]
    chosen = np.clip(fixed_naturals(batch, batch.definition_at(chains, 3)), 0, 3)
    caps[chains[axes[batch.definition_at(chains, 2)] >> chosen & 1 != 0]] = WORKGROUP
    axes[loads] = axes[batch.definition_at(loads, 2)]
    # Two of these differ even if they are spelt alike.
    pure[batch.scopes.function == 0] = False

    is_effect = (batch.scopes.type_id == 0) & (batch.scopes.block != 0)
    is_effect[instruction_effects(batch)[0]] = True
    done = accesses(batch)
    is_effect[done.rows[done.modes & WRITE != 0]] = is_effect[batch.rows_of(Op.FunctionCall)] = True
    return Variation(floors, caps, pure & ~is_effect, is_effect, axes)
