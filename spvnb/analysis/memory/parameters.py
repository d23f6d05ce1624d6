"""Which way data passes through each pointer parameter, following calls and recursion."""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import calls
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.aliasing import held_types, is_storage_image
from spvnb.analysis.memory.pointers import origins_of, pointer_uses, pointers
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.effects import ESCAPE, READ, WRITE
from spvnb.grammar.enumerants import DEVICE_STORAGE, READ_ONLY_STORAGE
from spvnb.ir.environment import in_kernel
from spvnb.ir.types import below_arrays
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    indices,
    lookup,
    numbering,
    place_in,
    spans_of_length,
)
from spvnb.support.graphs import adjacency, reach


class Parameters(NamedTuple):
    """One entry per parameter."""

    rows: Indices
    functions: Indices
    starts: Indices
    """By function, and one more: where its parameters begin."""


class Arguments(NamedTuple):
    """One entry per pointer or image that is passed in a call."""

    rows: Indices
    entries: Indices
    parameters: Indices
    """-1 if the callee has none for it."""


@per_batch
def parameters(batch: Batch) -> Parameters:
    functions, rows = cfg.functions(batch), batch.rows_of(Op.FunctionParameter)
    rows = rows[batch.scopes.function[rows] != 0]
    owners = functions.at(rows)
    starts = np.searchsorted(owners, np.arange(len(functions.rows) + 1))
    return Parameters(indices(rows), owners, indices(starts))


@per_batch
def arguments(batch: Batch) -> Arguments:
    (rows, slots, entries), starts = pointer_uses(batch), parameters(batch).starts
    passed = (batch.opcodes[rows] == Op.FunctionCall) & (slots >= 3)
    passed &= batch.scopes.block[rows] != 0
    rows, slots, entries = rows[passed], slots[passed], entries[passed]
    callees = calls(batch).callees[place_in(calls(batch).rows, rows)]
    places = starts[callees] + slots - 3
    exists = (callees >= 0) & (places < starts[callees + 1])
    return Arguments(rows, entries, indices(np.where(exists, places, -1)))


def assumed_modes(batch: Batch, entries: Rows) -> Indices:
    """The most that unseen code can do through these pointers."""
    return lookup(_assumed_modes(batch), entries, READ | WRITE)


def resolve_escapes(batch: Batch, entries: Rows, modes: Rows) -> Indices:
    """These modes of access, with the `assumed_modes` wherever a pointer escapes."""
    return indices(np.where(modes == ESCAPE, assumed_modes(batch, entries), modes))


@per_batch
def _assumed_modes(batch: Batch) -> Indices:
    every = pointers(batch)
    is_fixed = np.isin(every.storage, READ_ONLY_STORAGE) | every.is_handle
    is_fixed &= ~is_storage_image(batch, below_arrays(batch, held_types(batch)))
    return indices(np.where(is_fixed, READ, READ | WRITE))


@per_batch
def parameter_modes(batch: Batch) -> Indices:
    """By parameter: READ if the caller's data may be read, and WRITE if it may be changed."""
    every, given, direct = pointers(batch), arguments(batch), accesses(batch)
    rows, functions, _ = parameters(batch)
    entries = np.append(direct.entries, given.entries)
    modes = np.append(direct.modes, np.where(given.parameters < 0, ESCAPE, 0))
    modes = resolve_escapes(batch, entries, modes)

    uses, found = origins_of(batch, entries)
    reached = numbering(len(batch.opcodes), rows)[lookup(every.rows, found)]
    uses, reached = uses[reached >= 0], reached[reached >= 0]
    modes, use_rows = modes[uses], np.append(direct.rows, given.rows)[uses]
    receivers = np.append(np.full(len(direct.rows), -1), given.parameters)[uses]
    replaces = (modes == WRITE) & (every.rows[entries[uses]] == rows[reached])
    replaces &= np.isin(batch.opcodes[use_rows], (Op.Store, Op.CopyMemory, Op.ExtInst))
    # A pointer of a kernel, or into a buffer, may stand for a whole array.
    replaces &= ~in_kernel(batch, use_rows) & ~np.isin(every.storage[entries[uses]], DEVICE_STORAGE)
    may_read = (modes & READ != 0) | (receivers >= 0)
    sees_input = _sees_input(batch, reached, use_rows, replaces, may_read)

    out = assumed_modes(batch, every.at(rows)) * ~cfg.functions(batch).has_body[functions]
    for bit, counts in ((READ, sees_input), (WRITE, np.ones(len(uses), np.bool_))):
        handed = counts & (receivers >= 0)
        onward = adjacency(len(rows), receivers[handed], reached[handed])
        seeds = np.append(np.flatnonzero(out & bit), reached[counts & (modes & bit != 0)])
        out[reach(onward, seeds)] |= bit
    return indices(out)


def _sees_input(
    batch: Batch, owners: Indices, rows: Indices, replaces: Mask, may_read: Mask
) -> Mask:
    """For uses of parameters: does a path lead there on which nothing has replaced the value?"""
    sees = np.ones(len(rows), np.bool_)
    doubtful = np.flatnonzero(np.isin(owners, np.intersect1d(owners[replaces], owners[may_read])))
    blocks, functions = cfg.blocks(batch), cfg.functions(batch)
    doubtful = doubtful[
        functions.at(rows[doubtful]) == parameters(batch).functions[owners[doubtful]]
    ]
    owners, rows, replaces = owners[doubtful], rows[doubtful], replaces[doubtful]
    used_in = blocks.at(rows)

    # Each doubtful parameter gets its own copy of its function's blocks, which its stores cut.
    _, firsts, copies = np.unique(owners, return_index=True, return_inverse=True)
    own = blocks.functions[used_in[firsts]]
    entries = functions.block_starts[own]
    copied, copy_of, starts = spans_of_length(entries, functions.block_starts[own + 1] - entries)
    shifts = starts[:-1] - entries
    nodes, stores = used_in + shifts[copies], np.full(len(copied), len(batch.opcodes))
    np.minimum.at(stores, nodes[replaces], rows[replaces])
    passing = np.flatnonzero(stores == len(batch.opcodes))
    sources, targets = cfg.jumps(batch).successors.of_each(copied[passing])
    sources = passing[sources]
    entered = reach(
        adjacency(len(copied), sources, targets + shifts[copy_of[sources]]), starts[:-1]
    )
    sees[doubtful] = entered[nodes] & (rows <= stores[nodes])
    return sees
