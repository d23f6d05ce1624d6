"""The call graph of a module, or of what one function reaches."""

from collections import Counter, defaultdict
from functools import cache

from spvnb.analysis.control import calls, cfg
from spvnb.binary.batch import Batch
from spvnb.ir.entry_points import entry_points, stage_name
from spvnb.ir.index import module_index
from spvnb.views.core.html import plural
from spvnb.views.graphs.blocks import function_title
from spvnb.views.graphs.engine import Badge, Edge, GraphModel, LegendEntry, Node
from spvnb.views.graphs.exploring import explore


def call_graph(batch: Batch, root: int | None, limit: int | None) -> GraphModel:
    functions, graph, index = cfg.functions(batch), calls.call_graph(batch), module_index(batch)
    ids, is_reached = functions.ids.tolist(), calls.reachable_functions(batch)
    entries, stages = entry_points(batch), defaultdict(list)
    for model, function in zip(
        entries.models.tolist(), calls.entry_functions(batch).tolist(), strict=True
    ):
        if function >= 0:
            stage = stage_name(batch, model)
            stages[function].append(stage)

    @cache
    def callees(function: int) -> Counter[int]:
        return Counter(graph.callees.of(function))

    def node(function: int) -> Node:
        blocks = len(functions.blocks_of(function))
        size = int(functions.end_rows[function] - functions.rows[function]) + 1
        summary = f"{plural(blocks, 'block')}, {plural(size, 'instruction')}"
        signature = index.type_name(index.at(functions.rows[function]).words[4])
        return Node(
            ids[function],
            title := function_title(batch, function),
            badges=[Badge(stage, "good") for stage in dict.fromkeys(stages.get(function, ()))],
            lines=[[(summary if blocks else "no body", "comment")]],
            tooltip=f"{title}: {signature}, id {ids[function]}",
            tone="good" if function in stages else None,
            dim=bool(stages) and not is_reached[function],
            data={"num_blocks": blocks, "reachable": bool(is_reached[function])},
        )

    # A function that repeats an id cannot be called, or be told from the first that has it.
    every = sorted({each: function for function, each in reversed(list(enumerate(ids)))}.values())
    uncalled = [function for function in every if not graph.callers.of(function)]
    roots = [*stages, *uncalled, *every] if root is None else [root]
    found = explore(roots, lambda function: list(callees(function)), limit)
    recursive = found.closing_edges()
    edges = [
        Edge(
            ids[caller],
            ids[callee],
            label=f"{count} calls" if count > 1 else "",
            back=(caller, callee) in recursive,
            tone="violet" if (caller, callee) in recursive else "muted",
            data={"count": count},
        )
        for caller, callee in found.edges
        for count in [callees(caller)[callee]]
    ]
    nodes = [found.marked(function, node(function)) for function in found.nodes]
    total = len(every) if root is None else int(calls.functions_reached(batch, [root]).sum())
    notes = [found.note("function", "max_functions")]
    if any(each.dim for each in nodes):
        notes.append("No entry point reaches the faded functions.")
    return GraphModel(
        batch.names[0] if root is None else function_title(batch, root),
        nodes,
        edges,
        subtitle=f"call graph of {plural(total, 'function')}",
        legend=[LegendEntry("recursion", tone="violet", back=True)] if recursive else [],
        note=" ".join(filter(None, notes)),
        direction="right",
        max_columns=40,
        multigraph=False,
    )
