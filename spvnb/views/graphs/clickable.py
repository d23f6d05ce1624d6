"""The drawing of an `Unfolding`, with the places in it that answer to a click."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from spvnb.analysis.control import cfg
from spvnb.views.core.html import plural, render
from spvnb.views.graphs.blocks import BlockNodes, Emphasis
from spvnb.views.graphs.control_flow import Options, drawn, folded_note
from spvnb.views.graphs.engine import Cluster, GraphModel, metrics, shapes, svg
from spvnb.views.graphs.engine.layout import Box, Point, lay_out
from spvnb.views.graphs.outline import Fold, Part
from spvnb.views.graphs.unfolding import LINES_AT_ONCE, Unfolding

_HANDLE = 16


class Target(NamedTuple):
    """A click on it chooses the instruction `position`, or else calls `change`."""

    name: str
    """Its first word is its kind. It means the same in each drawing of the function."""
    box: Box
    tip: str
    block: int
    """The block that should stay where it is on the screen."""
    position: int | None = None
    change: Callable[[], None] | None = None


class ClickableGraph:
    """It keeps its layout, and shows the unfolding as it was when it was made."""

    def __init__(self, unfolding: Unfolding, color: str | None) -> None:
        self._unfolding, self.color = unfolding, color
        self._maker = BlockNodes(unfolding.batch, unfolding.function, Emphasis())
        self.folding, self._enclosing = unfolding.folding, unfolding.enclosing()
        self._boxes = {block: n for n, p in enumerate(self.folding.boxes) for block in p.blocks}
        self._folds = {
            self._boxes[unfolding.first_block(fold)]: fold
            for fold in self._enclosing
            if not unfolding.is_open(fold)
        }
        self._opened = list(filter(unfolding.is_open, [unfolding.root, *self._enclosing]))
        self._model = self._drawn(Emphasis())
        self.layout = lay_out(self._model)
        self.targets = {target.name: target for target in self._targets()}

    def html(self) -> str:
        """The title, the drawing, its targets, the legend and the note, for graph_pane.js."""
        drawing, legend = svg.drawing(self._model, self.layout), svg.legend_entries(self._model)
        return render(
            "graph_drawing",
            model=self._model,
            layout=self.layout,
            drawing=Markup(drawing),
            legend=list(map(Markup, legend)),
            rules=Markup(svg.theme_rules("".join([drawing, *legend]), ".sv-graph")),
            targets=self.targets.values(),
        )

    def still(self, position: int | None) -> str:
        """A static view, with this instruction marked."""
        emphasis, block = Emphasis(), self._unfolding.block_at(position)
        if position is not None and block is not None:
            emphasis = Emphasis(frozenset([block]), frozenset([position]))
        return svg.fragment(self._drawn(emphasis), self.layout)

    def target_of(self, position: int | None) -> str:
        """The name of its line, or of the box that hides it; empty if neither shows."""
        block = self._unfolding.block_at(position)
        if f"line {position}" in self.targets:
            return f"line {position}"
        return self._box_name(self._boxes[block]) if block in self._boxes else ""

    def shift_from(self, old: "ClickableGraph", anchor: int | None) -> Point:
        """How far the box of the block `anchor` has moved, or else the first that both have."""
        for block in (anchor, *self._boxes):
            if block in self._boxes and block in old._boxes:
                was, now = (each.layout.nodes[each._boxes[block]] for each in (old, self))
                # A title stands in the middle of its box, but lines begin at the left.
                has_lines = block in self.folding.listed and block in old.folding.listed
                growth = 0 if has_lines else (now.width - was.width) / 2
                return now.x - was.x + growth, now.y - was.y
        return 0, 0

    def _drawn(self, emphasis: Emphasis) -> GraphModel:
        """Each open stack, also a run of blocks, gets a frame by which to fold it again."""
        unfolding, options = self._unfolding, Options(emphasis=emphasis, color=self.color)
        folding = replace(self.folding, note=self._note())
        model = drawn(unfolding.batch, unfolding.function, options, folding)
        constructs = {cluster.key: cluster for cluster in model.clusters}

        def around(fold: Fold | None) -> Hashable:
            outer = self._enclosing.get(fold) if fold else None
            return None if outer == unfolding.whole else outer

        frames = []
        for fold in self._opened:
            like = Cluster(fold, plural(fold.size, "block"))
            if fold.is_construct:
                like = constructs[self._maker.key(unfolding.first_block(fold))]
            frames.append(Cluster(fold, f"− {like.label}", parent=around(fold), tone=like.tone))
        nodes = [
            replace(n, cluster=around(self._folds.get(at))) for at, n in enumerate(model.nodes)
        ]
        return replace(model, nodes=nodes, clusters=frames)

    def _note(self) -> str:
        unfolding, notes = self._unfolding, []
        if not unfolding.whole.size:
            notes.append("The function has no body.")
        if unfolding.root != unfolding.whole:
            notes.append(
                f"This is {unfolding.root.size:,} of the function's {unfolding.whole.size:,} "
                "blocks. Faded boxes lie outside, and folding the outer frame leads back."
            )
        if self.folding.hidden:
            notes.append(folded_note(self.folding))
        if unfolding.has_refolded:
            notes.append("The stacks that were opened first have folded again, to keep it quick.")
        return " ".join(notes)

    def _box_name(self, number: int) -> str:
        part, fold = self.folding.boxes[number], self._folds.get(number)
        if fold and part.is_folded:
            return f"stack {fold.start} {fold.end}"
        return f"block {cfg.blocks(self._unfolding.batch).rows[part.blocks[0]]}"

    def _targets(self) -> Iterator[Target]:
        unfolding = self._unfolding
        for number, box in self.layout.clusters.items():
            fold, label = self._opened[number], self._model.clusters[number].label
            place = Box(box.x + 4, box.y + 3, metrics.width(label, metrics.SMALL_SIZE) + 10, 18)
            name, first = f"frame {fold.start} {fold.end}", unfolding.first_block(fold)
            yield Target(name, place, "Fold", first, change=partial(unfolding.fold, fold))
        for number, part in enumerate(self.folding.boxes):
            name, node = self._box_name(number), self._model.nodes[number]
            box, stack = self.layout.nodes[number], self._folds.get(number)
            if stack and part.is_folded:
                tip, first = f"Unfold {node.title}", unfolding.first_block(stack)
                yield Target(name, box, tip, first, change=partial(unfolding.unfold, stack))
            else:
                label_at = int(cfg.blocks(unfolding.batch).rows[part.blocks[0]])
                tip = node.title if part.is_folded else node.tooltip
                yield Target(name, box, tip, part.blocks[0], label_at)
                yield from self._lines(part, box)

    def _lines(self, part: Part, box: Box) -> Iterator[Target]:
        unfolding, block = self._unfolding, part.blocks[0]
        shown = self.folding.listed.get(block, [])
        for row, at in enumerate(shown):
            strip = shapes.line_box(box, row)
            if at >= 0:
                yield Target(f"line {at}", strip, f"position {at}", block, at)
            else:
                tip = f"Show {plural(min(-at, LINES_AT_ONCE), 'more instruction')}"
                change = partial(unfolding.open_gap, block, row)
                yield Target(f"gap {shown[row + 1]}", strip, tip, block, change=change)
        if block in unfolding.closable:
            corner = Box(box.x - _HANDLE / 2, box.y - _HANDLE / 2, _HANDLE, _HANDLE)
            change = partial(unfolding.close_lines, block)
            yield Target(f"close {block}", corner, "Show less of this block", block, change=change)
