"""The arrows of a control-flow graph, between boxes that may each stand for many blocks."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import back_edges
from spvnb.binary.batch import Batch
from spvnb.binary.literals import typed_numbers
from spvnb.views.graphs.engine import Edge, LegendEntry
from spvnb.views.graphs.outline import Part

_LOOKS: dict[int, dict[str, Any]] = {
    cfg.BRANCH: {},
    cfg.TRUE: {"tone": "good"},
    cfg.FALSE: {"tone": "bad"},
    cfg.CASE: {"tone": "warn"},
    cfg.DEFAULT: {"tone": "warn"},
    cfg.MERGE: {"style": "dashed"},
    cfg.CONTINUE: {"style": "dotted", "tone": "violet"},
}
_MAX_PARALLEL = 3


def arrows(
    batch: Batch,
    parts: Sequence[Part],
    beyond: Sequence[Part],
    keys: Mapping[int, Hashable],
    *,
    bundled: bool,
) -> list[Edge]:
    """One for each edge that leaves a part; `keys` name the parts by their first blocks.

    If `bundled`, many edges between two boxes become one.
    """
    every, is_back = cfg.edges(batch), back_edges(batch).is_back
    boxes = np.full(len(every.starts), -1, np.int32)  # block -1 lands in the spare last entry
    stacks = {part.blocks[0] for part in (*parts, *beyond) if part.is_folded}
    for part in parts:
        boxes[part.blocks] = part.blocks[0]
    sources = boxes[every.sources]
    for part in beyond:
        boxes[part.blocks] = part.blocks[0]
    targets = boxes[every.targets]
    hidden = np.isin(sources, list(stacks)) & ((sources == targets) | ~every.is_jump)
    shown = np.flatnonzero((sources >= 0) & (targets >= 0) & ~hidden)

    cases = shown[every.kinds[shown] == cfg.CASE]
    texts = typed_numbers(batch, every.operands[cases] - 1).texts.to_pylist()
    values = dict(zip(cases.tolist(), texts, strict=True))
    groups = defaultdict(list)
    columns = shown, sources[shown], targets[shown], every.kinds[shown], is_back[shown]
    for edge, source, target, kind, back in zip(*(each.tolist() for each in columns), strict=True):
        kind = cfg.BRANCH if source in stacks else kind
        groups[source, target, kind, back, 0 if bundled else edge].append(edge)

    found = []
    for (source, target, kind, back, _), edges in groups.items():
        name = cfg.EDGE_KINDS[kind]
        label = name if kind in (cfg.TRUE, cfg.FALSE, cfg.DEFAULT) else ""
        data = {"kind": name, "back": back}
        arrow = Edge(keys[source], keys[target], label=label, back=back, data=data, **_LOOKS[kind])
        if back and kind == cfg.BRANCH:
            arrow = replace(arrow, tone="violet")
        if kind == cfg.CASE:
            listed = ", ".join(values[edge] for edge in edges)
            label = f"case {listed}" if len(edges) <= _MAX_PARALLEL else f"{len(edges):,} cases"
            arrow = replace(arrow, label=label, tooltip=f"case {listed}")
        found.append(arrow)
    return found


def arrow_legend(edges: Sequence[Edge]) -> list[LegendEntry]:
    kinds = {edge.data["kind"] for edge in edges}
    entries = [LegendEntry("branch")] if "branch" in kinds else []
    for kind, label in ((cfg.MERGE, "merge block"), (cfg.CONTINUE, "continue target")):
        if cfg.EDGE_KINDS[kind] in kinds:
            entries.append(LegendEntry(label, **_LOOKS[kind]))
    if any(edge.back for edge in edges):
        entries.append(LegendEntry("back edge", tone="violet", back=True))
    return entries
