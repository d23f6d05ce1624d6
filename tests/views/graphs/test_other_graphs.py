"""Call graphs and type graphs, and what holds for every graph of a module."""

import contextlib
import random
from xml.etree import ElementTree

import pytest
from browser import OVERFLOWS, THEMES, chromium, show
from helpers.shapes_of_code import function

import spvnb

NAME = '<script>"a\\N{b}'
QUOTED = '"' + NAME.replace("\\", "\\\\").replace('"', '\\"') + '"'


def labelled(graph):
    network = graph.to_networkx()
    names = network.nodes(data="label")
    return {(names[a], names[b]): label for a, b, label in network.edges(data="label")}


def test_calls_are_counted(examples):
    module = examples["teaching/call.frag.spv"]
    assert labelled(module.call_graph()) == {
        ("main", "hypotenuse"): "",
        ("hypotenuse", "square"): "2 calls",
    }
    assert len(module.call_graph("hypotenuse").to_networkx()) == 2
    assert "Cut short at 2 functions" in repr(module.call_graph(max_functions=2))


def test_recursion_imports_and_functions_that_nothing_calls(build):
    text = function(["%10 = OpLabel", "%11 = OpFunctionCall %2 %1", "OpReturn"])
    model = build(f"{text}%20 = OpFunction %2 None %3\nOpFunctionEnd").call_graph()._model
    assert [(edge.source, edge.target, edge.back) for edge in model.edges] == [(1, 1, True)]
    assert [(node.key, node.dim) for node in model.nodes] == [(1, False), (20, True)]


def test_the_type_of_a_variable(examples):
    module = examples["teaching/layout_std140.comp.spv"]
    block = module.instructions.query("opcode == 'OpVariable'").result_id.iloc[0]
    edges = labelled(module.type_graph(block))
    assert edges["Particle", "mat3x3<f32>"] == "rotation"
    assert {("ptr<StorageBuffer, Data>", "Data"), ("mat3x3<f32>", "vec3<f32>")} <= edges.keys()
    assert "stride 16" in module.type_graph("Particle")._repr_html_()
    assert set(module.type_graph().to_networkx()) == set(module.types.id)
    with pytest.raises(spvnb.SpirvError, match="OpLabel is no type"):
        module.type_graph(module.blocks.id[0])


@pytest.fixture(scope="module")
def named(build):
    """Every graph of a module in which everything has an awkward name."""
    names = "".join(f"OpName %{each} {QUOTED}\n" for each in (1, 10, 20, 22))
    names += f"OpMemberName %20 0 {QUOTED}\n%20 = OpTypeStruct %7\n%21 = OpTypePointer Function %20"
    body = ["%10 = OpLabel", "%22 = OpVariable %21 Function", "%23 = OpLoad %20 %22", "OpReturn"]
    module = build(function(body, names))
    graphs = module.cfg(), module.dominator_tree(), module.call_graph(), module.type_graph(20)
    return module, (*graphs, module.dataflow(23))


def test_names_stay_text(named, tool, tmp_path):
    module, graphs = named
    for graph in graphs:
        graph.save(tmp_path / "graph.svg")
        drawn = tool("dot", "-Tsvg", data=graph.dot.source.encode())
        for svg in ((tmp_path / "graph.svg").read_bytes(), drawn):
            assert NAME in "".join(ElementTree.fromstring(svg).itertext())
    for shown in (*graphs, module.definition(22)):
        assert "&lt;script&gt;" in shown._repr_html_()
        assert "<script" not in shown._repr_html_()


@pytest.mark.parametrize("has_dot", [True, False])
def test_no_text_overflows_in_chromium(examples, named, need, has_dot, monkeypatch, tmp_path):
    need("dot")
    module, path = examples["slang/materials.frag.spv"], need("chromium")
    with monkeypatch.context() as patch:
        if not has_dot:
            patch.setenv("PATH", str(tmp_path))
        sizes = module.blocks.set_index("id").num_instructions
        graphs = [module.cfg(shade=sizes), module.cfg(max_blocks=4), module.type_graph()]
        graphs += [examples["glsl/pbr.frag.spv"].call_graph(), named[0].dataflow(23)]
        content = "".join(str(graph._repr_html_()) for graph in graphs)
    with chromium(path) as browser:
        for theme in THEMES:
            overflows = show(browser, content, theme).evaluate(OVERFLOWS)
            assert len(overflows) > 100
            assert [text for text, excess in overflows if excess > 0.5] == []


def test_modules_with_scrambled_ids_get_an_answer_or_an_error(examples):
    chance, answers = random.Random(4), 0
    sound = [module for module in examples if module.name.startswith("teaching")][::3]
    for module in sound:
        words, ids = module.words.copy(), module.instructions.result_id.dropna().tolist()
        operands = module.operands.merge(module.instructions[["position", "offset"]])
        operands["at"] = operands.groupby("position").num_words.cumsum() + operands.offset
        for at in chance.sample(operands.query("kind == 'IdRef'")["at"].tolist(), 3):
            words[at] = chance.choice(ids)
        for step in (
            lambda m, _: (m.types, m.constants, m.decorations),
            lambda m, _: (m.cfg(max_blocks=3).dot, m.dominator_tree().dot, m.call_graph().dot),
            lambda m, any_id: (m.definition(any_id), m.uses(any_id), m.type_graph(any_id).dot),
            lambda m, any_id: (m.dataflow(any_id).dot, m.dataflow(any_id, forward=True).dot),
        ):
            with contextlib.suppress(spvnb.SpirvError):
                step(spvnb.read(words.tobytes()), chance.choice(ids))
                answers += 1
    assert answers > 2 * len(sound)
