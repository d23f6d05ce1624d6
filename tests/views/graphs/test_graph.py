"""The graph engine, with Graphviz installed and without: geometry, escaping, files, Chromium."""

import itertools
import math
import pickle
from dataclasses import replace
from xml.etree import ElementTree

import networkx
import pytest
from browser import OVERFLOWS, THEMES, chromium, show
from hypothesis import given, settings
from hypothesis import strategies as st

from spvnb.api.results.graph import Graph
from spvnb.support.errors import SpirvError
from spvnb.views.core import palette
from spvnb.views.graphs.engine import (
    Badge,
    Cluster,
    Edge,
    GraphModel,
    LegendEntry,
    Node,
    Token,
    layout,
)
from spvnb.views.graphs.engine import metrics as text

NAMES = [
    'say "hi"',
    "back\\slash\\N\\l\\",
    "{a|b}",
    "]",
    "<script>alert(1)</script>",
    "&lt; & ]]>",
    "a:b -> c",
    "光源の色",
]
AWKWARD = [*NAMES, "\0\x1b\n\udc80", "W" * 500, "語" * 99, "﷽ 😀 e\u0301", "שלום a", "  a   b ", ""]

LOOP = GraphModel(
    "main",
    [
        Node(1, "entry", badges=[Badge("entry", "good")], lines=[[Token("OpBranch", "opcode")]]),
        Node(2, "header", cluster="loop", shade=0.5, data={"depth": 1}),
        Node(3, "body", cluster="if", folded=True, highlight=True),
        Node(4, "merge", dim=True),
    ],
    [
        Edge(1, 2),
        Edge(2, 3, label="true", weight=0.5),
        Edge(2, 4, label="false"),
        Edge(2, 4, style="dashed", data={"kind": "merge"}),
        Edge(3, 2, back=True),
    ],
    clusters=[Cluster("if", "if", parent="loop"), Cluster("loop", "loop"), Cluster("none", "x")],
    order=[(3, 4)],
    legend=[LegendEntry(kind, sample=kind) for kind in ("edge", "node", "cluster", "shade")],
)


def everywhere(names):
    """A chain that has each name in every place that takes text."""
    return GraphModel(
        names[-1],
        [
            Node(
                name,
                name,
                lines=[[(name, "string")]],
                badges=[Badge(name)],
                tooltip=name,
                cluster=name,
            )
            for name in names
        ],
        [Edge(a, b, label=a, tooltip=a) for a, b in itertools.pairwise([*names, names[0]])],
        clusters=[Cluster(name, name) for name in names],
        legend=[LegendEntry(name) for name in names],
        note=" ".join(names),
    )


def texts(svg):
    found = ElementTree.fromstring(svg).iterfind(".//{*}text")
    return ["".join(element.itertext()).replace("\xa0", " ").strip() for element in found]


def saved(model, path):
    Graph(model).save(path)
    return path.read_text("utf-8")


def gap(point, box):
    x, y = point
    return math.hypot(
        max(box.x - x, 0, x - box.x - box.width), max(box.y - y, 0, y - box.y - box.height)
    )


def holds(outer, inner):
    corners = (inner.x, inner.y), (inner.x + inner.width, inner.y + inner.height)
    return all(gap(corner, outer) == 0 for corner in corners)


@pytest.fixture(params=["dot", "wasm"])
def back_end(request, need, monkeypatch, tmp_path):
    if request.param == "dot":
        need("dot")
    else:
        monkeypatch.setenv("PATH", str(tmp_path))


def test_loop_is_laid_out_in_order_and_nested(back_end):
    placed = layout.lay_out(LOOP)
    entry, header, body, merge = placed.nodes
    assert entry.y < header.y < body.y < merge.y
    assert sorted(placed.clusters) == [0, 1]
    selection, loop = placed.clusters[0], placed.clusters[1]
    assert holds(loop, selection) and holds(selection, body) and holds(loop, header)
    assert not holds(selection, header) and not holds(loop, merge)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.booleans()), max_size=12))
def test_every_arrow_runs_from_its_source_to_its_target(back_end, ends):
    nodes = [Node(key, "node " * key) for key in range(6)]
    edges = [Edge(source, target, back=back) for source, target, back in ends]
    placed = layout.lay_out(GraphModel("", nodes, edges))
    for edge, route in zip(edges, placed.edges, strict=True):
        assert gap(route.curve[0], placed.nodes[edge.source]) < 3
        assert gap(route.tip, placed.nodes[edge.target]) < 3


def test_output_is_deterministic(back_end):
    first = Graph(LOOP)._repr_html_()
    Graph(everywhere(NAMES))._repr_html_()
    assert Graph(LOOP)._repr_html_() == first


def test_names_stay_text_in_svg(back_end, tmp_path):
    shown = texts(saved(everywhere(AWKWARD), tmp_path / "graph.svg"))
    for name in NAMES:  # title, badge, line, edge, cluster and legend
        assert shown.count(name) == 6
    assert r"\x00\x1b\n\udc80" in shown
    assert "W" * 71 + "…" in shown


def test_names_stay_text_when_graphviz_draws_the_dot(tool):
    source = Graph(everywhere(AWKWARD)).dot.source.encode()
    shown = texts(tool("dot", "-Tsvg", data=source))
    for name in NAMES:
        assert shown.count(name) == 5, name


def test_deep_nesting_is_flattened_with_a_note(back_end):
    clusters = [Cluster(depth, "if", parent=depth - 1 if depth else None) for depth in range(5000)]
    graph = Graph(GraphModel("deep", [Node(0, "core", cluster=4999)], clusters=clusters))
    assert "nested over 40 deep" in graph._repr_html_()
    assert graph.dot.source.count("subgraph") == 40


def test_long_node_keeps_its_last_line():
    node = Node(0, "", lines=[[Token(str(number))] for number in range(100)])
    lines = text.content(node, replace(LOOP, max_lines=4)).lines
    assert list(map(text.plain, lines)) == ["0", "1", "… 97 more lines", "99"]


def test_empty_and_huge_graphs_say_so():
    assert "empty" in Graph(GraphModel("none", []))._repr_html_()
    huge = Graph(GraphModel("huge", [Node(key, "") for key in range(3000)]))
    assert "3,000 nodes" in huge._repr_html_() and "<svg" not in huge._repr_html_()


def test_networkx_and_repr():
    graph = Graph(LOOP).to_networkx()
    assert graph.nodes[2] == {"label": "header", "depth": 1}
    assert list(graph.edges()) == [(1, 2), (2, 3), (2, 4), (2, 4), (3, 2)]
    assert graph[2][4][1]["kind"] == "merge"
    assert type(Graph(replace(LOOP, multigraph=False)).to_networkx()) is networkx.DiGraph
    assert repr(Graph(LOOP)) == "<Graph 'main': 4 nodes, 5 edges>"


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        ("svg", b"<svg"),
        ("html", b"<!DOC"),
        ("gv", b"digraph"),
        ("PNG", b"\x89PNG"),
        ("pdf", b"%PDF"),
    ],
)
def test_save(suffix, start, need, tmp_path):
    need("dot")
    Graph(LOOP).save(tmp_path / f"graph.{suffix}")
    assert (tmp_path / f"graph.{suffix}").read_bytes().startswith(start)


def test_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "a.jpg").write_text("old")
    with pytest.raises(SpirvError, match=r"saved as \.svg"):
        Graph(LOOP).save(tmp_path / "a.jpg")
    assert (tmp_path / "a.jpg").read_text() == "old"


# How far each text stands out of the last box drawn before it, and out of the whole picture.


@pytest.fixture(scope="module")
def browser(need):
    with chromium(need("chromium")) as running:
        yield running


@pytest.mark.parametrize("theme", THEMES)
def test_no_text_overflows_in_chromium(browser, back_end, theme, tmp_path):
    model = everywhere(AWKWARD)
    for content in (Graph(model)._repr_html_(), saved(model, tmp_path / "graph.svg")):
        page = show(browser, content, theme)
        overflows = page.evaluate(OVERFLOWS)
        assert len(overflows) == 5 * (len(AWKWARD) - 1)
        assert [(words, excess) for words, excess in overflows if excess > 0.5] == []
        assert page.locator("script").count() == 0
        fill = page.locator(".sv-node text").first.evaluate("text => getComputedStyle(text).fill")
        assert fill == f"rgb{tuple(bytes.fromhex(getattr(palette.THEME['text'], theme)[1:]))}"
        page.close()


@pytest.mark.parametrize("bare", [False, True])
def test_exactly_one_copy_shows_with_styles_and_without(browser, bare):
    page = show(browser, Graph(LOOP)._repr_html_(), bare=bare)
    assert page.locator("img").is_visible() == bare
    assert page.locator(".sv-drawing").is_visible() != bare
    assert page.locator("img").evaluate("image => image.naturalWidth") > 100


def test_wide_drawing_fits_until_full_size_is_asked_for(browser):
    page = show(
        browser, Graph(GraphModel("", [Node(key, "x" * 40) for key in range(9)]))._repr_html_()
    )
    assert page.locator(".sv-drawing").bounding_box()["width"] < 1000
    page.get_by_label("Full size").check()
    assert page.locator(".sv-drawing").bounding_box()["width"] > 2500


def test_every_graph_pickles_whole(examples):
    module = examples["glsl/pbr.frag.spv"]
    graphs = [
        module.cfg(max_blocks=2),
        module.dominator_tree(max_blocks=2),
        module.call_graph(max_functions=2),
        module.type_graph(max_types=2),
        module.dataflow("outColor", max_instructions=2),
    ]
    for graph in graphs:
        again = pickle.loads(pickle.dumps(graph))
        assert again.dot.source == graph.dot.source
        assert list(again.to_networkx().edges) == list(graph.to_networkx().edges)
