"""What each function does beyond its own variables, with all that it calls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import call_graph, callbacks, calls
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.aliasing import is_storage_image, storage_of
from spvnb.analysis.memory.parameters import arguments, parameter_modes, resolve_escapes
from spvnb.analysis.memory.pointers import origins_of, pointers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.grammar import Op
from spvnb.grammar.effects import ATOMIC, EFFECT, READ, SAMPLE, WRITE, opcode_effects
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import EXTENDED, VARIABLES
from spvnb.ir.debug import is_debug
from spvnb.support.arrays import Indices, Mask, indices, lookup, marked, merge_bits
from spvnb.support.graphs import adjacency, reach, reach_by_group

_PRINTING = (("OpenCL.std", "printf"), ("NonSemantic.DebugPrintf", "DebugPrintf"))


class Touches(NamedTuple):
    """One entry per possible origin of each pointer that is accessed, or passed to a call."""

    rows: Indices
    entries: Indices
    origins: Indices
    modes: Indices


class GlobalUses(NamedTuple):
    """One entry per function and global variable that it or a callee uses, in file order."""

    functions: Indices
    entries: Indices
    modes: Indices
    is_direct: Mask
    """Does the function itself name the variable?"""


@per_batch
def instruction_effects(batch: Batch) -> tuple[Indices, NDArray[np.int16]]:
    """The rows in functions that have an effect of their own, and its bits of `EFFECT`."""
    effects = opcode_effects(batch.headers).take(batch.opcodes)
    extended = batch.rows_of(*EXTENDED)
    sets, numbers = batch.contexts[extended], batch.word_at(extended, 4)
    effects[extended[(sets < 0) & ~is_debug(batch)[extended]]] = EFFECT["unknown"]
    for index, entry in enumerate(batch.grammar.sets):
        for name in (name for owner, name in _PRINTING if owner == entry.name):
            prints = (sets == index) & (numbers == entry.by_name[name].value)
            effects[extended[prints]] = EFFECT["print"]
    effects[calls(batch).rows[calls(batch).callees < 0]] = EFFECT["unknown"]

    direct = accesses(batch)
    writes = (direct.modes & (WRITE | ATOMIC) == WRITE) & ~pointers(batch).is_handle[direct.entries]
    owners, found = origins_of(batch, direct.entries[writes])
    outside = storage_of(batch, direct.entries[writes][owners], found) != Storage.Function
    effects[direct.rows[writes][owners[outside]]] |= EFFECT["write"]
    rows = np.flatnonzero(effects != 0)
    rows = rows[batch.scopes.function[rows] != 0]
    return indices(rows), effects[rows]


@per_batch
def function_effects(batch: Batch) -> Indices:
    """By function: the bits of `EFFECT` of it and its callees. 0 is pure."""
    functions, (rows, effects) = cfg.functions(batch), instruction_effects(batch)
    out = indices(np.where(functions.has_body, 0, EFFECT["unknown"]))
    np.bitwise_or.at(out, functions.at(rows), effects)
    for bit in (bit for bit in EFFECT.values() if (out & bit).any()):
        out[reach(call_graph(batch).callers, np.flatnonzero(out & bit))] |= bit
    return out


@per_batch
def touches(batch: Batch) -> Touches:
    every, direct, given = pointers(batch), accesses(batch), arguments(batch)
    modes = direct.modes & ~SAMPLE  # loading the handle has counted as reading it
    # Fetching a storage image's handle says nothing yet about its texels.
    loaded = lookup(every.types, every.at(direct.rows))
    modes[(batch.opcodes[direct.rows] == Op.Load) & is_storage_image(batch, loaded)] = 0
    modes = np.append(modes, lookup(parameter_modes(batch), given.parameters, READ | WRITE))
    rows, entries = np.append(direct.rows, given.rows), np.append(direct.entries, given.entries)
    owners, found = origins_of(batch, entries)
    return Touches(rows[owners], entries[owners], found, modes[owners])


@per_batch
def global_uses(batch: Batch) -> GlobalUses:
    every, (rows, entries, found, modes) = pointers(batch), touches(batch)
    is_global = batch.has_opcode(every.rows, *VARIABLES) & (batch.scopes.function[every.rows] == 0)
    named = lookup(is_global, found, False)
    modes = resolve_escapes(batch, entries, modes)[named]
    functions, variables = cfg.functions(batch).at(rows[named]), found[named].astype(np.int64)

    codes, firsts = distinct(variables << 8 | modes)
    graph, seeds = call_graph(batch).callers, adjacency(len(firsts), codes, functions)
    groups, callers = reach_by_group(graph, seeds, np.ones(len(graph.starts) - 1, np.bool_))
    size, uses = len(every.rows), firsts[groups]
    pairs, merged = merge_bits(callers.astype(np.int64) * size + variables[uses], modes[uses])
    is_direct = np.isin(pairs, functions.astype(np.int64) * size + variables)
    return GlobalUses(indices(pairs // size), indices(pairs % size), merged, is_direct)


def pure_blocks(batch: Batch) -> Mask:
    """By block: has neither it nor a function that it runs a side effect?"""
    impure = [instruction_effects(batch)[0]]
    for rows, _, callees in (calls(batch), callbacks(batch)):
        impure.append(rows[lookup(function_effects(batch), callees, 0) != 0])
    blocks = cfg.blocks(batch)
    return ~marked(len(blocks.rows), blocks.at(np.concatenate(impure)))
