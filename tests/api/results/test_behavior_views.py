"""Uniformity in the listing, `why_divergent`, and cost in the source view."""

import re

import pytest
from click.testing import CliRunner
from helpers.divergent import divergent_shader, positions_of

import spvnb
from spvnb.cli import main

INDEXED = {
    "annotations": "OpDecorate %index BuiltIn LocalInvocationIndex",
    "entries": 'OpEntryPoint GLCompute %main "main" %index\nOpExecutionMode %main LocalSize 8 1 1',
    "globals": "%in = OpTypePointer Input %uint\n%index = OpVariable %in Input",
}


@pytest.fixture(scope="module")
def module():
    return divergent_shader()


def test_the_listing_comments_on_values_blocks_and_branches(module):
    listing = module.disassemble(uniformity=True)
    for text in (str(listing), repr(listing["main"])):
        assert re.search(r"%i = OpPhi .*; uniform\n", text)
        assert re.search(r"%x = OpCompositeExtract .*; divergent\n", text)
        assert re.search(r"%inside = OpLabel +; control: divergent\n", text)
        assert re.search(r"%after = OpLabel +; control: uniform\n", text)
        assert re.findall(r"%inside %after +; (.*)", text) == ["branch: divergent"]
        assert text.count("branch:") == 1
    assert spvnb.assemble(listing) == spvnb.assemble(module.disassemble())
    printed = CliRunner().invoke(main, ["dis", "--uniformity"], input=module.to_bytes())
    assert printed.stdout == str(listing)


def test_the_view_of_the_listing_names_the_levels_of_the_table(module):
    html = module.disassemble(uniformity=True)._repr_html_()
    shown = re.findall(r'<u> *(\d+) </u><span class="sv-level[^>]*> (\w+)', html)
    table = module.uniformity.query("opcode != 'OpLabel'").dropna(subset="value")
    assert {int(at): level for at, level in shown} == table.set_index("position")["value"].to_dict()
    assert "control: divergent" in html
    assert "sv-level" not in module.disassemble()._repr_html_()


def test_an_excerpt_that_starts_inside_a_block_names_its_control(module):
    (sample,) = positions_of(module, "OpImageSampleImplicitLod")
    assert "; divergent, control: divergent" in str(module.disassemble(uniformity=True)[sample])


def test_control_leads_through_the_branch_to_the_input(module, rows):
    why = module.why_divergent("OpImageSampleImplicitLod", of="control")
    assert rows(why.table, "opcode line") == [
        ("OpImageSampleImplicitLod", 6),
        ("OpBranchConditional", 5),
        ("OpFOrdLessThan", 5),
        ("OpLoad", 5),
        ("OpVariable", None),
    ]
    assert (why.of, why.level, len(why)) == ("control", "divergent", 5)
    for text in (repr(why), why._repr_html_()):
        assert all(reason in text for reason in why.table["reason"])
        assert "edge.frag:5" in text
        assert "no source line" in text
    assert "// &lt;b&gt;&amp;" in why._repr_html_()


def test_the_default_is_whichever_varies_more(module):
    assert module.why_divergent("x").of == "value"
    assert module.why_divergent(positions_of(module, "OpStore")[-1]).of == "control"
    assert 'of="control" shows why' in repr(module.why_divergent("OpImageSampleImplicitLod"))


def test_a_branch_is_explained_by_its_condition(module):
    counted, divergent = map(module.why_divergent, positions_of(module, "OpBranchConditional"))
    assert (counted.level, len(counted)) == ("uniform", 0)
    assert divergent.table["position"].iloc[0] == divergent.position
    assert divergent.table["instruction"].iloc[-1].startswith("%uv = OpVariable")


@pytest.mark.parametrize(
    ("wanted", "of", "said"),
    [
        ("i", None, "does not vary: it is uniform"),
        ("x", "control", "does not vary: it is uniform"),
        ("OpStore", "value", "has no value"),
        ("uv", "control", "is in no block"),
        (0, None, "does not vary"),
    ],
)
def test_what_does_not_vary_is_said_to(module, wanted, of, said):
    why = module.why_divergent(wanted, of=of)
    assert said in repr(why)
    assert said in why._repr_html_()
    assert why.table.empty
    assert list(why.table) == list(module.why_divergent("x").table)


def test_a_branch_on_what_left_a_divergent_loop_varies(assembled):
    body = """%id = OpLoad %uint %index
    OpBranch %loop
    %loop = OpLabel
    %i = OpPhi %uint %c0 %start %next %loop
    %next = OpIAdd %uint %i %c1
    %early = OpULessThan %bool %i %c2
    %more = OpULessThan %bool %i %id
    OpLoopMerge %left %loop None
    OpBranchConditional %more %loop %left
    %left = OpLabel
    OpSelectionMerge %end None
    OpBranchConditional %early %then %end
    %then = OpLabel
    OpBranch %end
    %end = OpLabel"""
    module = assembled(**INDEXED, body=body)
    why = module.why_divergent(positions_of(module, "OpBranchConditional")[-1])
    assert why.level == "divergent"
    assert why.table["position"].iloc[0] == why.position
    assert "from a loop" in repr(why)
    assert why.table["opcode"].iloc[-1] == "OpVariable"


def test_a_long_chain_keeps_its_ends(assembled):
    long = assembled(
        **INDEXED,
        body="%v0 = OpLoad %uint %index\n"
        + "".join(f"%v{n + 1} = OpIAdd %uint %v{n} %c1\n" for n in range(300)),
    )
    why = long.why_divergent(-3)
    assert len(why.table) == 302
    for text in (repr(why), why._repr_html_()):
        assert "262 more steps" in text
        assert text.count("OpIAdd") == 38
        assert "OpVariable" in text


def test_wrong_questions_are_refused(module):
    with pytest.raises(spvnb.SpirvError, match="of must be"):
        module.why_divergent(0, of="both")
    with pytest.raises(spvnb.SpirvError, match="there is no position 999"):
        module.why_divergent(999)
    with pytest.raises(spvnb.SpirvError, match="there is no color 'uniformity'"):
        module.source_view(color="uniformity")


@pytest.mark.parametrize(("color", "figure"), [("cost", "weighted_operations"), ("alu", "alu")])
def test_source_lines_show_the_figures_of_the_table(module, color, figure):
    view, table = module.source_view(color=color), module.line_costs.set_index("line")[figure]
    in_text = re.findall(r"(?m)^ *(\d+) #+ +(\d+) \|", repr(view))
    in_html = re.findall(r'sv-heat-live" .*?>(\d+)</td>.*?>(\d+)</td>', view._repr_html_())
    assert in_text == in_html
    assert {int(line): int(value) for value, line in in_text} == table[table > 0].to_dict()
    assert "// &lt;b&gt;&amp;" in view._repr_html_()


def test_a_figure_that_no_line_has_shades_nothing(module):
    view = module.source_view(color="atomics")
    assert "#" not in repr(view)
    assert "atomics: 0 on these lines" in view._repr_html_()
