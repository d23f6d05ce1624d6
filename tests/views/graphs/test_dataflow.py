"""`module.dataflow`, against the SSA form that spirv-opt makes and against worked cases."""

import networkx
import pytest
from helpers.shapes_of_code import long_block

import spvnb

CARRIERS = {"OpLoad", "OpStore", "OpPhi", "OpVariable", "OpUndef", "OpAccessChain", "OpCopyObject"}
SHADER = """#version 450
layout(location = 0) in float a;
layout(location = 1) in float b;
layout(location = 2) in float c;
layout(location = 3) flat in int i;
layout(location = 0) out float result;
float kept;
void set(out float to, float from) { to = from; }
void keep() { kept = c; }
void main() { %s }
"""


def computed(graph):
    nodes = graph.to_networkx().nodes.values()
    return {node["result_id"] for node in nodes if node["opcode"] not in CARRIERS}


@pytest.mark.parametrize("name", ["phi", "switch", "for", "while", "do_while", "break_continue"])
def test_values_pass_through_variables_as_through_phis(examples, tool, name):
    module = examples[f"teaching/{name}.frag.spv"]
    ssa = spvnb.read(tool("spirv-opt", "--ssa-rewrite", "-", "-o", "-", data=module.to_bytes()))
    values = computed(module.dataflow("result"))
    assert values
    for value in (*values, "result"):
        assert computed(module.dataflow(value)) == computed(ssa.dataflow(value))


@pytest.mark.parametrize(
    ("body", "inputs"),
    [
        ("float x = a; x = b; result = x;", "b"),
        ("float x = a; result = x; x = b;", "a"),
        ("float x = a; if (c > 0.) x = b; result = x;", "ab"),
        ("float x = a; if (i > 0) x = b; else x = c; result = x;", "bc"),
        ("float x = a; for (int n = 0; n < 2; n++) { result = x; x = b; }", "ab"),
        ("vec2 v; v.x = a; v.y = b; result = v.y;", "b"),
        ("vec2 v = vec2(a); v.x = b; result = v.x;", "b"),
        ("vec2 v = vec2(c); v.x = a; v.x = b; result = length(v);", "bc"),
        ("float s[2]; s[0] = a; s[i] = b; result = s[0];", "abi"),
        ("float s[2]; s[0] = a; s[1] = b; result = s[i];", "abi"),
        ("float x; set(x, b); result = x;", "b"),
        ("keep(); result = kept;", "c"),
        ("float x; modf(a, x); result = x;", "a"),
    ],
)
def test_which_inputs_reach_the_result(tool, body, inputs):
    flags = "-fshader-stage=frag", "-", "-o", "-"
    module = spvnb.read(tool("glslc", *flags, data=(SHADER % body).encode()))

    def labels(graph):
        return {node["label"][1:] for node in graph.to_networkx().nodes.values()}

    assert labels(module.dataflow("result")) & set("abci") == set(inputs)
    feeding = {name for name in "abci" if "result" in labels(module.dataflow(name, forward=True))}
    assert feeding == set(inputs)


def test_only_what_goes_round_a_loop_is_a_back_edge(examples):
    graph = examples["teaching-opt/for.frag.spv"].dataflow("result").to_networkx()
    back = [(a, b) for a, b, is_back in graph.edges(data="back") if is_back]
    assert [graph.nodes[target]["opcode"] for _, target in back] == ["OpPhi", "OpPhi"]
    graph.remove_edges_from(back)
    assert networkx.is_directed_acyclic_graph(graph)


def test_limits(build):
    module = build(long_block(300))
    assert "40 nodes" in repr(module.dataflow(310))
    assert "Cut short" in module.dataflow(310)._repr_html_()
    assert len(module.dataflow(310).to_networkx()) == 301
    assert computed(module.dataflow(100, forward=True, depth=2)) == {100, 101, 102}
    with pytest.raises(spvnb.SpirvError, match="OpLabel is not a value"):
        module.dataflow(10)


def test_a_value_is_followed_through_blocks_that_leave_memory_alone():
    """One arm stores; along the other the initial value arrives, and the stored one leaves."""
    idle = "".join(f"OpBranch %idle{n} %idle{n} = OpLabel\n" for n in range(3))
    module = spvnb.assemble(f"""
        %void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %flag = OpUndef %bool
        %pointer = OpTypePointer Private %bool %1 = OpVariable %pointer Private
        %main = OpFunction %void None %fn %entry = OpLabel {idle}
        OpBranchConditional %flag %arm %merge
        %arm = OpLabel %2 = OpLogicalNot %bool %flag OpStore %1 %2 OpBranch %merge
        %merge = OpLabel %3 = OpLoad %bool %1 {idle.replace("idle", "late")}
        OpReturn OpFunctionEnd""")

    def ends(graph):
        return {node["result_id"] for node in graph.to_networkx().nodes.values()} - {None}

    assert ends(module.dataflow(3, depth=2)) == {1, 2, 3}
    assert ends(module.dataflow(2, forward=True)) == {1, 2, 3}
