"""The graph of what a value is made from, or of what it feeds. A node's key is its position."""

from dataclasses import replace
from functools import cache

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import structural_dominators
from spvnb.analysis.memory.pointer_paths import pointer_paths
from spvnb.analysis.memory.pointers import pointers
from spvnb.analysis.values.dataflow import DataFlow, Neighbours, data_flow
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir.constant_table import constant_texts_at
from spvnb.ir.index import module_index
from spvnb.views.core.html import cut
from spvnb.views.graphs.code import code_lines, spelt
from spvnb.views.graphs.engine import Badge, Edge, GraphModel, LegendEntry, Line, Node
from spvnb.views.graphs.exploring import explore

_LEGEND = (
    LegendEntry("operand"),
    LegendEntry("through memory", style="dashed", tone="accent"),
    LegendEntry("from an earlier iteration", tone="violet", back=True),
)


def value_graph(
    batch: Batch, start: int, forward: bool, depth: int | None, limit: int | None
) -> GraphModel:
    flow = data_flow(batch)
    if not flow.is_value[start]:
        name = batch.grammar.opcode_name(int(batch.opcodes[start]))
        raise module_index(batch).error(start, f"the result of {name} is not a value")

    @cache
    def neighbours(position: int) -> Neighbours:
        return (flow.users if forward else flow.sources)(position, is_start=position == start)

    found = explore([start], lambda position: list(neighbours(position)), limit, depth)
    positions = sorted(found.nodes)
    lines, paths = code_lines(batch, positions), _paths(batch, positions)
    nodes = [found.marked(at, _node(batch, flow, at, lines[at], paths)) for at in positions]
    nodes = [replace(node, highlight=node.key == start) for node in nodes]

    ranks, edges = _running_order(batch, positions), []
    for near, far in found.edges:
        source, target = (near, far) if forward else (far, near)
        in_memory = neighbours(near)[far]
        back = not flow.is_variable[target] and ranks[source] >= ranks[target] >= (0, 0)
        edges.append(
            Edge(
                source,
                target,
                style="dashed" if in_memory else "solid",
                tone="violet" if back else "accent" if in_memory else "muted",
                back=back,
                data={"kind": "memory" if in_memory else "operand", "back": back},
            )
        )
    looks = {"violet" if edge.back else edge.tone for edge in edges}
    return GraphModel(
        spelt(batch, int(batch.scopes.result_id[start])),
        nodes,
        edges,
        subtitle="what it feeds" if forward else "what it is made from",
        legend=[entry for entry in _LEGEND if entry.tone in looks],
        note=found.note("instruction", "max_instructions"),
        max_columns=52,
        multigraph=False,
    )


def _running_order(batch: Batch, positions: list[int]) -> dict[int, tuple[int, int]]:
    """Keys that rise along every path that takes no back edge; below (0, 0) outside blocks."""
    finished = structural_dominators(batch).finished
    blocks = cfg.blocks(batch).at(np.array(positions)).tolist()
    return {
        position: (len(finished) - int(finished[block]) if block >= 0 else -1, position)
        for position, block in zip(positions, blocks, strict=True)
    }


def _paths(batch: Batch, positions: list[int]) -> dict[int, str]:
    """For the loads and stores, what they access as source code would spell it."""
    rows = np.array(positions)
    rows = rows[np.isin(batch.opcodes[rows], (Op.Load, Op.Store))]
    slots = 2 * (batch.opcodes[rows] == Op.Load)
    entries = pointers(batch).at(batch.definitions[batch.operand_starts[rows] + slots])
    texts = pointer_paths(batch, entries[entries >= 0]).array().to_pylist()
    return dict(zip(rows[entries >= 0].tolist(), texts, strict=True))


def _node(batch: Batch, flow: DataFlow, position: int, line: Line, paths: dict[int, str]) -> Node:
    index = module_index(batch)
    _, opcode, words = index.at(position)
    result, type_id = int(batch.scopes.result_id[position]), int(batch.scopes.type_id[position])
    opname = batch.grammar.opcode_name(opcode)
    node = Node(
        position,
        spelt(batch, result) if result else f"in {spelt(batch, int(batch.scopes.block[position]))}",
        badges=[Badge(cut(index.type_name(type_id), 24), "teal")] if type_id else [],
        lines=[[*line[2:3], *line[5:]] if type_id else line],  # the title has result and type
        tooltip=f"position {position}: {''.join(text for text, _ in line)}",
        data={"opcode": opname, "result_id": result or None},
    )
    if flow.is_variable[position]:
        storage = batch.grammar.kinds["StorageClass"].name_of(words[3])
        held = index.type_name(type_id).removeprefix(f"ptr<{storage}, ").removesuffix(">")
        badges = [Badge(storage, "good")]
        return replace(node, badges=badges, lines=[[(held, "type")]], tone="good")
    if constant := constant_texts_at(batch, np.array([position]))[0].as_py():
        return replace(node, lines=[[(constant, "number")]])
    if position not in paths:
        return node
    if opcode == Op.Load:
        return replace(node, lines=[[("OpLoad ", "opcode"), (paths[position], "id")]])
    return replace(node, title=f"store to {paths[position]}", tone="accent")
