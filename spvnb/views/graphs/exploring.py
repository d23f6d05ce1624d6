"""The part of a graph that is nearest to its roots, small enough to draw."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from spvnb.views.core.html import plural
from spvnb.views.graphs.engine import Badge, Node

EDGES_PER_NODE = 3
"""Layout time grows with edges, so a limit on nodes limits those too."""


@dataclass
class Explored:
    nodes: dict[int, list[int]] = field(default_factory=dict)
    """In the order found, each with those of its neighbours that have an edge."""
    missing: dict[int, int] = field(default_factory=dict)
    """For a node with further neighbours, how many."""
    is_cut: bool = False
    """Was the limit reached?"""

    @property
    def edges(self) -> list[tuple[int, int]]:
        return [(node, other) for node, others in self.nodes.items() for other in others]

    def marked(self, key: int, node: Node) -> Node:
        """The node, as a stack with a count if the graph goes on beyond it."""
        if key not in self.missing:
            return node
        badge = Badge(f"+{self.missing[key]:,} more")
        return replace(node, folded=True, badges=[*node.badges, badge])

    def note(self, noun: str, option: str) -> str:
        if not self.is_cut:
            return ""
        advice = f"A higher {option} draws more, though many hundreds can take minutes."
        return f"Cut short at {plural(len(self.nodes), noun)}. {advice}"

    def closing_edges(self) -> set[tuple[int, int]]:
        """Edges that close a cycle. Without them there is none."""
        closing, is_open = set(), {}
        for root in self.nodes:
            path = [] if root in is_open else [(root, iter(self.nodes[root]))]
            while path:
                node, others = path[-1]
                other = next(others, None)
                is_open[node] = other is not None
                if other is None:
                    path.pop()
                elif other not in is_open:
                    path.append((other, iter(self.nodes[other])))
                elif is_open[other]:
                    closing.add((node, other))
        return closing


def explore(
    roots: Iterable[int],
    neighbours: Callable[[int], Sequence[int]],
    limit: int | None,
    depth: int | None = None,
) -> Explored:
    """Breadth first from each root in turn, to at most `limit` nodes and `depth` steps."""
    found = Explored()
    most = float("inf") if limit is None else limit
    spare_edges = most * (EDGES_PER_NODE - 1)
    for root in roots:
        if root in found.nodes:
            continue
        if len(found.nodes) >= most:
            found.is_cut = True
            break
        found.nodes[root] = []
        pending = deque([(root, 0)])
        while pending:
            node, steps = pending.popleft()
            for other in neighbours(node):
                if other in found.nodes and spare_edges > 0:
                    spare_edges -= 1
                elif other not in found.nodes and len(found.nodes) < most and steps != depth:
                    found.nodes[other] = []
                    pending.append((other, steps + 1))
                else:
                    found.missing[node] = found.missing.get(node, 0) + 1
                    found.is_cut |= steps != depth
                    continue
                found.nodes[node].append(other)
    return found
