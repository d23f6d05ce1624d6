"""What may change the memory that a load read, after it and before its function returns.

The answer errs on the safe side: what is left out cannot change the memory in this invocation.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import call_graph, callbacks, calls
from spvnb.analysis.control.instruction_descriptors import checked_position, descriptor_column
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.aliasing import held_types, memory, storage_of
from spvnb.analysis.memory.effects import instruction_effects, touches
from spvnb.analysis.memory.places import Path, index_path, may_overlap
from spvnb.analysis.memory.pointers import origins, origins_of, pointers
from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, key_columns, name_column, opcode_column
from spvnb.grammar import Op
from spvnb.grammar.effects import ATOMIC, EFFECT, READ, WRITE
from spvnb.grammar.enumerants import DEVICE_STORAGE, READ_ONLY_STORAGE, Storage
from spvnb.grammar.opcodes import VARIABLES, shader_calls
from spvnb.ir.index import module_index
from spvnb.support.arrays import Indices, Mask, lookup
from spvnb.support.graphs import reach

_REASONS = ("write", "atomic", "call", "barrier")
_FUNCTION, _PRIVATE = Storage.Function, Storage.Private
_WORKGROUP, _OUTPUT, _ANY_DEVICE = Storage.Workgroup, Storage.Output, Storage.StorageBuffer


class _Place(NamedTuple):
    entry: int
    origin: int
    """-1 unless it is a variable or a parameter."""
    space: int
    """Its storage class, with one for all device memory; -1 if nothing can write it."""


def later_writes(batch: Batch, position: int) -> pd.DataFrame:
    load, direct = checked_position(batch, position), accesses(batch)
    entries = direct.entries[(direct.rows == load) & (direct.modes & READ != 0)]
    if not len(entries):
        name = batch.grammar.opcode_name(int(batch.opcodes[load]))
        raise module_index(batch).error(load, f"the {name} at position {load} reads no memory")
    owners, found = origins_of(batch, entries)
    places = [place for place in _places(batch, entries[owners], found) if place.space >= 0]

    reasons = np.full(len(batch.opcodes), -1, np.int8)
    _mark_effects(batch, places, reasons)
    in_callee = reasons >= 0  # rows that count for every call that reaches their function
    _mark_writes(batch, places, load, reasons, in_callee)

    functions = cfg.functions(batch)
    writers = functions.at(np.flatnonzero(in_callee)).tolist()
    if any(place.space != _FUNCTION for place in places):
        writers += np.flatnonzero(~functions.has_body).tolist()
    writing = reach(call_graph(batch).callers, writers)
    for sites, _, callees in (calls(batch), callbacks(batch)):
        reasons[sites[lookup(writing, callees, False)]] = _REASONS.index("call")

    rows = np.flatnonzero((reasons >= 0) & _rows_after(batch, load))
    columns = {
        "block": id_column(batch.scopes.block[rows]),
        "opcode": opcode_column(batch, batch.opcodes[rows]),
        "reason": name_column(reasons[rows], _REASONS.__getitem__),
        "descriptor": descriptor_column(batch, rows),
    }
    return pd.DataFrame(key_columns(batch, rows) | columns)


def _rows_after(batch: Batch, row: int) -> Mask:
    """What can run after it; in a loop that includes what stands before it."""
    blocks, successors = cfg.blocks(batch), cfg.jumps(batch).successors
    block = int(blocks.at(np.array([row]))[0])
    reached = reach(successors, successors.of(block))
    after: Mask = lookup(reached, blocks.at(np.arange(len(batch.opcodes))), False)
    after[row + 1 : blocks.end_rows[block] + 1] = True
    return after


def _places(batch: Batch, entries: Indices, found: Indices) -> list[_Place]:
    storage = storage_of(batch, entries, found)
    is_buffer = lookup(memory(batch).is_device, found, True)
    spaces = np.where(np.isin(storage, (*READ_ONLY_STORAGE, Storage.Uniform)), -1, storage)
    spaces[np.isin(storage, DEVICE_STORAGE) | ((storage == Storage.Uniform) & is_buffer)] = (
        _ANY_DEVICE
    )
    opcodes = lookup(batch.opcodes[pointers(batch).rows], found, 0)
    named = np.where(np.isin(opcodes, (*VARIABLES, Op.FunctionParameter)), found, -1)
    return list(map(_Place, entries.tolist(), named.tolist(), spaces.tolist()))


def _mark_effects(batch: Batch, places: list[_Place], reasons: NDArray[np.int8]) -> None:
    """Barriers, unknown code, and instructions that write without being given a pointer."""
    spaces, (rows, effects) = {place.space for place in places}, instruction_effects(batch)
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
    batch: Batch, places: list[_Place], load: int, reasons: NDArray[np.int8], in_callee: Mask
) -> None:
    every = touches(batch)
    rows, entries, found, modes = (column[every.modes & WRITE != 0] for column in every)
    function, pointer_rows = batch.scopes.function, pointers(batch).rows
    for row, mode, written in zip(
        rows.tolist(), modes.tolist(), _places(batch, entries, found), strict=True
    ):
        # A callee's own variables end with it, and its parameters are judged at the call.
        is_local = written.origin >= 0 and function[pointer_rows[written.origin]] != 0
        if is_local and function[row] != function[load]:
            continue
        if any(_may_overlap(batch, place, written) for place in places):
            is_call = batch.opcodes[row] == Op.FunctionCall
            reasons[row] = _REASONS.index(
                "call" if is_call else "atomic" if mode & ATOMIC else "write"
            )
            in_callee[row] |= not is_local


def _may_overlap(batch: Batch, first: _Place, second: _Place) -> bool:
    if first.origin == second.origin >= 0:
        paths = _constant_path(batch, first), _constant_path(batch, second)
        return may_overlap(*paths)
    spaces = {first.space, second.space}
    if len(spaces) > 1 and not (
        Storage.Generic in spaces and spaces & {_FUNCTION, _WORKGROUP, _ANY_DEVICE}
    ):
        return False
    if first.origin < 0 or second.origin < 0:
        return True
    both, facts = [first.origin, second.origin], memory(batch)
    rows = pointers(batch).rows[both]
    is_parameter = batch.opcodes[rows] == Op.FunctionParameter
    if is_parameter.sum() == 1:  # it may point to a global, but not to a variable of its function
        is_global = batch.scopes.function[rows[~is_parameter][0]] == 0
        return bool(is_global and not facts.is_restrict[both].any())
    return bool(facts.may_alias[both].all())


def _constant_path(batch: Batch, place: _Place) -> Path:
    """The indices from the origin; empty after a cast or a choice."""
    if origins(batch).roots[place.entry] != place.origin:
        return ()
    path, facts = index_path(batch, place.entry), memory(batch)
    is_array = held_types(batch)[place.origin] != facts.elements[place.origin]
    if path and is_array and facts.may_alias[place.origin]:
        return None, *path[1:]  # two descriptors of an array may be bound to one buffer
    return path
