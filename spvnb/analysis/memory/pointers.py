"""Where pointers come from. Images count as pointers too, as they stand for memory.

A pointer's *origin* is the instruction that it is derived from within its function: a variable, a
parameter, or one that makes a pointer out of other data, such as the load of a buffer address.
Derivation follows access chains, copies, casts, `OpPhi` and `OpSelect`, and local variables that
only hold a pointer, which is how unoptimised kernels keep their arguments.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.ir.names import is_debug
from spvnb.support.arrays import Indices, Mask, Rows, chain_ends, indices, lookup, place_in
from spvnb.support.graphs import adjacency

FUNCTION_STORAGE = enumerant("StorageClass", "Function")
VARIABLES = (Op.Variable, Op.UntypedVariableKHR)
CHAINS = (Op.AccessChain, Op.InBoundsAccessChain)
ELEMENT_CHAINS = (Op.PtrAccessChain, Op.InBoundsPtrAccessChain)
UNTYPED_CHAINS = (Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR)
UNTYPED_ELEMENT_CHAINS = (Op.UntypedPtrAccessChainKHR, Op.UntypedInBoundsPtrAccessChainKHR)
IMAGE_TYPES = (Op.TypeImage, Op.TypeSampledImage, Op.TypeTensorARM)
MAX_ORIGINS = 64
"""A pointer that may have more origins than this counts as having an unknown one."""

_POINTER_TYPES = (Op.TypePointer, Op.TypeUntypedPointerKHR)
_CHOICES = (Op.Phi, Op.Select)
_DERIVING = (
    *CHAINS,
    *ELEMENT_CHAINS,
    *UNTYPED_CHAINS,
    *UNTYPED_ELEMENT_CHAINS,
    *_CHOICES,
    Op.RawAccessChainNV,
    Op.ImageTexelPointer,
    Op.UntypedImageTexelPointerEXT,
    Op.BufferPointerEXT,
    Op.CopyObject,
    Op.Bitcast,
    Op.PtrCastToGeneric,
    Op.GenericCastToPtr,
    Op.GenericCastToPtrExplicit,
    Op.PtrCastToCrossWorkgroupINTEL,
    Op.CrossWorkgroupCastToPtrINTEL,
    Op.SampledImage,
    Op.Image,
    Op.SpecConstantOp,
)
_NOWHERE = (Op.ConstantNull, Op.Undef)


class Pointers(NamedTuple):
    """One entry per instruction whose result is a pointer or an image."""

    rows: Indices
    types: Indices
    """The row of its type."""
    storage: Indices
    """Its type's storage class; Image for an image."""
    is_image: Mask

    def at(self, rows: Rows) -> Indices:
        """The entry of each of these rows, or -1."""
        return place_in(self.rows, rows)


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
    marks = np.zeros(len(batch.opcodes) + 1, np.bool_)
    marks[batch.rows_of(*_POINTER_TYPES, *IMAGE_TYPES)] = True
    rows = np.flatnonzero(batch.scopes.type_id)
    types = batch.definition_at(rows, 0)
    wanted = marks[types] & (batch.opcodes[rows] != Op.Function)
    rows, types = rows[wanted], types[wanted]
    is_image = np.isin(batch.opcodes[types], IMAGE_TYPES)
    storage = np.where(is_image, enumerant("StorageClass", "Image"), batch.word_at(types, 2))
    return Pointers(indices(rows), types, indices(storage & 0x7FFFFFFF), is_image)


@per_batch
def pointer_uses(batch: Batch) -> tuple[Indices, Indices, Indices]:
    """Each operand that uses a pointer or an image: its row, its slot, and the entry it names."""
    entries = np.full(len(batch.opcodes) + 1, -1, np.int32)
    entries[pointers(batch).rows] = np.arange(len(pointers(batch).rows))
    operands = np.flatnonzero((entries >= 0).take(batch.definitions))
    operands = operands[batch.machine.is_use[batch.roles[operands]]]
    rows = batch.operand_rows[operands]
    return (
        rows,
        indices(operands - batch.operand_starts[rows]),
        entries[batch.definitions[operands]],
    )


@per_batch
def holders(batch: Batch) -> Mask:
    """By entry: is it a local variable that is only ever loaded and stored whole?"""
    every, (rows, slots, used) = pointers(batch), pointer_uses(batch)
    opcodes = batch.opcodes[rows]
    plain = (opcodes == Op.Load) | ((opcodes == Op.Store) & (slots == 0))
    marks: Mask = (batch.opcodes[every.rows] == Op.Variable) & (every.storage == FUNCTION_STORAGE)
    marks &= np.diff(batch.operand_starts)[every.rows] == 3  # no initializer
    marks[used[~plain & (batch.scopes.block[rows] != 0) & ~is_debug(batch)[rows]]] = False
    return marks


def _derivations(batch: Batch) -> tuple[Rows, Rows]:
    """Pairs of entries: a pointer, and one that it may be derived from."""
    every, (rows, slots, used) = pointers(batch), pointer_uses(batch)
    opcodes, users, is_held = batch.opcodes[rows], every.at(rows), holders(batch)[used]
    is_image = lookup(every.is_image, users, False)
    loads = (opcodes == Op.Load) & (users >= 0)
    direct = (np.isin(opcodes, _DERIVING) & (users >= 0)) | (loads & is_image & ~is_held)

    stores = (opcodes == Op.Store) & (slots == 1)
    targets = every.at(batch.definition_at(rows[stores], 0))
    stored = adjacency(len(every.rows), targets[targets >= 0], used[stores][targets >= 0])
    held = loads & is_held & (np.diff(stored.starts)[used] <= MAX_ORIGINS)
    owners, values = stored.of_each(used[held])
    return np.append(users[direct], users[held][owners]), np.append(used[direct], values)


@per_batch
def origins(batch: Batch) -> Origins:
    rows = pointers(batch).rows
    derived, sources = _derivations(batch)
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
    choosing = np.flatnonzero(np.isin(found, list(choices)))
    lists = [choices[root] for root in found[choosing].tolist()]
    counts = np.ones(len(found), np.intp)
    counts[choosing] = [len(each) for each in lists]
    owners = np.repeat(np.arange(len(counts)), counts)
    found = found[owners]
    found[np.isin(owners, choosing)] = [origin for each in lists for origin in each]
    return owners, found


def variables_behind(batch: Batch, rows: Rows) -> Indices:
    """For rows that define pointers: the row of the one variable or parameter behind, or -1."""
    every = pointers(batch)
    owners, found = origins_of(batch, every.at(rows))
    out = np.full(len(rows), -1, np.int32)
    out[owners] = lookup(every.rows, found)
    is_named = np.isin(lookup(batch.opcodes, out, 0), (*VARIABLES, Op.FunctionParameter))
    out[~is_named | (np.bincount(owners, minlength=len(rows)) > 1)] = -1
    return out
