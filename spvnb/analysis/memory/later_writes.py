"""What may change the memory that a load read, after it and before its function returns.

The answer errs on the safe side: what is left out cannot change the memory in this invocation.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import call_graph, callbacks, calls
from spvnb.analysis.control.instruction_descriptors import descriptor_column
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.aliasing import held_types, memory, storage_of
from spvnb.analysis.memory.effects import instruction_effects, touches
from spvnb.analysis.memory.places import index_path, may_overlap
from spvnb.analysis.memory.pointers import origins, origins_of, pointers
from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, key_columns, name_column, opcode_column
from spvnb.grammar import Op
from spvnb.grammar.effects import ATOMIC, EFFECT, READ, WRITE
from spvnb.grammar.enumerants import DEVICE_STORAGE, READ_ONLY_STORAGE, Storage
from spvnb.grammar.opcodes import VARIABLES, shader_calls
from spvnb.ir.index import module_index
from spvnb.ir.positions import find_instruction
from spvnb.support.arrays import Indices, Mask, Rows, lookup
from spvnb.support.graphs import reach

_REASONS = ("write", "atomic", "call", "barrier")
_FUNCTION, _PRIVATE = Storage.Function, Storage.Private
_WORKGROUP, _OUTPUT, _ANY_DEVICE = Storage.Workgroup, Storage.Output, Storage.StorageBuffer
_BEHIND_GENERIC = (_FUNCTION, _WORKGROUP, _ANY_DEVICE)


class _Places(NamedTuple):
    """One entry per pointer and possible origin."""

    entries: Indices
    origins: Indices
    """-1 unless it is a variable or a parameter."""
    spaces: Indices
    """Its storage class, with one for all device memory; -1 if nothing can write it."""


def later_writes(batch: Batch, position: int | str) -> pd.DataFrame:
    load, direct = find_instruction(batch, position), accesses(batch)
    entries = direct.entries[(direct.rows == load) & (direct.modes & READ != 0)]
    if not len(entries):
        name = batch.grammar.opcode_name(int(batch.opcodes[load]))
        raise module_index(batch).error(load, f"the {name} at position {load} reads no memory")
    owners, found = origins_of(batch, entries)
    read = _places(batch, entries[owners], found)
    loaded = _Places(*(column[read.spaces >= 0] for column in read))

    reasons = np.full(len(batch.opcodes), -1, np.int8)
    _mark_effects(batch, set(loaded.spaces.tolist()), reasons)
    in_callee = reasons >= 0  # rows that count for every call that reaches their function
    _mark_writes(batch, loaded, load, reasons, in_callee)

    functions = cfg.functions(batch)
    writers = functions.at(np.flatnonzero(in_callee)).tolist()
    if (loaded.spaces != _FUNCTION).any():
        writers += np.flatnonzero(~functions.has_body).tolist()
    writing = reach(call_graph(batch).callers, writers)
    for sites, _, callees in (calls(batch), callbacks(batch)):
        reasons[sites[lookup(writing, callees, False)]] = _REASONS.index("call")

    rows = np.flatnonzero(reasons >= 0)
    rows = rows[_runs_after(batch, rows, load)]
    columns = {
        "block": id_column(batch.scopes.block[rows]),
        "opcode": opcode_column(batch, batch.opcodes[rows]),
        "reason": name_column(reasons[rows], _REASONS.__getitem__),
        "descriptor": descriptor_column(batch, rows),
    }
    return pd.DataFrame(key_columns(batch, rows) | columns)


def _runs_after(batch: Batch, rows: Rows, load: int) -> Mask:
    """For each row: can it run after the load? In a loop that includes what stands before it."""
    blocks, successors = cfg.blocks(batch), cfg.jumps(batch).successors
    block = int(blocks.at(np.array([load]))[0])
    reached = reach(successors, successors.of(block))
    in_same_block = (rows > load) & (rows <= blocks.end_rows[block])
    after: Mask = lookup(reached, blocks.at(rows), False) | in_same_block
    return after


def _places(batch: Batch, entries: Indices, found: Indices) -> _Places:
    storage = storage_of(batch, entries, found)
    is_buffer = lookup(memory(batch).is_device, found, True)
    spaces = np.where(np.isin(storage, (*READ_ONLY_STORAGE, Storage.Uniform)), -1, storage)
    is_device = np.isin(storage, DEVICE_STORAGE) | ((storage == Storage.Uniform) & is_buffer)
    spaces[is_device] = _ANY_DEVICE
    opcodes = lookup(batch.opcodes[pointers(batch).rows], found, 0)
    named = np.where(np.isin(opcodes, (*VARIABLES, Op.FunctionParameter)), found, -1)
    return _Places(entries, named, spaces)


def _mark_effects(batch: Batch, spaces: set[int], reasons: NDArray[np.int8]) -> None:
    """Barriers, unknown code, and instructions that write without being given a pointer."""
    rows, effects = instruction_effects(batch)
    if spaces - {_FUNCTION, _PRIVATE}:
        reasons[rows[effects & EFFECT["barrier"] != 0]] = _REASONS.index("barrier")
        shaders = batch.rows_of(*shader_calls(batch.grammar))
        if spaces - {_FUNCTION, _PRIVATE, _WORKGROUP, _OUTPUT}:
            reasons[np.intersect1d(shaders, rows)] = _REASONS.index("call")
    if _OUTPUT in spaces:  # emitting a vertex leaves every output undefined
        emitting = batch.rows_of(Op.EmitVertex, Op.EmitStreamVertex)
        reasons[np.intersect1d(emitting, rows)] = _REASONS.index("write")
    if spaces - {_FUNCTION}:
        reasons[rows[effects & EFFECT["unknown"] != 0]] = _REASONS.index("call")


def _mark_writes(
    batch: Batch, loaded: _Places, load: int, reasons: NDArray[np.int8], in_callee: Mask
) -> None:
    every = touches(batch)
    rows, entries, found, modes = (column[every.modes & WRITE != 0] for column in every)
    written, function = _places(batch, entries, found), batch.scopes.function
    overlaps = np.zeros(len(rows), np.bool_)
    for entry, origin, space in zip(*(column.tolist() for column in loaded), strict=True):
        overlaps |= np.where(
            (written.origins == origin) & (origin >= 0),
            _shares_part(batch, entry, origin, written),
            _shares_space(space, written) & _may_alias(batch, origin, written),
        )
    # A callee's own variables end with it, and its parameters are judged at the call.
    is_local = lookup(function, lookup(pointers(batch).rows, written.origins), 0) != 0
    overlaps &= ~is_local | (function[rows] == function[load])
    reasons[rows[overlaps]] = np.select(
        [batch.opcodes[rows] == Op.FunctionCall, modes & ATOMIC != 0],
        [_REASONS.index("call"), _REASONS.index("atomic")],
        _REASONS.index("write"),
    )[overlaps]
    in_callee[rows[overlaps & ~is_local]] = True


def _shares_part(batch: Batch, entry: int, origin: int, written: _Places) -> Mask:
    """For the writes to the same origin. After a choice, a pointer may lead anywhere in it."""
    roots, facts = origins(batch).roots, memory(batch)
    path = index_path(batch, entry) if roots[entry] == origin else ()
    if path and facts.may_alias[origin] and held_types(batch)[origin] != facts.elements[origin]:
        path = None, *path[1:]  # two descriptors of an array may be bound to one buffer
    return may_overlap(batch, np.where(roots[written.entries] == origin, written.entries, -1), path)


def _shares_space(space: int, written: _Places) -> Mask:
    if space == Storage.Generic:
        return np.isin(written.spaces, (space, *_BEHIND_GENERIC))
    return np.isin(written.spaces, (space, Storage.Generic) if space in _BEHIND_GENERIC else space)


def _may_alias(batch: Batch, origin: int, written: _Places) -> Mask:
    """For the writes to other origins."""
    if origin < 0:
        return np.ones(len(written.origins), np.bool_)
    facts, others = memory(batch), written.origins
    own_row, other_rows = pointers(batch).rows[origin], pointers(batch).rows[others]
    is_parameter = batch.opcodes[own_row] == Op.FunctionParameter
    # A parameter may point to a global, but not to a variable of its function.
    is_global = batch.scopes.function[other_rows if is_parameter else own_row] == 0
    aliases: Mask = np.where(
        (batch.opcodes[other_rows] == Op.FunctionParameter) != is_parameter,
        is_global & ~facts.is_restrict[origin] & ~facts.is_restrict[others],
        facts.may_alias[origin] & facts.may_alias[others],
    )
    return aliases | (others < 0)
