"""A run on the graph, on the source and as a card, against counts that are worked out by hand."""

import pytest
from helpers.discarding import discarding_shader

import spvnb


@pytest.fixture(scope="module")
def run():
    """Two rows loop 0 + 1 + 2 + 3 + 4 times. In the third, four pixels are discarded at once."""
    return discarding_shader().render(5, 3).run


def nodes(graph):
    return {node.title: node for node in graph._model.nodes}


def arrows(graph):
    titles = {node.key: node.title for node in graph._model.nodes}
    jumps = (edge for edge in graph._model.edges if "count" in edge.data)
    return [(titles[e.source], titles[e.target], e.data["count"], e.label) for e in jumps]


def shader(body, *, notes="", declarations="", entries=""):
    return spvnb.assemble(f"""
        OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        %printing = OpExtInstImport "NonSemantic.DebugPrintf"
        OpMemoryModel Logical GLSL450
        {entries}
        OpEntryPoint GLCompute %main "<b>main" %lane
        OpExecutionMode %main LocalSize 8 1 1
        %format = OpString "<i>%u\x1b"
        OpName %main "main"
        {notes}
        OpDecorate %lane BuiltIn LocalInvocationIndex
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %in = OpTypePointer Input %uint
        %lane = OpVariable %in Input
        {declarations}
        %main = OpFunction %void None %action
        %start = OpLabel
        %index = OpLoad %uint %lane
        {body}
        OpReturn
        OpFunctionEnd
    """)


def test_blocks_and_edges_have_their_counts(run):
    graph = run.cfg()
    counts = {title: node.data["count"] for title, node in nodes(graph).items()}
    assert list(counts.values()) == [15, 35, 24, 11, 0, 11]
    assert [title for title, node in nodes(graph).items() if node.dim] == ["%never"]
    assert [text for text, _ in nodes(graph)["%body"].badges][-2:] == ["24×", "40.0% active"]
    assert sorted(arrows(graph)) == [
        ("%after", "%end", 11, "false 11×"),
        ("%after", "%never", 0, "true 0×"),
        ("%body", "%header", 20, "20×"),
        ("%header", "%after", 11, "false 11×"),
        ("%header", "%body", 24, "true 24×"),
        ("%never", "%end", 0, ""),
        ("%start", "%header", 15, ""),
    ]
    assert "Faded blocks never ran" in graph._repr_html_()
    assert [count for _, count in run.cfg("shade").to_networkx().nodes("count")] == [24, 4, 20]


def test_either_figure_shades_the_blocks(run):
    assert nodes(run.cfg())["%body"].shade == 24 / 35
    assert nodes(run.cfg(color="active_share"))["%body"].shade == pytest.approx(0.6)
    with pytest.raises(spvnb.SpirvError, match="no color 'cost'; choose from count, active_share"):
        run.cfg(color="cost")


def test_folded_blocks_keep_the_traffic_between_them(run):
    graph = run.cfg(max_blocks=4)
    assert "≤ 35×" in [text for text, _ in nodes(graph)["loop %header"].badges]
    assert [count for source, _, count, _ in arrows(graph) if source == "loop %header"] == [11]
    assert len(graph.to_networkx()) == 6
    assert ("%header", "%after", 11, "false 11×") in arrows(run.cfg(within="body"))


def test_arrows_to_one_target_share_a_count():
    body = """OpSelectionMerge %end None
        OpSwitch %index %end 1 %end 2 %two
        %two = OpLabel
        OpBranch %end
        %end = OpLabel"""
    labels = [label for *_, label in arrows(shader(body).run().cfg())]
    assert labels == ["default 7× in all", "case 1 7× in all", "case 2 1×", ""]


def test_the_graph_is_of_the_entry_point_that_ran():
    other = "%other = OpFunction %void None %action\n%only = OpLabel\nOpReturn\nOpFunctionEnd"
    module = shader("", entries='OpEntryPoint Vertex %other "other"', declarations=other)
    run = module.run(stage="GLCompute")
    assert (module.cfg()._model.title, run.cfg()._model.title) == ("other", "main")
    assert all(node.dim for node in nodes(run.cfg("other")).values())
    assert "<svg" in run.cfg("other")._repr_html_()


def test_lines_have_their_steps_and_how_often_they_ran(run):
    lines = {
        int(line.split("|")[0].split()[-1]): line
        for line in repr(run.source_view()).splitlines()[3:]
    }
    # The label, the call and the store, of which four invocations do not reach the last.
    assert lines[7].split()[:4] == [str(24 + 24 + 20), "##", "24×", "40.0%"]
    assert lines[6].split()[2] == "35×"
    assert lines[9].split()[:2] == ["0", "9"]
    assert lines[5].split()[0] == "5"
    table = run.source_view().table
    assert table["count"].sum() == run.instructions["count"].sum()
    assert run.source_view("shade").table.groupby("line")["count"].max().tolist() == [24, 20]
    html = run.source_view()._repr_html_()
    assert html.count('<tr class="sv-dim">') == 1
    assert "&lt;b&gt;&amp;" in html


def test_a_source_in_which_nothing_ran():
    other = """%other = OpFunction %void None %action
        %only = OpLabel
        OpLine %format 3 0
        OpReturn
        OpFunctionEnd"""
    view = shader("", declarations=other).run().source_view()
    assert "steps: 0" in repr(view)
    assert "steps: 0" in view._repr_html_()
    with pytest.raises(spvnb.SpirvError, match="no instruction has a source line"):
        shader("").run().source_view()


def test_the_summary(run):
    assert repr(run).splitlines() == [
        "<spvnb.Run of 'rows.spv', Fragment 'main': "
        "15 invocations, 612 steps, 46.4% active, 4 discarded>",
        "outputs of invocation 0:",
        "  color = 0.0",
    ]
    assert "<b>612</b> steps" in run._repr_html_()


def buffer_writer(length, body):
    return shader(
        body,
        notes="""OpName %data "<u>data"
            OpDecorate %array ArrayStride 4
            OpDecorate %block BufferBlock
            OpMemberDecorate %block 0 Offset 0""",
        declarations=f"""%length = OpConstant %uint {length}
            %array = OpTypeArray %uint %length
            %block = OpTypeStruct %array
            %to_block = OpTypePointer Uniform %block
            %to_uint = OpTypePointer Uniform %uint
            %bool = OpTypeBool
            %no = OpConstantFalse %bool
            %data = OpVariable %to_block Uniform""",
    )


STORE = "%place = OpAccessChain %to_uint %data %zero %index\nOpStore %place %index"


def test_the_summary_is_bounded_and_escaped():
    body = f"{STORE}\n%printed = OpExtInst %void %printing DebugPrintf %format %index"
    run = buffer_writer(7, body).run(groups=100)
    text, html = repr(run), run._repr_html_()
    assert "[0, 1, 2, 3, 4, 5, 6]" in text
    assert len(repr(buffer_writer(10**6, STORE).run())) < 300
    assert "out_of_bounds at position" in text
    assert text.endswith("  [4] <i>4\\x1b\n  and 795 more")
    assert "800 printed lines" in html
    assert "Showing the first 5 of 800 rows" in html
    assert not any(raw in html for raw in ("<b>main", "<i>", "<u>", "\x1b"))


def test_an_output_that_cannot_be_had_does_not_spoil_the_summary():
    body = f"""OpSelectionMerge %end None
        OpBranchConditional %no %never %end
        %never = OpLabel
        {STORE}
        OpBranch %end
        %end = OpLabel"""
    assert "the memory limit is" in repr(buffer_writer(1 << 29, body).run())


def test_explore_opens_an_invocation(run):
    assert run.explore(3).invocation == 3
    with pytest.raises(spvnb.SpirvError, match="invocations go from 0 to 14, so there is no 15"):
        run.explore(15)
