"""What a graph shows, as frozen values that know nothing of SPIR-V, layout or drawing.

All text is plain: the engine escapes it and cuts what is too long. A `tone` is the name of a theme
colour; see `Tone`. A `colour` is a "#rrggbb" that serves in both themes, and outweighs the tone.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

Tone = Literal["text", "muted", "accent", "good", "warn", "bad", "violet", "teal"]
Style = Literal["solid", "dashed", "dotted"]


class Token(NamedTuple):
    """A run of code, spaces included. `kind` is a key of `palette.TOKENS`, or "" for plain."""

    text: str
    kind: str = ""


# Tokens, or plain (text, kind) pairs, which are set side by side with nothing between them.
Line = Sequence[tuple[str, str]]


class Badge(NamedTuple):
    """A small label beside a node's title, such as "entry"."""

    text: str
    tone: Tone = "muted"


@dataclass(frozen=True)
class Node:
    """A box with a title, and lines of code below it."""

    key: Hashable  # names the node in edges and in networkx
    title: str
    _: KW_ONLY
    badges: Sequence[Badge] = ()
    lines: Sequence[Line] = ()
    marked: Sequence[int] = ()  # the lines to highlight, from 0; the rest of the body is then plain
    tooltip: str = ""
    tone: Tone | None = None  # colours the border and the title bar, to make the node stand out
    colour: str | None = None
    line_colours: Sequence[str | None] = ()  # of a dot before each line
    highlight: bool = False
    shade: float | None = None  # 0 to 1: how strongly the node is filled
    folded: bool = False  # stands for many nodes, and looks like a stack
    dim: bool = False  # unreachable or unused
    cluster: Hashable | None = None  # the key of the innermost cluster around it
    data: Mapping[str, object] = field(default_factory=dict)  # attributes in networkx


@dataclass(frozen=True)
class Edge:
    """An arrow between the keys of two nodes. There may be several between one pair."""

    source: Hashable
    target: Hashable
    _: KW_ONLY
    label: str = ""
    style: Style = "solid"
    tone: Tone = "muted"
    colour: str | None = None
    back: bool = False  # runs against the graph's direction, and has a double arrowhead
    weight: float | None = None  # 0 to 1: how wide the line is
    tooltip: str = ""
    data: Mapping[str, object] = field(default_factory=dict)  # attributes in networkx


@dataclass(frozen=True)
class Cluster:
    """A labelled box around the nodes and clusters that name it. An empty one is not drawn."""

    key: Hashable
    label: str
    _: KW_ONLY
    parent: Hashable | None = None
    tone: Tone = "muted"


@dataclass(frozen=True)
class LegendEntry:
    """A sample of an edge, a node, a cluster, a highlight or the shades, and what it means."""

    label: str
    _: KW_ONLY
    sample: Literal["edge", "node", "cluster", "highlight", "outline", "shade"] = "edge"
    style: Style = "solid"
    tone: Tone = "muted"
    colour: str | None = None
    back: bool = False
    weight: float | None = None


@dataclass(frozen=True)
class GraphModel:
    """A whole drawing. Earlier nodes and edges tend to be placed further up and left."""

    title: str
    nodes: Sequence[Node]
    edges: Sequence[Edge] = ()
    _: KW_ONLY
    subtitle: str = ""
    clusters: Sequence[Cluster] = ()
    # Pairs of nodes (a, b) with b placed after a, as by an unseen edge: a loop's end and its exit.
    order: Sequence[tuple[Hashable, Hashable]] = ()
    legend: Sequence[LegendEntry] = ()
    note: str = ""  # says what was folded or left out
    direction: Literal["down", "right"] = "down"
    max_columns: int = 72  # longer titles and lines end in an ellipsis
    max_lines: int = 80  # a longer node keeps its first lines and its last, and says so
    multigraph: bool = True  # in networkx; False gives a DiGraph, with one edge for each pair
    data: Mapping[str, object] = field(default_factory=dict)  # graph attributes in networkx
