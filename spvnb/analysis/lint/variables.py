"""The rules about reading what was never stored, and indexing past the end."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from spvnb.analysis.lint.findings import ERROR, WARNING, Finding, variable_names
from spvnb.analysis.memory.pointer_paths import pointer_paths
from spvnb.analysis.memory.pointers import operand_storage, pointers, variables_behind
from spvnb.analysis.values.counters import signed
from spvnb.analysis.values.liveness import is_needed
from spvnb.analysis.values.ssa.cells import cells
from spvnb.analysis.values.ssa.flow import flow, instances_of
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import (
    BRANCH,
    EFFECT,
    EXIT,
    KNOWN,
    LOOP_PHI,
    NON_UNIFORM,
    PICK,
    SCALAR,
    UNDEFINED,
    WHOLE,
)
from spvnb.analysis.values.ssa.scalars import bit_widths, selections
from spvnb.analysis.values.trip_counts import Counting
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import class_opcodes
from spvnb.ir.constants import fixed_naturals, is_specializable
from spvnb.ir.types import pointee_types, types
from spvnb.support.arrays import Indices, Mask, Rows, indices, lookup, spans

_FILLED_LATER = (Storage.Function, Storage.Private, Storage.RayPayloadKHR, Storage.CallableDataKHR)
_ANY_VARIABLE = -1


def _first_values(batch: Batch, counting: Counting) -> Indices:
    """By node: the `UNDEFINED` that it is, if only in a loop's first turn; else -1."""
    values, graph = value_graph(batch), flow(batch)
    kinds, blocks = values.nodes["kind"], values.nodes["block"]
    found = indices(np.where(kinds == UNDEFINED, np.arange(len(kinds)), -1))
    phis = np.flatnonzero(kinds == LOOP_PHI)
    phis = phis[~graph.blocks.is_tangled[blocks[phis]]]
    owners, operands = values.uses(phis)
    is_doubtful = np.isin(kinds[operands], (UNDEFINED, LOOP_PHI)) & (operands < phis[owners])
    for phi, operand in zip(
        phis[owners[is_doubtful]].tolist(), operands[is_doubtful].tolist(), strict=True
    ):
        if found[operand] >= 0:  # An outer loop's phi has come first.
            header = int(blocks[phi])
            firsts = {each for source, each in counting.reader.arriving(phi) if source < header}
            if firsts == {operand} and _is_sure(batch, counting, header, operand):
                found[phi] = found[operand]
    return found


def _is_sure(batch: Batch, counting: Counting, block: int, used: int) -> bool:
    """Does the block see this node while it is undefined? Of a phi, only the first turn does."""
    node = value_graph(batch).nodes[used]
    loops, header = flow(batch).blocks, int(node["block"])
    while node["kind"] == LOOP_PHI and loops.outer[block] > header:
        if not counting.in_every_turn(block, int(loops.outer[block])):
            return False
        block = int(loops.outer[block])
    return bool(node["kind"] == UNDEFINED or counting.in_every_turn(block, header))


def _only_carries(batch: Batch, rows: Rows) -> Mask:
    """For each of these rows: may an operand be undefined without harm?

    A selection may not choose it. A payload is copied in so that other shaders can fill it, and a
    tensor load takes the old matrix only for what it leaves out.
    """
    carrying = class_opcodes(batch.grammar, "Composite", "Constant-Creation")
    carries = batch.has_opcode(rows, Op.Select, Op.CooperativeMatrixLoadTensorNV, *carrying)
    stores = np.flatnonzero(batch.has_opcode(rows, Op.Store))
    carries[stores] = np.isin(operand_storage(batch, rows[stores], 0), _FILLED_LATER)
    return carries


def _is_written_back(batch: Batch, rows: Rows, sources: Rows) -> Mask:
    """To set `color.rgb`, a compiler may load the whole output and store it again."""
    found = batch.has_opcode(rows, Op.Store) & batch.has_opcode(sources, Op.Variable)
    found[found] = variables_behind(batch, batch.definition_at(rows[found], 0)) == sources[found]
    return found


def _undefined_uses(batch: Batch) -> list[tuple[int, int, int]]:
    """Each a node that is needed, what it uses, and the `UNDEFINED` node that this is."""
    values = value_graph(batch)
    kinds, rows = values.nodes["kind"], values.nodes["row"]
    counting = Counting(batch, values)
    firsts = _first_values(batch, counting)
    doubtful = np.flatnonzero(firsts[values.used] >= 0)
    users, used = values.users[doubtful], values.used[doubtful]
    computes = np.isin(kinds[users], (SCALAR, WHOLE, EFFECT, BRANCH))
    computes &= ~_only_carries(batch, rows[users])
    undefined_counts = np.bincount(users, minlength=len(kinds))[users]
    computes |= (kinds[users] == PICK) & (undefined_counts >= values.nodes["count"][users] - 1)
    users, used = users[computes], used[computes]
    places = zip(values.nodes["block"][users].tolist(), used.tolist(), strict=True)
    is_sure = np.array([_is_sure(batch, counting, *place) for place in places], np.bool_)
    found = np.stack([users, used, firsts[used]])[:, is_sure]
    found = found[:, ~_is_written_back(batch, rows[found[0]], rows[found[2]])]
    if not found.size:
        return []
    roots = flow(batch).blocks.roots[values.nodes["block"][found[0]]]
    kept = is_needed(batch)[found[0]]
    kept &= lookup(inlined(batch).roots.is_reached, roots, False)
    return list(zip(*found[:, kept].tolist(), strict=True))


def _loads_of(batch: Batch, nodes: list[int]) -> dict[tuple[int, int], list[tuple[int, int]]]:
    """By node and variable: the block and row of each load that gets the one from the other.

    They are in order. Under `_ANY_VARIABLE` stand all loads that give the node.
    """
    values, rows, code = value_graph(batch), batch.rows_of(Op.Load), inlined(batch)
    owners, frames, blocks, instances = instances_of(batch, rows)
    loads, places = spans(values.starts[instances], values.starts[instances + 1])
    kept = np.isin(values.scalars[places], nodes)
    loads, given = loads[kept], values.scalars[places[kept]]
    rows = rows[owners[loads]]
    through = code.instances(batch.definition_at(rows, 2), frames[loads])
    columns = blocks[loads], rows, given, lookup(code.rows, cells(batch).variables_behind(through))
    found = defaultdict(list)
    for block, row, node, variable in sorted(np.stack(columns).T.tolist()):
        for key in {variable, _ANY_VARIABLE}:
            found[node, key].append((block, row))
    return found


def _reads(batch: Batch, uses: list[tuple[int, int, int]]) -> dict[int, tuple[int, bool]]:
    """By the row to mark: the variable or `OpUndef`, and whether a loop's first turn reads it.

    The value may have been copied, or passed to a function, since. The read that the user wrote is
    the last load from the variable itself, so the load of a copy counts only if there is none.
    """
    nodes, found = value_graph(batch).nodes, dict[int, tuple[int, bool]]()
    loads = _loads_of(batch, [node for _, *given in uses for node in given])
    for user, used, undefined in uses:
        place = int(nodes["block"][user]), int(nodes["row"][user])
        row, source, read = place[1], int(nodes["row"][undefined]), used
        for node, variable in ((used, source), (undefined, source), (used, _ANY_VARIABLE)):
            if before := bisect_right(loads[node, variable], place):
                row, read = loads[node, variable][before - 1][1], node
                break
        found.setdefault(row, (source, read != undefined))
    return found


def uninitialized_reads(batch: Batch) -> Iterator[Finding]:
    """An optimizer leaves `OpUndef` where such a read was, and that counts the same."""
    if not (uses := _undefined_uses(batch)):
        return
    found = _reads(batch, uses)
    sources = np.array([source for source, _ in found.values()])
    names = variable_names(batch, sources)
    held = types(batch).numbers[pointee_types(batch, sources)]
    has_parts = (lookup(types(batch).lengths, held) > 1).tolist()
    for (row, (source, is_in_loop)), name, is_whole in zip(
        found.items(), names, has_parts, strict=True
    ):
        is_variable = batch.opcodes[source] == Op.Variable
        what = (
            f"{name}{', or a part of it,' * is_whole} is read before anything is stored there"
            if is_variable
            else f"The undefined value {name} is used"
        )
        message = (
            f"{what}{', in the first turn of a loop' * is_in_loop}. "
            "It may hold anything, and differ between drivers. "
            f"Give {'it' if is_variable else 'the variable that it comes from'} a value first."
        )
        yield Finding(row, "uninitialized_read", ERROR if is_variable else WARNING, message, source)


def indices_out_of_range(batch: Batch) -> Iterator[Finding]:
    every = types(batch)
    values = value_graph(batch)
    code = inlined(batch)
    subscripts = selections(batch)[1]
    lengths, index_rows = every.lengths[subscripts.types], batch.definitions[subscripts.operands]
    literals = fixed_naturals(
        batch, np.where(batch.has_opcode(index_rows, Op.Constant), index_rows, -1)
    )
    has_end = (lengths > 0) & ~is_specializable(batch, every.length_rows[subscripts.types])
    doubtful = np.flatnonzero(has_end & ((literals < 0) | (literals >= lengths)))
    picks, frames, blocks, chains = instances_of(batch, subscripts.rows[doubtful])
    owners = doubtful[picks]
    nodes = values.originals(NON_UNIFORM)[values.subscripts(chains, subscripts.depths[owners])]
    kept = np.isin(values.nodes["kind"][nodes], (KNOWN, EXIT)) | (values.nodes["loop"][nodes] >= 0)
    kept &= pointers(batch).at(subscripts.rows[owners]) >= 0
    kept &= values.reached_blocks[blocks] & code.roots.is_reached[code.frames.roots[frames]]

    found: dict[int, tuple[int, int, bool]] = {}
    extremes = cache(Counting(batch, values).extremes)
    for owner, node, block in zip(
        owners[kept].tolist(), nodes[kept].tolist(), blocks[kept].tolist(), strict=True
    ):
        is_constant = values.nodes["kind"][node] == KNOWN
        width = max(bit_widths(batch).item(index_rows[owner]), 1)
        reached = (
            [signed(values.nodes["bits"].item(node), width)]
            if is_constant
            else extremes(node, block)
        )
        if outside := [index for index in reached if not 0 <= index < lengths[owner]]:
            found.setdefault(
                int(subscripts.rows[owner]), (max(outside), int(lengths[owner]), is_constant)
            )
    if not found:
        return
    rows = np.array(list(found))
    names = pointer_paths(batch, pointers(batch).at(rows)).array().to_pylist()
    for (row, (index, length, is_constant)), name in zip(found.items(), names, strict=True):
        verb, cure = ("is", "index") if is_constant else ("reaches", "loop's bounds")
        message = (
            f"An index in {name} {verb} {index}, where only 0 to {length - 1} exist. "
            f"What is then read or written is undefined. Correct the {cure}, or the length."
        )
        yield Finding(row, "index_out_of_range", ERROR, message)
