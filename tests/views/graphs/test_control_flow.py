"""`module.cfg` and `spvnb cfg`: what is drawn, and that a large function stays small."""

import re

import networkx
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers.shapes_of_code import chain, function, jumping, long_block, nest, switch
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.cli.cfg import command
from spvnb.views.graphs.engine.metrics import plain


def nodes(graph):
    return {node.key: node for node in graph._model.nodes}


def code(node):
    return [plain(line).strip() for line in node.lines]


def blocks_in(node):
    return int(node.badges[0].text.split()[0].replace(",", "")) if node.folded else 1


def test_a_loop_has_its_marks_and_boxes(loop):
    graph = loop.cfg()
    model, edges = (
        graph._model,
        {(e.source, e.target, e.data["kind"]): e for e in graph._model.edges},
    )
    assert edges[12, 14, "merge"].style == "dashed"
    assert edges[12, 15, "continue"].style == "dotted"
    assert (edges[16, 13, "true"].label, edges[16, 14, "false"].label) == ("true", "false")
    assert [key for key, edge in edges.items() if edge.back] == [(15, 12, "branch")]
    assert [(box.key, box.label, box.parent) for box in model.clusters] == [
        *((12, "loop", None), (13, "selection", 12), (27, "selection", 12))
    ]
    assert [nodes(graph)[key].cluster for key in (6, 16, 26, 32, 14)] == [None, 12, 13, 27, None]
    assert [nodes(graph)[key].badges[-1].text for key in (6, 14)] == ["entry", "return"]
    assert code(nodes(graph)[26]) == ["OpBranch %15"]
    assert code(nodes(loop.cfg(debug=True))[26]) == ["OpLine %1 10 0", "OpBranch %15"]
    assert not any(node.lines for node in loop.cfg(instructions=False)._model.nodes)


def test_cases_are_labelled(examples):
    edges = examples["teaching/switch.frag.spv"].cfg()._model.edges
    assert [e.label for e in edges if e.label] == ["default", "case 0", "case 1", "case 2"]


def test_highlight_and_shade(loop, examples):
    store = loop.instructions.query("block == 33 and opcode == 'OpStore'").position
    sizes = loop.blocks.set_index("id").num_instructions
    drawn = nodes(loop.cfg(highlight="%26", highlight_positions=store, shade=sizes))
    assert {key for key, node in drawn.items() if node.highlight} == {26, 33}
    assert [code(drawn[33])[line] for line in drawn[33].marked] == ["OpStore %sum %37"]
    assert (drawn[sizes.idxmin()].shade, drawn[sizes.idxmax()].shade) == (0, 1)
    calls = examples["teaching/call.frag.spv"]
    is_product = calls.instructions.opcode == "OpFMul"
    for product in (is_product, calls.instructions[is_product]):
        assert calls.cfg(highlight_positions=product)._model.title == "square"
    assert "It calls hypotenuse" in repr(calls.cfg())


def test_blocks_are_named_by_a_mask_or_by_rows(loop, examples):
    blocks = loop.blocks
    mask = blocks.merge_block > 0  # null where there is none
    everywhere = examples.blocks.query("merge_block.notna()")
    for headers in (mask, blocks[mask], everywhere):
        drawn = nodes(loop.cfg(highlight=headers))
        assert {key for key, node in drawn.items() if node.highlight} == set(blocks.id[mask])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"highlight": 999}, "no block has the id 999"),
        ({"highlight_positions": [-1]}, "there is no position -1"),
        ({"highlight_positions": 0}, "lies in a block of 'main'"),
        ({"shade": pd.Series([1.0, 2.0])}, "ids of blocks as its index"),
        ({"shade": pd.Series(range(10))}, "ids of blocks as its index"),
        ({"highlight": [True, False]}, "a mask needs a flag for each of"),
        ({"shade": {6: "much"}}, "one number for each block"),
        ({"within": 6}, "%6 is in no loop or selection"),
        ({"max_blocks": 0}, "max_blocks must be"),
    ],
)
def test_wrong_options_are_explained(loop, options, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        loop.cfg(**options)


def test_odd_functions(build):
    assert "no body" in build(function([])).cfg()._repr_html_()
    dead = nodes(build(jumping([[1], [1], []])).cfg())
    assert [node.dim for node in dead.values()] == [False, False, True]
    ending = nodes(build(function(["%10 = OpLabel", "OpTerminateRayKHR"])).cfg())[10]
    assert [badge.text for badge in ending.badges] == ["entry", "exit"]


@pytest.mark.parametrize(
    ("shape", "size", "deep"), [(chain, 20_000, 12_345), (switch, 1000, 500), (nest, 1000, 100)]
)
def test_a_large_function_folds_and_unfolds(build, shape, size, deep):
    module = build(shape(size))
    graph = module.cfg()
    assert len(nodes(graph)) <= 40
    assert sum(map(blocks_in, nodes(graph).values())) == len(module.blocks)
    assert "folded" in repr(graph)
    assert len(graph._repr_html_()) < 300_000
    assert code(nodes(module.cfg(unfold=deep))[deep])
    marked = nodes(module.cfg(highlight=deep))
    assert len(marked) <= 40
    assert sum(node.highlight for node in marked.values()) == 1
    suggested = int(re.search(r"unfold=(\d+)", repr(graph))[1])
    assert not nodes(module.cfg(unfold=suggested))[suggested].folded


def test_the_note_advises_only_what_is_quick(build):
    assert "max_blocks=None all" in repr(build(nest(30)).cfg())
    module = build(nest(400))
    note = module.cfg()._model.note
    assert "max_blocks=None" not in note
    assert "all 801 can take minutes" in note
    header = int(re.search(r"within=(\d+)", note)[1])
    assert nodes(module.cfg())[header].folded
    assert not nodes(module.cfg(within=header))[header].folded


def test_the_command_advises_its_own_flags(build, tmp_path):
    data, picture = build(chain(400)).to_bytes(), tmp_path / "chain.html"
    assert CliRunner().invoke(command, ["-o", str(picture)], input=data).exit_code == 0
    page = picture.read_text(encoding="utf-8")
    assert "A higher --max-blocks opens more, and 0 all. Laying out all 400 can take" in page


def test_a_long_layout_is_announced(build):
    with pytest.warns(spvnb.SpirvWarning, match="301 nodes and 300 edges can take minutes"):
        build(chain(301)).cfg(max_blocks=None, instructions=False)._repr_html_()


def test_within_draws_one_construct_and_its_ways_out(loop):
    drawn = nodes(loop.cfg(within=32))
    assert {key: node.dim for key, node in drawn.items()} == {
        27: False,
        32: False,
        33: True,
        14: True,
    }


def test_a_long_block_keeps_its_ends_and_what_is_highlighted(build):
    module = build(long_block(20_000))
    lines = code(nodes(module.cfg(highlight_positions=module.definition(9000).position))[10])
    assert len(lines) <= 31
    assert (lines[0], lines[-1]) == ("%11 = OpIAdd %uint %6 %6", "OpReturn")
    assert "%9000 = OpIAdd %uint %8999 %6" in lines
    gaps = [int(line.split()[1].replace(",", "")) for line in lines if line.startswith("…")]
    assert len(lines) - len(gaps) + sum(gaps) == 20_001


@st.composite
def tangles(draw):
    size = draw(st.integers(2, 30))
    return [draw(st.lists(st.integers(1, size - 1), max_size=4)) for _ in range(size)]


@given(tangles(), st.integers(1, 20))
def test_folding_loses_no_block_and_networkx_no_edge(build, successors, limit):
    graph = build(jumping(successors)).cfg(max_blocks=limit)
    assert len(nodes(graph)) <= limit
    assert sum(map(blocks_in, nodes(graph).values())) == len(successors)
    jumps = [(10 + a, 10 + b) for a, targets in enumerate(successors) for b in targets]
    assert sorted(graph.to_networkx().edges()) == sorted(jumps)


@given(tangles())
def test_dominator_trees_are_those_of_networkx(build, successors):
    module = build(jumping(successors))
    flow = networkx.DiGraph(module.cfg().to_networkx())
    exits = [("end", node) for node, degree in flow.out_degree if not degree]
    backward = networkx.DiGraph([*flow.reverse().edges, *exits, ("end", "end")])
    for post, graph, root in ((False, flow, 10), (True, backward, "end")):
        parents = networkx.immediate_dominators(graph, root)
        expected = {(up, node) for node, up in parents.items() if up not in (node, "end")}
        assert set(module.dominator_tree(post=post, max_blocks=2).to_networkx().edges) == expected
