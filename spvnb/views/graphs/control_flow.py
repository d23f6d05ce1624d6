"""The control-flow graph of a function. Without a limit it has every block and every edge."""

import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import call_graph
from spvnb.analysis.control.constructs import constructs
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir.debug import is_debug
from spvnb.support.errors import SpirvError
from spvnb.views.core.html import plural
from spvnb.views.graphs.blocks import BlockNodes, Emphasis, function_title
from spvnb.views.graphs.code import aligned, code_lines, excerpt, gap_line, spelt
from spvnb.views.graphs.emphasis import emphasis_in, named_blocks
from spvnb.views.graphs.engine import Cluster, Edge, GraphModel, LegendEntry, Node, Tone
from spvnb.views.graphs.engine.layout import QUICK_EDGES, QUICK_NODES
from spvnb.views.graphs.exploring import EDGES_PER_NODE
from spvnb.views.graphs.jumps import arrow_legend, arrows
from spvnb.views.graphs.outline import Outline, Part, fold
from spvnb.views.graphs.traffic import Traffic, with_traffic

MAX_BLOCKS, MAX_LINES = 40, 30
_MAX_COLUMNS, _MAX_WAYS_OUT = 80, 6
_TONES: dict[str, Tone] = {"loop": "violet", "selection": "teal", "switch": "warn"}


@dataclass(frozen=True)
class Options:
    """The arguments of `Module.cfg`, with blocks given by their number in the batch."""

    instructions: bool | None = None
    debug: bool = False
    emphasis: Emphasis = field(default_factory=Emphasis)
    unfold: frozenset[int] = frozenset()
    within: int | None = None
    max_blocks: int | None = MAX_BLOCKS
    max_lines: int | None = MAX_LINES
    color: str | None = None
    traffic: Traffic | None = None
    """The counts of a run, one of whose figures `color` then names."""
    is_command: bool = False
    """Whether notes name the flags of `spvnb cfg`, in place of those arguments."""


def focus(
    batch: Batch,
    options: Options,
    function: int | str | None,
    highlight: Any,
    positions: Any,
    shade: Any,
    unfold: Any,
    within: Any,
    entry: int | None = None,
) -> tuple[int, Options]:
    """The function to draw, and `options` with the blocks that a user named in `Module.cfg`."""
    opened, inside = named_blocks(batch, unfold), named_blocks(batch, within)
    number, emphasis = emphasis_in(
        batch, function, highlight, positions, shade, opened | inside, entry
    )
    header = _header_around(batch, number, min(inside)) if inside else None
    return number, replace(options, emphasis=emphasis, unfold=opened, within=header)


@dataclass(frozen=True)
class Folding:
    """The boxes and arrows that stand for a function's blocks, and the lines in the boxes."""

    outline: Outline
    parts: list[Part]
    beyond: list[Part]
    """Where the parts lead to, if they are not the whole function."""
    edges: list[Edge]
    listed: dict[int, list[int]] = field(default_factory=dict)
    """By block, as `excerpt` gives them."""
    note: str = ""

    @property
    def boxes(self) -> list[Part]:
        """One for each node of the drawing."""
        return [*self.parts, *self.beyond]

    @property
    def hidden(self) -> int:
        return sum(len(part.blocks) for part in self.parts if part.is_folded)

    @property
    def has_gaps(self) -> bool:
        return any(at < 0 for lines in self.listed.values() for at in lines)


def connected(
    batch: Batch, outline: Outline, maker: BlockNodes, parts: list[Part], *, bundled: bool = True
) -> Folding:
    is_whole = sum(len(part.blocks) for part in parts) == len(outline.blocks)
    beyond = [] if is_whole else _ways_out(batch, parts)
    keys = {part.blocks[0]: maker.key(part.blocks[0]) for part in (*parts, *beyond)}
    return Folding(outline, parts, beyond, arrows(batch, parts, beyond, keys, bundled=bundled))


def control_flow(batch: Batch, function: int, options: Options) -> GraphModel:
    return drawn(batch, function, options, folding_of(batch, function, options))


def drawn(batch: Batch, function: int, options: Options, folding: Folding) -> GraphModel:
    if options.traffic:
        model = _plain(batch, function, options, folding)
        return with_traffic(options.traffic, options.color, model, folding.boxes)
    if options.color is None:
        return _plain(batch, function, options, folding)
    # The analysis of values is slow to import, and a plain graph does without it.
    from spvnb.views.core.cost_figures import chosen_color
    from spvnb.views.graphs.colouring import UNIFORMITY, coloured, with_costs

    color = chosen_color(options.color, UNIFORMITY)
    if color != UNIFORMITY:
        options = replace(options, emphasis=with_costs(batch, function, color, options.emphasis))
    model = _plain(batch, function, options, folding)
    return coloured(batch, color, model, folding.boxes, folding.listed)


def folding_of(batch: Batch, function: int, options: Options) -> Folding:
    outline, maker = Outline(batch, function), BlockNodes(batch, function, options.emphasis)
    limit, wanted = options.max_blocks, options.unfold | options.emphasis.blocks
    most_edges = EDGES_PER_NODE * (limit or 0)
    while True:
        parts = fold(outline, limit, within=options.within, preferred=wanted, forced=options.unfold)
        folding = connected(batch, outline, maker, parts, bundled=limit is not None)
        if not limit or len(folding.edges) <= most_edges or limit == 1:
            break
        limit = limit * 2 // 3  # so dense a graph would be slow to lay out, and no use to look at

    single = [part.blocks[0] for part in parts if not part.is_folded]
    listed = single if options.instructions is not False else []
    if options.instructions is None and folding.hidden:
        listed = [block for block in single if block in wanted]
    folding = replace(folding, listed=_excerpts(batch, listed, options))
    notes = [_elsewhere(batch, function, options.is_command)] if len(outline.blocks) < 2 else []
    if folding.hidden:
        notes += [
            folded_note(folding),
            _unfolding_advice(batch, maker, folding, options.is_command),
        ]
    if folding.has_gaps:
        option = "--max-blocks 0" if options.is_command else "max_lines=None"
        notes.append(f"Long blocks are cut short. {option} shows them whole.")
    return replace(folding, note=" ".join(notes).strip())


def folded_note(folding: Folding) -> str:
    return f"{plural(folding.hidden, 'block is', 'blocks are')} folded into stacks."


def _unfolding_advice(batch: Batch, maker: BlockNodes, folding: Folding, is_command: bool) -> str:
    """It names the way to see everything only with a warning, unless that is quick."""
    blocks = [block for part in folding.parts for block in part.blocks]
    edges = np.isin(cfg.edges(batch).sources, blocks).sum()
    is_quick = len(blocks) <= QUICK_NODES and edges <= QUICK_EDGES
    warning = "" if is_quick else f" Laying out all {len(blocks):,} can take minutes."
    if is_command:
        return f"A higher --max-blocks opens more, and 0 all.{warning}"
    largest = max(folding.parts, key=lambda part: (part.is_folded, len(part.blocks)))
    opens = f"unfold={maker.key(largest.blocks[0])} opens one"
    if is_quick:
        return f"{opens}, and max_blocks=None all."
    if nested := [part.blocks for part in folding.parts if part.is_construct]:
        opens += f", within={maker.key(max(nested, key=len)[0])} draws one alone"
    return f"{opens}, and in the module's explore() a click opens any.{warning}"


def _plain(batch: Batch, function: int, options: Options, folding: Folding) -> GraphModel:
    maker, parts, edges = (
        BlockNodes(batch, function, options.emphasis),
        folding.parts,
        folding.edges,
    )
    keys = {part.blocks[0]: maker.key(part.blocks[0]) for part in folding.boxes}
    shown = folding.listed
    lines = code_lines(batch, sorted(at for each in shown.values() for at in each if at >= 0))

    nodes: list[Node] = []
    for part in folding.boxes:
        node = _stack(batch, maker, part) if part.is_folded else maker.node(part.blocks[0])
        if part.is_folded and options.is_command:  # Its tip names an argument that has no flag.
            node = replace(node, tooltip="")
        if positions := shown.get(part.blocks[0]):
            code = aligned([lines[at] if at >= 0 else gap_line(-at) for at in positions])
            marked = [row for row, at in enumerate(positions) if at in options.emphasis.positions]
            node = replace(node, lines=code, marked=marked)
        outside = len(nodes) >= len(parts)
        nodes.append(replace(node, cluster=keys.get(part.around), dim=node.dim or outside))

    single = [part.blocks[0] for part in parts if not part.is_folded]
    clusters = _boxes(batch, {block: keys[block] for block in single})
    kinds = {cluster.label for cluster in clusters}
    return GraphModel(
        function_title(batch, function),
        nodes,
        edges,
        subtitle=_subtitle(batch, maker, parts, options.within),
        clusters=clusters,
        order=_before_merges(batch, folding.outline, parts, edges, keys),
        legend=[
            *arrow_legend(edges),
            *(LegendEntry(k, sample="cluster", tone=t) for k, t in _TONES.items() if k in kinds),
            *options.emphasis.legend,
        ],
        note=folding.note,
        max_columns=_MAX_COLUMNS,
        max_lines=sys.maxsize,  # blocks are cut already
    )


def _header_around(batch: Batch, function: int, block: int) -> int:
    header = int(constructs(batch).innermost[block])
    if header not in cfg.functions(batch).blocks_of(function):
        name, title = (
            spelt(batch, int(cfg.blocks(batch).ids[block])),
            function_title(batch, function),
        )
        raise SpirvError(f"{name} is in no loop or selection of {title!r}", source=batch.names[0])
    return header


def _elsewhere(batch: Batch, function: int, is_command: bool) -> str:
    """Where the code is, for an import or a wrapper, as the entry point of a kernel often is."""
    functions, callees = cfg.functions(batch), set(call_graph(batch).callees.of(function))
    if not functions.has_body[function]:
        return "The function has no body."
    if len(callees) != 1 or not functions.has_body[callee := callees.pop()]:
        return ""
    way = f"-f {functions.ids[callee]}" if is_command else f"cfg({functions.ids[callee]})"
    return f"It calls {function_title(batch, callee)}, which {way} draws."


def _kind(batch: Batch, header: int) -> str:
    if constructs(batch).is_loop[header]:
        return "loop"
    is_switch = batch.opcodes[cfg.blocks(batch).end_rows[header]] == Op.Switch
    return "switch" if is_switch else "selection"


def _boxes(batch: Batch, keys: Mapping[int, Hashable]) -> list[Cluster]:
    """A box for each header among these blocks."""
    nesting = constructs(batch)
    kinds = {block: _kind(batch, block) for block in keys if nesting.is_header[block]}
    return [
        Cluster(keys[block], kind, parent=keys.get(nesting.outer[block]), tone=_TONES[kind])
        for block, kind in kinds.items()
    ]


def _size(batch: Batch, held: list[int]) -> str:
    blocks = cfg.blocks(batch)
    instructions = int((blocks.end_rows[held] - blocks.rows[held] + 1).sum())
    return f"{plural(len(held), 'block')}, {plural(instructions, 'instruction')}"


def _subtitle(batch: Batch, maker: BlockNodes, parts: list[Part], within: int | None) -> str:
    size = _size(batch, [block for part in parts for block in part.blocks])
    return size if within is None else f"{_kind(batch, within)} {maker.name(within)}: {size}"


def _stack(batch: Batch, maker: BlockNodes, part: Part) -> Node:
    first, summary = part.blocks[0], plural(len(part.blocks), "block")
    kind = _kind(batch, first) if part.is_construct else ""
    if loops := int(constructs(batch).is_loop[part.blocks[part.is_construct :]].sum()):
        summary += f", {plural(loops, 'inner loop' if kind == 'loop' else 'loop')}"
    title = f"{kind} {maker.name(first)}" if kind else f"{maker.name(first)} …"
    return maker.folded(part.blocks, title, summary, _TONES.get(kind))


def _excerpts(batch: Batch, listed: list[int], options: Options) -> dict[int, list[int]]:
    wanted = options.emphasis.positions
    found = listable(batch, listed, wanted, debug=options.debug)
    return {block: excerpt(each, options.max_lines, wanted) for block, each in found.items()}


def listable(
    batch: Batch, listed: Iterable[int], wanted: Iterable[int], *, debug: bool = False
) -> dict[int, list[int]]:
    """The positions in each block, without its label. Debug information must be `wanted`."""
    blocks, found = cfg.blocks(batch), {}
    skipped = np.zeros(len(batch.opcodes), np.bool_) if debug else is_debug(batch).copy()
    skipped[list(wanted)] = False
    for block in listed:
        first, end = blocks.rows[block] + 1, blocks.end_rows[block] + 1
        found[block] = (first + np.flatnonzero(~skipped[first:end])).tolist()
    return found


def _ways_out(batch: Batch, parts: list[Part]) -> list[Part]:
    """The blocks outside these parts that they lead to."""
    edges, inside = cfg.edges(batch), [block for part in parts for block in part.blocks]
    targets = np.setdiff1d(edges.targets[np.isin(edges.sources, inside)], [-1, *inside]).tolist()
    groups = [*([target] for target in targets[:_MAX_WAYS_OUT]), targets[_MAX_WAYS_OUT:]]
    return [Part(group, -1) for group in groups if group]


def _before_merges(
    batch: Batch,
    outline: Outline,
    parts: list[Part],
    edges: list[Edge],
    keys: Mapping[int, Hashable],
) -> list[tuple[Hashable, Hashable]]:
    """The last boxes of each open construct, with its merge block's, which reads best below it."""
    boxes = {block: part.blocks[0] for part in parts for block in part.blocks}
    places = {key: outline.places[block] for block, key in keys.items()}
    onward = defaultdict(list)
    for edge in edges:
        if not edge.back:
            onward[edge.source].append(places[edge.target])
    pairs = []
    for part in parts:
        merge = boxes.get(int(cfg.merges(batch).merges[part.around])) if part.around >= 0 else None
        if merge is None:
            continue
        start, key = outline.places[part.around], keys[part.blocks[0]]
        end, goal = outline.ends[start], outline.places[merge]
        if goal >= end and not any(start <= at < end or at == goal for at in onward[key]):
            pairs.append((key, keys[merge]))
    return pairs


def side_by_side(title: str, models: Sequence[GraphModel]) -> GraphModel:
    """The graphs of several functions as one, each in a box of its own, for `spvnb cfg`."""
    nodes, clusters = [], []
    for number, model in enumerate(models):
        box = f"function {number}"
        nodes += [replace(node, cluster=node.cluster or box) for node in model.nodes]
        clusters.append(Cluster(box, model.title))
        clusters += [replace(each, parent=each.parent or box) for each in model.clusters]
    folded = any(node.folded for node in nodes)
    return GraphModel(
        title,
        nodes,
        [edge for model in models for edge in model.edges],
        subtitle=plural(len(models), "function"),
        clusters=clusters,
        order=[pair for model in models for pair in model.order],
        legend=list(dict.fromkeys(entry for model in models for entry in model.legend)),
        note="Stacks stand for folded blocks. A higher --max-blocks opens more." * folded,
        max_columns=_MAX_COLUMNS,
        max_lines=sys.maxsize,
    )
