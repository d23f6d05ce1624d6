"""The dominator tree, or the post-dominator tree, of a function."""

from collections import defaultdict

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators, post_dominators
from spvnb.binary.batch import Batch
from spvnb.views.core.html import plural
from spvnb.views.graphs.blocks import BlockNodes, Emphasis, function_title
from spvnb.views.graphs.engine import Edge, GraphModel, LegendEntry
from spvnb.views.graphs.exploring import explore


def dominator_tree(
    batch: Batch, function: int, post: bool, emphasis: Emphasis, limit: int | None
) -> GraphModel:
    tree = post_dominators(batch) if post else dominators(batch)
    span, maker = cfg.functions(batch).blocks_of(function), BlockNodes(batch, function, emphasis)
    held = [block for block in span if tree.enter[block] >= 0]
    children = defaultdict(list)
    for block, parent in zip(held, tree.parents[held].tolist(), strict=True):
        children[parent].append(block)
    found = explore(children[-1], children.__getitem__, limit)
    for block in found.missing:  # all that is below counts, not only the next level
        absent = [child for child in children[block] if child not in found.nodes]
        found.missing[block] = int(tree.sizes[absent].sum())

    notes = [found.note("block", "max_blocks")]
    if len(held) < len(span):
        reason = "with no path to an exit" if post else "that control never reaches"
        notes.append(f"Left out: {plural(len(span) - len(held), 'block')} {reason}.")
    word = "post-dominat" if post else "dominat"
    return GraphModel(
        function_title(batch, function),
        [found.marked(block, maker.node(block)) for block in sorted(found.nodes)],
        [Edge(maker.key(parent), maker.key(child)) for parent, child in sorted(found.edges)],
        subtitle=f"{word}or tree of {plural(len(held), 'block')}",
        legend=[LegendEntry(f"immediately {word}es"), *emphasis.legend],
        note=" ".join(filter(None, notes)),
        multigraph=False,
    )
