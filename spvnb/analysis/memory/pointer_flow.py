"""The edges along which a place passes from one result to another, or to an access that ends it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.parameters import arguments, assumed_modes, parameters, resolve_escapes
from spvnb.analysis.memory.pointers import derivations, origins, pointer_uses, pointers
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.effects import READ
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import (
    AGGREGATE_TYPES,
    ALL_CHAINS,
    BYTE_ADDRESSING,
    ELEMENT_CHAINS,
    POINTER_CASTS,
    UNTYPED_CHAINS,
)
from spvnb.ir.constants import fixed_naturals, natural_numbers
from spvnb.ir.debug import does_work
from spvnb.ir.environment import in_kernel
from spvnb.ir.types import pointee_types, result_type_rows, types
from spvnb.support.arrays import Mask, Rows, indices, lookup, spans_of_length
from spvnb.support.graphs import Adjacency, adjacency

SELECTED = 32
"""A further bit of a mode: the place is the end of some chain, accessed or not."""

MOVES, PHYSICAL, LOSES_TYPE, EXTRACTS = 1, 2, 4, 8
"""The flags of an edge. It may go on to other elements of an array; it is an address, which may
also go on to other members; further indices no longer follow the type; it takes a loaded value
apart."""

_EDGE = np.dtype(
    [
        (name, np.int32)
        for name in "source target user function mode flags seen_as first_step end_step".split()
    ]
)
"""`source` and `target` are rows, and the target of an access is -1. `user` is the instruction that
makes the edge. `seen_as` is the type that it takes the place to have, or -1 for its own."""
_TAKES_PARTS = (Op.CompositeExtract, Op.CopyLogical, Op.CopyObject)


class Flow(NamedTuple):
    edges: NDArray[np.void]
    leaving: Adjacency
    """By row: the edges that it is the source of."""
    steps: NDArray[np.int64]
    """The indices of all edges; -1 for one that is not constant."""


def derivation_flow(batch: Batch) -> Flow:
    """From each pointer to those that are derived from it alone."""
    every, parents = pointers(batch), origins(batch).parents
    derived = np.flatnonzero(parents != np.arange(len(parents)))
    edges = _derivation_edges(batch, every.rows[parents[derived]], every.rows[derived])
    return _flow(batch, edges, specialized=False)


def access_flow(batch: Batch) -> Flow:
    """Of all pointers that can lead outside a function's own variables, down to their accesses."""
    every, roots = pointers(batch), origins(batch).roots
    is_local = batch.has_opcode(lookup(every.rows, roots), Op.Variable)
    is_followed = ~(is_local & (every.storage == Storage.Function))

    derived, sources = derivations(batch)
    kept = is_followed[sources] & ~is_cast_reference(batch, derived)
    parts = [
        _derivation_edges(batch, every.rows[sources[kept]], every.rows[derived[kept]]),
        *_call_edges(batch, is_followed),
        *_access_edges(batch, is_followed),
        _length_edges(batch),
    ]
    return _flow(batch, np.concatenate(parts), specialized=True)


def is_cast_reference(batch: Batch, entries: Rows) -> Mask:
    """A buffer reference that is cast to another type is an origin of that type."""
    every = pointers(batch)
    is_reference = every.storage[entries] == Storage.PhysicalStorageBuffer
    mask: Mask = is_reference & batch.has_opcode(every.rows[entries], Op.Bitcast)
    return mask


def _edges(sources: Rows, users: Rows, **fields: ArrayLike) -> NDArray[np.void]:
    edges = np.zeros(len(sources), _EDGE)
    for name, values in (
        {"source": sources, "user": users, "target": -1, "seen_as": -1} | fields
    ).items():
        edges[name] = values
    return edges


def _derivation_edges(batch: Batch, sources: Rows, users: Rows) -> NDArray[np.void]:
    numbers, starts = types(batch).numbers, batch.operand_starts
    is_untyped = batch.has_opcode(users, *UNTYPED_CHAINS)
    has_element = batch.has_opcode(users, *ELEMENT_CHAINS)
    firsts = starts[users] + 3 + is_untyped + has_element
    ends = np.where(batch.has_opcode(users, *ALL_CHAINS), starts[users + 1], firsts)
    flags = LOSES_TYPE * batch.has_opcode(users, *BYTE_ADDRESSING)
    elements = fixed_naturals(batch, batch.definitions[firsts[has_element] - 1])
    flags[has_element] = MOVES * (elements != 0)

    seen_as, is_cast = np.full(len(users), -1), batch.has_opcode(users, *POINTER_CASTS)
    seen_as[is_untyped] = numbers[batch.definition_at(users[is_untyped], 2)]
    seen_as[is_cast] = numbers[pointee_types(batch, users[is_cast])]
    fields = {"flags": flags, "seen_as": seen_as, "first_step": firsts, "end_step": ends}
    return _edges(sources, users, target=users, **fields)


def _call_edges(batch: Batch, is_followed: Mask) -> list[NDArray[np.void]]:
    """An argument passes to its parameter. A callee that cannot be seen may do anything to it."""
    every, declared, given = pointers(batch), parameters(batch), arguments(batch)
    rows, entries, receivers = (column[is_followed[given.entries]] for column in given)
    is_seen = lookup(cfg.functions(batch).has_body[declared.functions], receivers, False)
    unseen = entries[~is_seen]
    return [
        _edges(
            every.rows[entries[is_seen]], rows[is_seen], target=declared.rows[receivers[is_seen]]
        ),
        _edges(every.rows[unseen], rows[~is_seen], mode=assumed_modes(batch, unseen), flags=MOVES),
    ]


def _access_edges(batch: Batch, is_followed: Mask) -> list[NDArray[np.void]]:
    """Loading a handle is no access, and a loaded aggregate is read where its parts are taken."""
    every, direct = pointers(batch), accesses(batch)
    is_load = batch.has_opcode(direct.rows, Op.Load)
    is_handle = is_load & lookup(every.is_handle, every.at(direct.rows), False)
    kept = is_followed[direct.entries] & ~is_handle
    rows, entries, modes, sweeps = (column[kept] for column in direct)
    modes = resolve_escapes(batch, entries, modes)

    values = np.append(rows[is_load[kept]], batch.rows_of(*_TAKES_PARTS))
    values = values[batch.has_opcode(batch.definition_at(values, 0), *AGGREGATE_TYPES)]
    operands, users = batch.users_of(values)
    operands, users = operands[does_work(batch)[users]], users[does_work(batch)[users]]
    is_used = batch.mask_at(used := batch.definitions[operands])
    goes_on = is_used[users] & batch.has_opcode(users, *_TAKES_PARTS)
    ends = np.where(
        batch.has_opcode(users, Op.CompositeExtract), batch.operand_starts[users + 1], 0
    )
    steps = {"first_step": operands + 1, "end_step": np.maximum(ends, operands + 1)}
    return [
        _edges(
            every.rows[entries],
            rows,
            target=np.where(is_used[rows], rows, -1),
            mode=modes,
            flags=MOVES * sweeps,
            seen_as=_accessed_types(batch, rows, entries),
        ),
        _edges(
            used, users, target=np.where(goes_on, users, -1), mode=READ, flags=EXTRACTS, **steps
        ),
    ]


def _accessed_types(batch: Batch, rows: Rows, entries: Rows) -> Rows:
    """A load or a store through an untyped pointer says itself what is there."""
    seen_as = np.full(len(rows), -1)
    untyped = np.flatnonzero(
        batch.has_opcode(pointers(batch).types[entries], Op.TypeUntypedPointerKHR)
    )
    values = rows[untyped]
    is_store = batch.has_opcode(values, Op.Store)
    values[is_store] = batch.definition_at(values[is_store], 1)
    seen_as[untyped] = types(batch).numbers[result_type_rows(batch, values)]
    return seen_as


def _length_edges(batch: Batch) -> NDArray[np.void]:
    """Asking for the length of a runtime array selects it."""
    rows, slots, entries = pointer_uses(batch)
    asking = np.flatnonzero(batch.has_opcode(rows, Op.ArrayLength, Op.UntypedArrayLengthKHR))
    members = batch.operand_starts[rows[asking]] + slots[asking] + 1
    ends = np.minimum(members + 1, batch.operand_starts[rows[asking] + 1])
    sources = pointers(batch).rows[entries[asking]]
    return _edges(sources, rows[asking], first_step=members, end_step=ends)


def _flow(batch: Batch, edges: NDArray[np.void], *, specialized: bool) -> Flow:
    """Each edge comes with a range of operands, which becomes a range of `Flow.steps`."""
    operands, _, starts = spans_of_length(
        edges["first_step"], edges["end_step"] - edges["first_step"]
    )
    edges["first_step"], edges["end_step"] = starts[:-1], starts[1:]
    steps, is_id = (
        batch.operand_words(operands).astype(np.int64),
        batch.machine.is_id[batch.roles[operands]],
    )
    value_of = natural_numbers if specialized else fixed_naturals
    steps[is_id] = value_of(batch, batch.definitions[operands[is_id]])

    every, moving = pointers(batch), np.flatnonzero(edges["flags"] & MOVES)
    movers = edges["source"][moving]
    is_address = every.storage[every.at(movers)] == Storage.PhysicalStorageBuffer
    edges["flags"][moving[is_address | in_kernel(batch, movers)]] |= PHYSICAL
    edges["function"] = cfg.functions(batch).at(edges["user"])
    leaving = adjacency(len(batch.opcodes), edges["source"], indices(np.arange(len(edges))))
    return Flow(edges, leaving, steps)
