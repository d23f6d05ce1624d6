"""The kernel that builds the value graph, in one walk down the dominator tree.

It keeps the present value of each cell, folds constants as it goes, and passes over the blocks that
constants cut off. Where a back edge leads it cannot know yet what comes, and so makes a phi.
"""

from typing import Any, NamedTuple

import numpy as np

from spvnb.analysis.values.ssa import actions as do
from spvnb.analysis.values.ssa.actions import Plan
from spvnb.analysis.values.ssa.arithmetic import DECIDES, fold, identity
from spvnb.analysis.values.ssa.cells import Moves
from spvnb.analysis.values.ssa.flow import Blocks, Edges
from spvnb.analysis.values.ssa.nodes import (
    BRANCH,
    DISTINCT,
    EFFECT,
    GOLDEN,
    KNOWN,
    LOOP_PHI,
    NON_UNIFORM,
    NONE,
    ONE,
    PART,
    PHI,
    PICK,
    PURE,
    PUT,
    SCALAR,
    UNDEFINED,
    WHOLE,
    ZERO,
    Builder,
    add_node,
    is_inside,
    seen_here,
)
from spvnb.support.arrays import Indices, Mask, Words
from spvnb.support.graphs import Adjacency
from spvnb.support.kernels import Index, inlined_subkernel, kernel, subkernel

FRAME = np.dtype(
    [("first", np.int32), ("last", np.int32), ("shift", np.int32), ("is_entry", np.bool_)],
    align=True,
)
"""As in `Frames`, and whether its root is an entry point."""


class Code(NamedTuple):
    """As in `Batch`."""

    words: Words
    operand_starts: Indices
    operand_offsets: Indices
    definitions: Indices
    is_use: Mask
    """By operand."""


class State(NamedTuple):
    starts: Indices
    """By instance, and one more: where its scalars are."""
    scalars: Indices
    """Each a node."""
    targets: Any
    places: Indices
    arguments: Indices
    """These three are as in `Cells`."""
    cells: Indices
    """The node that each holds."""
    undo: Indices
    """How many entries it has, and then a cell and its former node for each store."""


class Joins(NamedTuple):
    cells: Adjacency
    """By block: those that need a phi."""
    incoming: Adjacency
    slots: Indices
    """By edge: its place among those that lead to its target."""
    operand_starts: Indices
    """By block: where the operands of its phis are set aside, phi by phi."""


class Program(NamedTuple):
    frames: Any
    blocks: Blocks
    order: Indices
    """The blocks to visit, each after its dominator."""
    edges: Edges
    joins: Joins
    moves: Moves


class Reached(NamedTuple):
    blocks: Mask
    edges: Mask
    branches: Indices
    """By block: its `BRANCH` node, or -1."""
    undo_sizes: Indices
    """By block: how long the undo list was at its end."""


@inlined_subkernel
def _operand(code: Code, frame: Any, operand: Index) -> Index:
    row = np.int64(code.definitions[operand])
    return row + frame.shift if frame.first <= row <= frame.last else row


@inlined_subkernel
def _count(state: State, instance: Index) -> Index:
    return state.starts[instance + 1] - state.starts[instance] if instance >= 0 else 1


@subkernel
def _scalar(
    graph: Builder, starts: Indices, scalars: Indices, instance: Index, index: Index
) -> Index:
    """An index past the end gives the last, so that one scalar serves a whole vector."""
    if instance < 0 or starts[instance] == starts[instance + 1]:
        return ZERO
    return seen_here(graph, scalars[min(starts[instance] + index, starts[instance + 1] - 1)])


@inlined_subkernel
def _set_cell(graph: Builder, state: State, cell: Index, node: Index) -> None:
    size = state.undo[0]
    if size + 2 < len(state.undo):
        state.undo[size + 1], state.undo[size + 2], state.undo[0] = (
            cell,
            state.cells[cell],
            size + 2,
        )
    else:
        graph.cursor[0].is_full = True
    state.cells[cell] = node


@inlined_subkernel
def _choice(graph: Builder, index: Index, candidates: Index) -> Index:
    """The candidate that an index node chooses, or -1 if that is not known."""
    node = graph.nodes[index]
    return node.bits if node.kind == KNOWN and 0 <= node.bits < candidates else -1


@subkernel
def _access(graph: Builder, state: State, pointer: Index, index: Index, stored: Index) -> Index:
    """Load scalar `index` through a pointer to cells, or with a node for `stored`, store it."""
    target = state.targets[state.places[pointer]]
    cell, choice, chooser = target.cell + min(index, target.count - 1), 0, ZERO
    if target.in_lump or target.index >= 0:
        chooser = pointer if target.in_lump else np.int64(target.index)
        chooser = _scalar(graph, state.starts, state.scalars, chooser, ZERO)
        choice = -1 if target.in_lump else _choice(graph, chooser, target.candidates)
    if choice >= 0:
        cell += choice * target.stride
        if stored < 0:
            return seen_here(graph, state.cells[cell])
        _set_cell(graph, state, cell, stored)
        return stored
    for candidate in range(target.candidates):
        old = seen_here(graph, state.cells[cell + candidate * target.stride])
        if stored < 0:
            graph.pending[2 + candidate] = old
        else:
            graph.pending[1], graph.pending[2], graph.pending[3] = chooser, old, stored
            new = add_node(graph, PUT, candidate << 32 | index, ONE + 2, PURE)
            _set_cell(graph, state, cell + candidate * target.stride, new)
    if stored >= 0:
        return stored
    graph.pending[1] = chooser
    return add_node(graph, PICK, index, 1 + target.candidates, PURE)


@inlined_subkernel
def _has_cells(state: State, frame: Any, pointer: Index) -> Any:
    """The cell of an `OpPhi` or a call holds the pointer itself, and not what that points to."""
    place = state.places[pointer]
    if place < 0:
        return False
    target = state.targets[place]
    return target.variable >= 0 and (frame.is_entry or not target.is_global)


@subkernel
def _compute(graph: Builder, state: State, code: Code, plan: Plan, frame: Any, row: Index) -> None:
    """Make the nodes of an instruction that does more than move scalars about."""
    nodes, pending = graph.nodes, graph.pending
    action, is_pure, opcode = plan.actions[row], plan.is_pure[row], np.int64(plan.codes[row])
    first, end = code.operand_starts[row], code.operand_starts[row + 1]
    out, count = state.starts[row + frame.shift], np.int64(plan.counts[row])
    first += 2 if count else 0
    result_width = np.int64(plan.bit_widths[row])
    width = np.int64(plan.bit_widths[code.definitions[first]] if first < end else 0) or result_width
    is_split = (action == do.COMPONENTWISE or action == do.SELECT) and is_pure
    signature: Index = opcode << 40 | width << 20 | result_width
    if count and not is_split:
        signature = signature * GOLDEN + code.definitions[first - 2]
    for operand in range(first, end):
        if not code.is_use[operand]:
            word = code.words[code.operand_offsets[operand]]
            signature = (signature ^ signature >> 29) * GOLDEN + word

    node = ZERO
    for index in range(count if is_split else 1):
        size = ZERO
        for operand in range(first, end):
            if code.is_use[operand]:
                used = _operand(code, frame, operand)
                for part in range(index, index + (1 if is_split else _count(state, used))):
                    scalar = _scalar(graph, state.starts, state.scalars, used, part)
                    pending[size + 1] = scalar
                    size += 1
        node = NONE
        if is_split and size:
            a, b = nodes[pending[1]], nodes[pending[size]]
            if action == do.SELECT:
                if size == 3 and (a.kind == KNOWN or pending[2] == pending[3]):
                    node = np.int64(pending[2] if a.bits else pending[3])
            elif size <= 2 and a.kind == KNOWN and b.kind == KNOWN:
                is_known, bits = fold(opcode, a.bits, b.bits, width, result_width)
                if is_known:
                    node = add_node(graph, KNOWN, bits, ZERO, is_pure)
            elif size == 2 and (a.kind == KNOWN or b.kind == KNOWN):
                known = 2 if b.kind == KNOWN else 1
                rule = identity(opcode, nodes[pending[known]].bits, known == 2, width)
                if rule:
                    node = np.int64(pending[known if rule == DECIDES else 3 - known])
        if node < 0:
            if is_split and size > 1 and plan.is_commutative[row] and pending[1] > pending[2]:
                pending[1], pending[2] = pending[2], pending[1]
            kind = EFFECT if plan.is_effect[row] else SCALAR if is_split or count <= 1 else WHOLE
            node = add_node(graph, kind, signature, size, is_pure)
        if count:
            state.scalars[out + index] = node
    for index in range(count if count > 1 and not is_split else 0):
        pending[1] = node
        state.scalars[out + index] = add_node(graph, PART, index, ONE, PURE)


@inlined_subkernel
def _declare(graph: Builder, state: State, variable: Index, initializer: Index) -> None:
    state.scalars[state.starts[variable]] = add_node(graph, SCALAR, ZERO, ZERO, DISTINCT)
    place = state.places[variable]
    for index in range(np.int64(state.targets[place].count if place >= 0 else 0)):
        if initializer < 0:
            node = add_node(graph, UNDEFINED, index, ZERO, DISTINCT)
        else:
            node = _scalar(graph, state.starts, state.scalars, initializer, index)
        _set_cell(graph, state, state.targets[place].cell + index, node)


@inlined_subkernel
def _store(
    graph: Builder, state: State, frame: Any, pointer: Index, source: Index, is_copy: Any
) -> Any:
    """Write to cells, if the pointer leads to any. Says whether the store is an effect too."""
    if not _has_cells(state, frame, pointer):
        return True
    target = state.targets[state.places[pointer]]
    if is_copy and not _has_cells(state, frame, source):
        for index in range(np.int64(target.count)):
            _access(graph, state, pointer, index, ZERO)
        return True
    count = state.targets[state.places[source]].count if is_copy else _count(state, source)
    for index in range(np.int64(count)):
        if is_copy:
            node = _access(graph, state, source, index, NONE)
        else:
            node = _scalar(graph, state.starts, state.scalars, source, index)
        _access(graph, state, pointer, index, node)
    return target.is_output


@inlined_subkernel
def _index_vector(
    graph: Builder, state: State, vector: Index, inserted: Index, chooser: Index, index: Index
) -> Index:
    """Component `index` after a dynamic insert; or if nothing is inserted, a dynamic extract."""
    starts, scalars, size = state.starts, state.scalars, np.int64(_count(state, vector))
    chooser = _scalar(graph, starts, scalars, chooser, ZERO)
    choice = _choice(graph, chooser, size)
    if inserted < 0:
        for slot in range(size):
            graph.pending[2 + slot] = _scalar(graph, starts, scalars, vector, slot)
    else:
        graph.pending[2] = _scalar(graph, starts, scalars, vector, index)
        graph.pending[3] = _scalar(graph, starts, scalars, inserted, ZERO)
    if choice >= 0:
        return np.int64(graph.pending[2 + (choice if inserted < 0 else choice == index)])
    graph.pending[1] = chooser
    if inserted < 0:
        return add_node(graph, PICK, ZERO, 1 + size, PURE)
    return add_node(graph, PUT, index << 32, ONE + 2, PURE)


@subkernel
def _execute(graph: Builder, state: State, code: Code, plan: Plan, frame: Any, row: Index) -> None:
    action: Index = plan.actions[row]
    instance, count = row + frame.shift, np.int64(plan.counts[row])
    first, end = code.operand_starts[row] + (2 if count else 0), code.operand_starts[row + 1]
    graph.cursor[0].row, graph.cursor[0].bit_width = row, plan.bit_widths[row]
    a = _operand(code, frame, first) if first < end else NONE
    b = _operand(code, frame, first + 1) if first + 1 < end else NONE
    detail: Index = plan.details[row]

    is_computed = action >= do.SELECT
    if action == do.VARIABLE:
        _declare(graph, state, instance, b)
        return
    if action == do.STORE or action == do.COPY_MEMORY:
        is_computed = _store(graph, state, frame, a, b, action == do.COPY_MEMORY)
    elif action == do.PARAMETER:
        a = np.int64(state.arguments[instance])
        action, is_computed = do.COPY, a < 0
    elif action == do.MERGED:
        action, a = do.LOAD, instance
    elif action == do.LOAD:
        is_computed = not _has_cells(state, frame, a)
    if is_computed:
        _compute(graph, state, code, plan, frame, row)
        if not plan.is_non_uniform[row]:
            return
        action, a, detail = do.COPY, instance, ZERO

    operand, taken = first, 0
    for index in range(count):
        source, node = a, NONE
        place: Index = index
        if action == do.COPY:
            place += detail
        elif action == do.LOAD:
            node = _access(graph, state, a, index, NONE)
        elif action == do.LITERAL:
            node = add_node(graph, KNOWN, detail, ZERO, PURE)
        elif action == do.UNDEF:
            node = add_node(graph, UNDEFINED, index, ZERO, DISTINCT)
        elif action == do.CONSTRUCT:
            while operand < end and index - taken >= _count(state, _operand(code, frame, operand)):
                taken += _count(state, _operand(code, frame, operand))
                operand += 1
            source, place = _operand(code, frame, operand) if operand < end else NONE, index - taken
        elif action == do.REPLICATE:
            place %= max(_count(state, a), 1)
        elif action == do.INSERT:
            is_new = 0 <= index - detail < _count(state, a)
            source, place = (a, index - detail) if is_new else (b, index)
        elif action == do.TRANSPOSE:
            rows = max(count // detail, 1)
            place = index % rows * detail + index // rows
        elif action == do.SHUFFLE and first + 2 + index < end:
            place = np.int64(code.words[code.operand_offsets[first + 2 + index]])
            if place >= _count(state, a):
                source, place = b, place - _count(state, a)
        elif action == do.EXTRACT_DYNAMIC or action == do.INSERT_DYNAMIC:
            inserted = b if action == do.INSERT_DYNAMIC else NONE
            node = _index_vector(graph, state, a, inserted, _operand(code, frame, end - 1), index)
        if node < 0:
            node = _scalar(graph, state.starts, state.scalars, source, place)
        if plan.is_non_uniform[row] and graph.nodes[node].kind != KNOWN:
            graph.pending[1] = node
            node = add_node(graph, NON_UNIFORM, ZERO, ONE, PURE)
        state.scalars[state.starts[instance] + index] = node


@inlined_subkernel
def _merge(graph: Builder, state: State, joins: Joins, block: Index, has_back_edge: Any) -> None:
    """Give each cell that has a phi here the one value that arrives, or else that phi."""
    entries = joins.incoming.starts[block + 1] - joins.incoming.starts[block]
    first = joins.operand_starts[block]
    for place in range(joins.cells.starts[block], joins.cells.starts[block + 1]):
        cell, node, width = np.int64(joins.cells.nodes[place]), NONE, 0
        is_single: Any = not has_back_edge
        for operand in graph.operands[first : first + entries]:
            if operand >= 0:
                is_single &= node < 0 or operand == node
                node, width = np.int64(operand), max(width, graph.nodes[operand].bit_width)
        if not (is_single and node >= 0 and is_inside(graph.blocks, block, graph.nodes[node].loop)):
            graph.cursor[0].bit_width = width
            node = add_node(graph, LOOP_PHI if has_back_edge else PHI, cell, ZERO, DISTINCT)
            if node:
                graph.nodes[node].first, graph.nodes[node].count = first, entries
        _set_cell(graph, state, cell, node)
        first += entries


@inlined_subkernel
def _leave(
    graph: Builder,
    state: State,
    edges: Edges,
    joins: Joins,
    reached: Reached,
    block: Index,
    condition: Index,
) -> None:
    """Take the edges that the condition allows, and hand the cells to the phis where they lead."""
    first, end, only = edges.starts[block], edges.starts[block + 1], -1
    if condition >= 0 and graph.nodes[condition].kind == KNOWN:
        for edge in range(first, end):
            if edges.is_default[edge]:
                only = edge if only < 0 else only
            elif edges.labels[edge] == graph.nodes[condition].bits:
                only = edge
                break
    elif condition >= 0 and end - first > 1:
        graph.pending[1] = condition
        reached.branches[block] = add_node(graph, BRANCH, ZERO, ONE, DISTINCT)
    for edge in range(first, end):
        if only < 0 or edge == only:
            target = edges.targets[edge]
            reached.edges[edge] = reached.blocks[target] = True
            entries = joins.incoming.starts[target + 1] - joins.incoming.starts[target]
            operand = joins.operand_starts[target] + joins.slots[edge]
            for cell in joins.cells.nodes[
                joins.cells.starts[target] : joins.cells.starts[target + 1]
            ]:
                graph.operands[operand] = seen_here(graph, state.cells[cell])
                operand += entries


@kernel
def build(
    graph: Builder, state: State, code: Code, plan: Plan, program: Program, reached: Reached
) -> None:
    frames, blocks, order, edges, joins, moves = program
    cursor, starts, scalars = graph.cursor[0], state.starts, state.scalars
    for block in order:
        parent, frame = blocks.parents[block], frames[blocks.frames[block]]
        if parent < 0:
            cursor.module_start = cursor.nodes
        elif not (reached.blocks[block] or blocks.is_tangled[block]) or cursor.is_full:
            continue
        reached.blocks[block], cursor.block, cursor.row = True, block, blocks.first_rows[block]
        while state.undo[0] > (reached.undo_sizes[parent] if parent >= 0 else 0):
            state.cells[state.undo[state.undo[0] - 1]] = state.undo[state.undo[0]]
            state.undo[0] -= 2
        loop = blocks.loops[parent] if parent >= 0 else -1
        while not is_inside(graph.blocks, block, loop):
            graph.blocks[loop].left_at, loop = block, blocks.outer[loop]
        _merge(graph, state, joins, block, blocks.loops[block] == block or blocks.is_tangled[block])

        # A frame's parameters stand before its first block, and are taken with it.
        is_first = parent >= 0 and blocks.frames[parent] < blocks.frames[block]
        condition = NONE
        for row in range(
            frame.first if is_first else blocks.first_rows[block], blocks.end_rows[block]
        ):
            if plan.actions[row] == do.CHOOSE_BLOCK:
                chooser = _operand(code, frame, code.operand_starts[row])
                condition, cursor.row = _scalar(graph, starts, scalars, chooser, ZERO), row
            elif plan.actions[row] != do.SKIP:
                _execute(graph, state, code, plan, frame, np.int64(row))
        for move in range(moves.starts[block], moves.starts[block + 1]):
            place = state.places[moves.results[move]]
            if place >= 0:
                for index in range(state.targets[place].count):
                    node = _scalar(
                        graph, starts, scalars, np.int64(moves.values[move]), np.int64(index)
                    )
                    _set_cell(graph, state, state.targets[place].cell + index, node)
        _leave(graph, state, edges, joins, reached, block, condition)
        reached.undo_sizes[block] = state.undo[0]
