"""The call graph of a batch, and what entry points reach. Recursion is followed once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.ir.names import is_debug, is_non_semantic
from spvnb.support.arrays import Indices, Mask, indices, lookup, place_in
from spvnb.support.graphs import Adjacency, adjacency, reach


class Calls(NamedTuple):
    """One entry per call, in file order."""

    rows: Indices
    callers: Indices
    callees: Indices
    """-1 if what is called is not a function."""


class CallGraph(NamedTuple):
    """Over functions, with an edge for each call and each callback."""

    callees: Adjacency
    callers: Adjacency


class EntryPoints(NamedTuple):
    rows: Indices
    functions: Indices
    """-1 if what it names is not a function."""


@per_batch
def calls(batch: Batch) -> Calls:
    """Each `OpFunctionCall` inside a function."""
    functions, rows = cfg.functions(batch), batch.rows_of(Op.FunctionCall)
    rows = rows[batch.scopes.function[rows] != 0]
    callees = place_in(functions.rows, batch.definition_at(rows, 2))
    return Calls(indices(rows), functions.at(rows), callees)


@per_batch
def callbacks(batch: Batch) -> Calls:
    """Other instructions that run a function, such as `OpEnqueueKernel` or a matrix reduction."""
    functions = cfg.functions(batch)
    is_function = np.zeros(len(batch.opcodes) + 1, np.bool_)
    is_function[functions.rows] = True
    operands = np.flatnonzero(is_function.take(batch.definitions))
    rows = np.searchsorted(batch.operand_starts, operands, side="right") - 1
    runs = ~np.isin(batch.opcodes[rows], (Op.Function, Op.FunctionCall))
    runs &= batch.scopes.block[rows] != 0
    if runs.any():
        runs &= ~is_debug(batch)[rows] & ~is_non_semantic(batch)[rows]
    callees = place_in(functions.rows, batch.definitions[operands[runs]])
    return Calls(indices(rows[runs]), functions.at(rows[runs]), callees)


@per_batch
def call_graph(batch: Batch) -> CallGraph:
    _, callers, callees = map(np.concatenate, zip(calls(batch), callbacks(batch), strict=True))
    callers, callees = callers[callees >= 0], callees[callees >= 0]
    size = len(cfg.functions(batch).rows)
    return CallGraph(adjacency(size, callers, callees), adjacency(size, callees, callers))


@per_batch
def entry_points(batch: Batch) -> EntryPoints:
    rows = batch.rows_of(Op.EntryPoint)
    functions = place_in(cfg.functions(batch).rows, batch.definition_at(rows, 1))
    return EntryPoints(indices(rows), functions)


def functions_reached(batch: Batch, functions: ArrayLike) -> Mask:
    """For each function: is it one of these, or called by one, however indirectly?"""
    seeds = indices(functions)
    return reach(call_graph(batch).callees, seeds[seeds >= 0])


def reachable_functions(batch: Batch) -> Mask:
    """For each function: does any entry point reach it?"""
    return functions_reached(batch, entry_points(batch).functions)


def rows_reached(batch: Batch, function_id: int) -> Mask:
    """For each row of one module: is it in a function that the one with this id reaches?"""
    functions = cfg.functions(batch)
    reached = functions_reached(batch, np.flatnonzero(functions.ids == function_id)[:1])
    marks: Mask = lookup(reached, functions.at(np.arange(len(batch.opcodes))), False)
    return marks
