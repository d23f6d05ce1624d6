"""Each index into an array of descriptors: how it varies, and whether the code says so."""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.memory.pointers import pointers
from spvnb.analysis.values.levels import LEVELS, Levels
from spvnb.analysis.values.ssa.flow import instances_of
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import (
    EFFECT,
    EXIT,
    KNOWN,
    LOOP_PHI,
    NON_UNIFORM,
    PHI,
    SCALAR,
    WHOLE,
)
from spvnb.analysis.values.ssa.scalars import selections
from spvnb.analysis.values.uniformity import node_levels, worst_nodes
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns, Ordered, instruction_keys
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import CHAINS, HANDLE_TYPES, VARIABLES
from spvnb.ir.decorations import decorated, decorations_of
from spvnb.ir.names import debug_names
from spvnb.ir.type_names import type_names
from spvnb.ir.types import below_arrays, result_type_rows, types
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    agreed,
    chain_ends,
    indices,
    lookup,
    marked,
    place_in,
)
from spvnb.support.graphs import adjacency, reach

_BOUND = (Storage.UniformConstant, Storage.Uniform, Storage.StorageBuffer)
_DESCRIPTORS = (*HANDLE_TYPES, Op.TypeAccelerationStructureKHR)


class DescriptorAccesses(NamedTuple):
    """One entry per index, in file order. Each figure is the worst over the function's callers."""

    rows: Indices
    operands: Indices
    element_types: Indices
    variables: Indices
    """-1 if it is not always the same one."""
    levels: Levels
    nodes: Indices
    """One that has that level, or -1."""
    constants: Rows
    """The index, if it is always the same constant; else -1."""
    is_marked: Mask
    """Is there a NonUniform on each way from the index to a use?"""
    unmarked_levels: Levels
    """The level where there is not, in code that an entry point reaches."""


def _reaches_use_unmarked(batch: Batch) -> Mask:
    """By node, for pointers and handles."""
    values = value_graph(batch)
    kinds, rows = values.nodes["kind"], values.nodes["row"]
    is_operation = np.isin(kinds, (SCALAR, WHOLE, EFFECT))
    is_descriptor = pointers(batch).at(rows) >= 0
    is_descriptor |= batch.has_opcode(result_type_rows(batch, rows), *_DESCRIPTORS)
    passes_on = np.isin(kinds, (PHI, LOOP_PHI, EXIT)) | (is_operation & is_descriptor)
    users, used = values.users, values.used
    is_last = ~passes_on | ~marked(len(kinds), used)
    seeds = np.flatnonzero(is_operation & is_last & ~decorated(batch, "NonUniform")[rows])
    kept = kinds[users] != NON_UNIFORM
    kept &= passes_on[used]
    return reach(adjacency(len(kinds), users[kept], used[kept]), seeds)


@per_batch
def descriptor_accesses(batch: Batch) -> DescriptorAccesses:
    subscripts, every = selections(batch)[1], pointers(batch)
    elements = below_arrays(batch, types(batch).rows[subscripts.types])
    is_descriptor = batch.has_opcode(elements, *_DESCRIPTORS)
    is_descriptor |= lookup(decorated(batch, "Block", "BufferBlock"), elements, False)
    chosen = np.flatnonzero(
        is_descriptor & np.isin(lookup(every.storage, every.at(subscripts.rows)), _BOUND)
    )
    chosen = chosen[np.argsort(subscripts.operands[chosen])]
    rows, operands, size = subscripts.rows[chosen], subscripts.operands[chosen], len(chosen)
    if not size:
        none, no_levels = np.empty(0, np.int32), np.empty(0, np.int8)
        return DescriptorAccesses(
            none, none, none, none, no_levels, none, none, none < 0, no_levels
        )

    values, code, levels = value_graph(batch), inlined(batch), node_levels(batch).levels
    found = instances_of(batch, rows)
    owners, frames, _, instances = (column[values.reached_blocks[found.blocks]] for column in found)
    index = values.subscripts(instances, subscripts.depths[chosen][owners])
    chains = values.first_scalars(instances)
    kinds, node_rows = values.nodes["kind"], values.nodes["row"]
    is_bare = _reaches_use_unmarked(batch)[chains] & (
        kinds[values.originals(EXIT)[index]] != NON_UNIFORM
    )

    steps = values.originals(EXIT, NON_UNIFORM)
    deriving = np.flatnonzero((kinds == SCALAR) & batch.has_opcode(node_rows, *CHAINS))
    steps[deriving] = values.first_operands(deriving)
    bases = node_rows[chain_ends(steps)[chains]]
    is_known = kinds[index] == KNOWN
    can_run = is_bare & code.roots.is_reached[code.frames.roots[frames]]
    return DescriptorAccesses(
        rows,
        operands,
        elements[chosen],
        indices(agreed(size, owners, np.where(batch.has_opcode(bases, *VARIABLES), bases, -1))),
        *worst_nodes(size, owners, index, levels),
        agreed(size, owners, np.where(is_known, values.nodes["bits"][index], -1)),
        (np.bincount(owners, is_bare, size) == 0) & (np.bincount(owners, minlength=size) > 0),
        worst_nodes(size, owners[can_run], index[can_run], levels)[0],
    )


def descriptor_accesses_frame(batch: Batch) -> Columns:
    found = descriptor_accesses(batch)
    variables = np.unique(found.variables[found.variables >= 0])
    decorations, places = decorations_of(batch, variables), place_in(variables, found.variables)
    return {
        **instruction_keys(batch, found.rows),
        "function": id_column(batch.scopes.function[found.rows]),
        "variable": id_column(lookup(batch.scopes.result_id, found.variables, 0)),
        "name": debug_names(batch).column(found.variables),
        "type": type_names(batch).column(found.element_types),
        "set": integer_column(lookup(decorations.values("DescriptorSet"), places)),
        "binding": integer_column(lookup(decorations.values("Binding"), places)),
        "index_id": id_column(batch.operand_words(found.operands)),
        "constant_index": integer_column(found.constants),
        "level": Ordered(found.levels, LEVELS),
        "non_uniform": found.is_marked,
    }
