"""Where pointers come from. Handles of images and samplers count as pointers too.

A pointer's *origin* is the instruction that it is derived from within its function: a variable, a
parameter, or one that makes a pointer out of other data, such as the load of a buffer address.
Derivation follows access chains, copies, casts, `OpPhi` and `OpSelect`, and local variables that
only hold a pointer, which is how unoptimised kernels keep their arguments.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import DERIVES_POINTER, HANDLE_TYPES, POINTER_TYPES, VARIABLES
from spvnb.ir.debug import is_debug
from spvnb.support.arrays import Indices, Mask, Rows, chain_ends, indices, lookup, marked, numbering
from spvnb.support.graphs import adjacency

MAX_ORIGINS = 64
"""A pointer that may have more origins than this counts as having an unknown one."""

_NOWHERE = (Op.ConstantNull, Op.Undef)


class Pointers(NamedTuple):
    """One entry per instruction whose result is a pointer or a handle."""

    rows: Indices
    types: Indices
    """The row of its type."""
    storage: Indices
    """Its type's storage class; Image for a handle."""
    is_handle: Mask
    entries: Indices
    """By row, and for row -1."""

    def at(self, rows: Rows) -> Indices:
        """The entry of each of these rows, or -1."""
        return self.entries[rows]


class Origins(NamedTuple):
    """By entry of `Pointers`."""

    parents: Indices
    """The entry that it is derived from; its own if there is none, or a choice."""
    roots: Indices
    """The entry at the end of those steps; -1 if they run in a circle."""
    choices: dict[int, list[int]]
    """For a root that chooses between pointers, the entries of its origins; -1 for an unknown."""


@per_batch
def pointers(batch: Batch) -> Pointers:
    operands, rows = batch.users_of(batch.rows_of(*POINTER_TYPES, *HANDLE_TYPES))
    wanted = batch.machine.is_result_type[batch.roles[operands]]
    wanted &= ~batch.has_opcode(rows, Op.Function)
    rows, types = rows[wanted], batch.definitions[operands[wanted]]
    is_handle = batch.has_opcode(types, *HANDLE_TYPES)
    storage = np.full(len(rows), Storage.Image, np.int32)
    storage[~is_handle] = batch.word_at(types[~is_handle], 2) & 0x7FFFFFFF
    return Pointers(rows, types, storage, is_handle, numbering(len(batch.opcodes), rows))


def operand_storage(batch: Batch, rows: Rows, slot: int) -> Indices:
    """The storage class of the pointer in this slot of each row; -1 if it is no pointer."""
    every = pointers(batch)
    return lookup(every.storage, every.at(batch.definition_at(rows, slot)))


@per_batch
def pointer_uses(batch: Batch) -> tuple[Indices, Indices, Indices]:
    """Each operand in a function that uses a pointer or a handle: its row, slot and entry.

    Debug instructions are left out. A specialization constant's operands are in.
    """
    operands, rows = batch.users_of(pointers(batch).rows)
    counted = (batch.scopes.function[rows] != 0) | batch.has_opcode(rows, Op.SpecConstantOp)
    counted &= ~is_debug(batch)[rows]
    operands, rows = operands[counted], rows[counted]
    return (
        rows,
        operands - batch.operand_starts[rows],
        pointers(batch).at(batch.definitions[operands]),
    )


@per_batch
def is_plain_local(batch: Batch) -> Mask:
    """By entry: is it a local variable that is only ever loaded and stored whole?"""
    every, (rows, slots, used) = pointers(batch), pointer_uses(batch)
    opcodes = batch.opcodes[rows]
    plain = (opcodes == Op.Load) | ((opcodes == Op.Store) & (slots == 0))
    mask: Mask = batch.has_opcode(every.rows, Op.Variable) & (every.storage == Storage.Function)
    mask &= batch.operand_counts(every.rows) == 3  # no initializer
    mask[used[~plain & (batch.scopes.block[rows] != 0)]] = False
    return mask


@per_batch
def derivations(batch: Batch) -> tuple[Rows, Rows]:
    """Pairs of entries: a pointer, and one that it may be derived from."""
    every, (rows, slots, used) = pointers(batch), pointer_uses(batch)
    opcodes, users, is_held = batch.opcodes[rows], every.at(rows), is_plain_local(batch)[used]
    is_handle = lookup(every.is_handle, users, False)
    loads = (opcodes == Op.Load) & (users >= 0)
    direct = batch.has_opcode(rows, *DERIVES_POINTER) & (users >= 0)
    direct &= (opcodes != Op.SampledImage) | (slots == 2)  # it leads to the image, not the sampler
    direct |= loads & is_handle & ~is_held

    stores = (opcodes == Op.Store) & (slots == 1)
    targets = every.at(batch.definition_at(rows[stores], 0))
    stored = adjacency(len(every.rows), targets[targets >= 0], used[stores][targets >= 0])
    held = loads & is_held & (np.diff(stored.starts)[used] <= MAX_ORIGINS)
    owners, values = stored.of_each(used[held])
    return np.append(users[direct], users[held][owners]), np.append(used[direct], values)


@per_batch
def origins(batch: Batch) -> Origins:
    rows = pointers(batch).rows
    derived, sources = derivations(batch)
    single = np.bincount(derived, minlength=len(rows))[derived] == 1
    parents = np.arange(len(rows), dtype=np.int32)
    parents[derived[single]] = sources[single]
    roots = chain_ends(parents)

    found: dict[int, set[int]] = {choice: set() for choice in derived[~single].tolist()}
    feeds = defaultdict(list)
    for choice, root in zip(
        derived[~single].tolist(), roots[sources[~single]].tolist(), strict=True
    ):
        if root in found:
            feeds[root].append(choice)
        elif root < 0 or batch.opcodes[rows[root]] not in _NOWHERE:
            found[choice].add(root)
    pending = sorted(found, reverse=True)
    while pending:
        choice = pending.pop()
        if len(found[choice]) > MAX_ORIGINS:
            found[choice] = set(range(-1, -2 - MAX_ORIGINS, -1))  # full, and all unknown
        for fed in feeds[choice]:
            if len(found[fed]) <= MAX_ORIGINS and not found[choice] <= found[fed]:
                found[fed] |= found[choice]
                pending.append(fed)
    choices = {choice: sorted({max(n, -1) for n in each}) or [-1] for choice, each in found.items()}
    return Origins(parents, roots, choices)


def origins_of(batch: Batch, entries: Rows) -> tuple[Rows, Indices]:
    """Pairs of (index into `entries`, entry of a possible origin or -1), at least one for each."""
    _, roots, choices = origins(batch)
    found = lookup(roots, entries)
    choosing = np.flatnonzero(numbering(len(roots), indices(list(choices)))[found] >= 0)
    lists = [choices[root] for root in found[choosing].tolist()]
    counts = np.ones(len(found), np.intp)
    counts[choosing] = [len(each) for each in lists]
    owners = np.repeat(np.arange(len(counts)), counts)
    found = found[owners]
    found[marked(len(counts), choosing)[owners]] = [origin for each in lists for origin in each]
    return owners, found


def variables_behind(batch: Batch, rows: Rows) -> Indices:
    """For rows that define pointers: the row of the one variable or parameter behind, or -1."""
    every = pointers(batch)
    owners, found = origins_of(batch, every.at(rows))
    out = np.full(len(rows), -1, np.int32)
    out[owners] = lookup(every.rows, found)
    is_named = batch.has_opcode(out, *VARIABLES, Op.FunctionParameter)
    out[~is_named | (np.bincount(owners, minlength=len(rows)) > 1)] = -1
    return out
