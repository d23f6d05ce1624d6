"""A diff as tables. docs/columns.md defines the columns."""

import numpy as np
import pandas as pd

from spvnb.analysis.control.cfg import functions
from spvnb.analysis.control.function_lookup import function_names
from spvnb.binary.row_tables import Row, frame, schema
from spvnb.binary.series import id_column
from spvnb.diff.difference import CHANGED, SAME, VERDICTS, Differences
from spvnb.diff.marked_tokens import header_tokens, node_tokens, text_of
from spvnb.diff.union_graph import NONE, OPENERS, Numbers
from spvnb.support.pandas_compat import STR

_CHANGES = schema(
    """change function opcode before after before_position:int after_position:int before_id:id
    after_id:id"""
)


def function_labels(differences: Differences, nodes: Numbers) -> list[str | None]:
    """The name of the function that each node opens or is in; None for a declaration."""
    graph, names = differences.graph, {}
    for side, batch in enumerate(graph.batches):
        ids = functions(batch).ids.tolist()
        for number, name in zip(ids, function_names(batch).to_pylist(), strict=True):
            names[side, number] = name
    owners = np.where(graph.nodes_of(*OPENERS)[nodes], nodes, graph.owners[nodes])
    keys = zip((owners >= graph.split).tolist(), graph.ids[owners].tolist(), strict=True)
    return [
        None if owner == NONE else names.get(key) or f"%{key[1]}"
        for owner, key in zip(owners.tolist(), keys, strict=True)
    ]


def changes_frame(differences: Differences, raw_ids: bool) -> pd.DataFrame:
    graph, partners, lines = differences.graph, differences.partners, differences.lines
    nodes = np.maximum(lines.before, lines.after)[lines.verdicts != SAME]
    nodes = nodes[(nodes >= graph.split) | (partners[nodes] == NONE)]
    tokens = node_tokens(differences, nodes, raw_ids)
    positions, ids = [*graph.positions.tolist(), None], [*graph.ids.tolist(), None]
    rows: list[Row] = []
    if differences.headers_differ:
        texts = map(text_of, header_tokens(differences))
        rows.append((VERDICTS[CHANGED], None, None, *texts, None, None, None, None))
    for node, function in zip(nodes.tolist(), function_labels(differences, nodes), strict=True):
        pair = (int(partners[node]), node) if node >= graph.split else (node, NONE)
        opcode = graph.batch_of(node).grammar.opcode_name(int(graph.opcodes[node]))
        rows.append(
            (
                *(VERDICTS[differences.verdicts[node]], function, opcode),
                *(None if each == NONE else text_of(tokens[each]) for each in pair),
                *(column[each] for column in (positions, ids) for each in pair),
            )
        )
    return frame(_CHANGES, rows).astype({"before": STR, "after": STR})


def ids_frame(differences: Differences) -> pd.DataFrame:
    graph, partners = differences.graph, differences.partners
    # Only the first definition of an id counts, should there be several.
    sided = graph.ids << 1 | (np.arange(graph.size) >= graph.split)
    firsts = np.unique(sided, return_index=True)[1]
    ids = np.zeros(graph.size + 1, np.int64)
    ids[firsts] = graph.ids[firsts]
    nodes = np.flatnonzero((ids[:-1] != 0) & (differences.listed | (graph.positions == NONE)))
    nodes = nodes[(nodes < graph.split) | (ids[partners[nodes]] == 0)]
    own, other = ids[nodes], ids[partners[nodes]]
    is_first = nodes < graph.split
    before, after = np.where(is_first, own, other), np.where(is_first, other, own)
    return pd.DataFrame({"before_id": id_column(before), "after_id": id_column(after)})
