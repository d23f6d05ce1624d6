"""The call graph of a batch, and what entry points reach. Recursion is followed once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.ir.debug import does_work
from spvnb.ir.entry_points import entry_points
from spvnb.support.arrays import Indices, Mask, indices, place_in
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
    operands, rows = batch.users_of(functions.rows)
    runs = does_work(batch)[rows] & ~batch.has_opcode(rows, Op.FunctionCall)
    callees = place_in(functions.rows, batch.definitions[operands[runs]])
    return Calls(indices(rows[runs]), functions.at(rows[runs]), callees)


@per_batch
def call_graph(batch: Batch) -> CallGraph:
    _, callers, callees = map(np.concatenate, zip(calls(batch), callbacks(batch), strict=True))
    callers, callees = callers[callees >= 0], callees[callees >= 0]
    size = len(cfg.functions(batch).rows)
    return CallGraph(adjacency(size, callers, callees), adjacency(size, callees, callers))


@per_batch
def entry_functions(batch: Batch) -> Indices:
    """For each of `entry_points`, its function; -1 if what it names is not one."""
    return place_in(cfg.functions(batch).rows, entry_points(batch).targets)


def functions_reached(batch: Batch, functions: ArrayLike) -> Mask:
    """For each function: is it one of these, or called by one, however indirectly?"""
    seeds = indices(functions)
    return reach(call_graph(batch).callees, seeds[seeds >= 0])


def reachable_functions(batch: Batch) -> Mask:
    """For each function: does any entry point reach it?"""
    return functions_reached(batch, entry_functions(batch))
