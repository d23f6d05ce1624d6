"""Small modules whose differences can be worked out by eye."""

import itertools
import re

import pandas as pd
import pytest
from click.testing import CliRunner

import spvnb
from spvnb.cli import main

SHADER = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out
OpExecutionMode %main OriginUpperLeft
%file = OpString "a.frag"
OpSource GLSL 450
OpName %main "main"
OpName %in "in"
OpName %out "out"
OpName %Light "Light"
OpMemberName %Light 0 "power"
OpMemberName %Light 1 "bias"
OpName %light "light"
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %Light Block
OpMemberDecorate %Light 0 Offset 0
OpMemberDecorate %Light 1 Offset 4
OpDecorate %light DescriptorSet 0
OpDecorate %light Binding 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%float = OpTypeFloat 32
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%two = OpConstant %float 2
%Light = OpTypeStruct %float %float
%pLight = OpTypePointer Uniform %Light
%pUniform = OpTypePointer Uniform %float
%pIn = OpTypePointer Input %float
%pOut = OpTypePointer Output %float
%light = OpVariable %pLight Uniform
%in = OpVariable %pIn Input
%out = OpVariable %pOut Output
%main = OpFunction %void None %fn
%100 = OpLabel
%101 = OpAccessChain %pUniform %light %zero
%102 = OpLoad %float %101
%103 = OpLoad %float %in
%104 = OpFSub %float %102 %103
%105 = OpFMul %float %104 %two
%106 = OpFAdd %float %105 %two
OpStore %out %106
OpReturn
OpFunctionEnd
"""
PREAMBLE = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n"


def edited(*replacements, text=SHADER):
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return spvnb.assemble(text)


def diff_of(*replacements, **options):
    return spvnb.diff(edited(), edited(*replacements), **options)


def rows(table, *columns):
    values = table[list(columns)].astype(object)
    return [tuple(row) for row in values.where(values.notna(), None).to_numpy()]


def marked(diff):
    marks = re.findall(r"<mark>(.*?)</mark>", diff._repr_html_())
    return [re.sub(r"<.*?>", "", mark) for mark in marks]


def test_a_changed_constant_is_one_row_however_often_it_is_used():
    diff = diff_of("%float 2", "%float 3")
    assert rows(diff.changes, "change", "function", "before", "after") == [
        ("changed", None, "%float_2 = OpConstant %float 2", "%float_3 = OpConstant %float 3")
    ]
    assert marked(diff) == ["2", "3"]
    assert diff.interface.empty


def test_swapped_operands_are_marked_in_the_first_module_s_numbers():
    diff = diff_of("%102 %103", "%103 %102", "%10", "%20")
    assert rows(diff.changes, "function", "after", "before_id", "after_id", "after_position") == [
        ("main", "%104 = OpFSub %float %103 %102", 104, 204, 39)
    ]
    assert marked(diff) == ["%102", "%103", "%103", "%102"]
    assert (104, 204) in rows(diff.ids, "before_id", "after_id")


def test_an_inserted_instruction_as_unified_text():
    diff = diff_of("OpStore %out %106", "%107 = OpFNegate %float %106 OpStore %out %107", context=1)
    assert str(diff).splitlines()[2:] == [
        "@@ -41 +41 @@ main",
        " %106 = OpFAdd %float %105 %float_2",
        "-OpStore %out %106",
        "+%107' = OpFNegate %float %106",
        "+OpStore %out %107'",
        " OpReturn",
    ]
    assert diff.counts == {"same": 44, "changed": 1, "added": 1, "removed": 0, "moved": 0}


def test_a_moved_instruction_is_one_row_and_its_users_are_the_same():
    load = "%103 = OpLoad %float %in\n"
    diff = diff_of(load, "", "%101 = ", f"{load}%101 = ")
    assert rows(diff.changes, "change", "before_position", "after_position") == [("moved", 38, 36)]
    assert [line[0] for line in str(diff).splitlines() if "%103 =" in line] == [">", "<"]


def test_a_move_and_a_swap_of_the_same_values_are_two_rows():
    load = "%103 = OpLoad %float %in\n"
    diff = diff_of(load, "", "%101 = ", f"{load}%101 = ", "%102 %103", "%103 %102")
    assert rows(diff.changes, "change", "opcode") == [("moved", "OpLoad"), ("changed", "OpFSub")]


def test_the_version_counts_but_the_generator_and_bound_do_not():
    words = edited().words.copy()
    words[2:4] = 7, 5000
    assert not spvnb.diff(edited(), words.tobytes())
    words[1] = 0x10000
    changes = spvnb.diff(edited(), words.tobytes()).changes
    assert rows(changes, "after", "after_position") == [("; Version: 1.0", None)]


def test_an_interface_has_no_order_but_has_members():
    assert not diff_of('"main" %in %out', '"main" %out %in')
    assert marked(diff_of('"main" %in %out', '"main" %out %light')) == ["%in", "%light"]


def test_names_and_lines_count_unless_debug_is_ignored():
    edits = '"bias"', '"shift"', "%103 = ", "OpLine %file 3 0 %103 = "
    assert rows(diff_of(*edits).changes, "change", "opcode") == [
        ("changed", "OpMemberName"),
        ("added", "OpLine"),
    ]
    assert diff_of(*edits).interface.empty
    assert not diff_of(*edits, debug=False)
    assert len(diff_of(*edits, "OpFMul", "OpFDiv", debug=False)) == 1


def test_a_format_string_is_not_debug_information():
    text = SHADER.replace(
        "OpMemoryModel", '%set = OpExtInstImport "NonSemantic.DebugPrintf" OpMemoryModel'
    )
    text = text.replace("OpReturn", "%print = OpExtInst %void %set 1 %file OpReturn")
    diff = spvnb.diff(edited(text=text), edited("a.frag", "%f", text=text), debug=False)
    assert diff.changes.opcode.tolist() == ["OpString"]


def test_twin_types_are_told_apart_by_what_is_built_from_them():
    def module(order, *pairs):
        twins = [f"%{name} = OpTypeStruct %{'f' if name < 'c' else 'i'}" for name in order]
        outer = [f"%{a}{b} = OpTypeStruct %{a} %{b}" for a, b in pairs]
        return spvnb.assemble(
            "\n".join([PREAMBLE, "%f = OpTypeFloat 32 %i = OpTypeInt 32 0", *twins, *outer])
        )

    for order in itertools.permutations("abcd"):
        assert not spvnb.diff(module("abcd", "ac", "bd"), module(order, "bd", "ac"))
    assert spvnb.diff(module("abcd", "ac", "bd"), module("abcd", "ac", "ad"))


def test_the_order_of_a_continued_source_counts():
    def source(*parts):
        continued = " ".join(f'OpSourceContinued "{part}"' for part in parts)
        return edited("GLSL 450", f'GLSL 450 %file "x" {continued}')

    assert spvnb.diff(source("a", "b"), source("b", "a"))


def test_a_word_of_an_unknown_opcode_may_be_an_id():
    text = SHADER.replace("OpReturn", "OpUnknown(30583, 2) 102 OpReturn")
    assert not spvnb.diff(edited(text=text), edited(text=text))
    other = edited("%102", "%x", "%103", "%102", "%x", "%103", text=text)
    assert spvnb.diff(edited(text=text), other).changes.opcode.tolist() == ["OpUnknown(30583)"]


def test_changes_to_the_interface():
    diff = diff_of(
        *("Binding 1", "Binding 3", "1 Offset 4", "1 Offset 16"),
        *("OpCapability Shader", "OpCapability Shader OpCapability Float64"),
        *('"main" %in %out', '"main" %out', "OpLoad %float %in", "OpLoad %float %101"),
    )
    assert set(rows(diff.interface, "change", "kind", "name", "property", "before", "after")) == {
        ("added", "capability", "Float64", None, None, None),
        ("removed", "input", "in", None, "f32, location 0", None),
        ("changed", "uniform_buffer", "light", "binding", "1", "3"),
        ("changed", "uniform_buffer", "light", "size_bytes", "8", "20"),
        ("changed", "member", "light.bias", "offset", "4", "16"),
    }


def test_how_inputs_and_outputs_are_passed_is_part_of_the_interface():
    more = "OpDecorate %in Flat OpDecorate %in Sample OpDecorate %out Index 1 OpDecorate %Light"
    interface = diff_of("OpDecorate %Light", more).interface
    assert rows(interface, "name", "property", "before", "after") == [
        ("in", "qualifiers", None, "Flat, Sample"),
        ("out", "qualifiers", None, "Index 1"),
    ]

    def with_block(decoration):
        return spvnb.assemble(f"""{PREAMBLE} OpEntryPoint Fragment %main "main" %in
            OpMemberDecorate %S 1 {decoration} %f = OpTypeFloat 32 %S = OpTypeStruct %f %f
            %p = OpTypePointer Input %S %in = OpVariable %p Input
            %void = OpTypeVoid %fn = OpTypeFunction %void
            %main = OpFunction %void None %fn %entry = OpLabel OpReturn OpFunctionEnd""")

    interface = spvnb.diff(with_block("Flat"), with_block("Component 2")).interface
    assert rows(interface, "name", "before", "after") == [("_m1", "Flat", "Component 2")]


def test_corpora_are_sent_to_compare(examples):
    with pytest.raises(spvnb.SpirvError, match=r"not a Corpus; see spvnb\.compare"):
        spvnb.diff(examples, examples)


def test_stripping_does_not_change_the_interface(examples):
    for module in list(examples)[::25]:
        interface = spvnb.diff(module, module.remap(spvnb.Remap.STRIP)).interface
        assert set(interface.name) <= {"SPV_KHR_non_semantic_info"}, module.name


@pytest.mark.parametrize("table", ["changes", "interface", "ids"])
def test_tables_keep_their_types_when_empty_and_go_to_parquet(table, tmp_path):
    full, empty = getattr(diff_of("Binding 1", "Binding 2"), table), getattr(diff_of(), table)
    assert full.dtypes.astype(str).to_dict() == empty.dtypes.astype(str).to_dict()
    assert not any(hasattr(pd.DataFrame, name) for name in full.columns)
    full.to_parquet(tmp_path / "table.parquet")
    assert len(pd.read_parquet(tmp_path / "table.parquet")) == len(full)


def test_modules_with_no_instructions():
    bare = edited().words[:5].tobytes()
    assert not spvnb.diff(bare, bare)
    for pair, change in (((bare, edited()), "added"), ((edited(), bare), "removed")):
        diff = spvnb.diff(*pair)
        assert diff.changes.change.tolist() == [change] * 45
        assert "OpFunctionEnd" in diff._repr_html_()


def test_the_view_folds_is_bounded_and_says_so(examples, tmp_path):
    assert "36 equal instructions" in diff_of("%102 %103", "%103 %102")._repr_html_()
    diff = spvnb.diff(examples["glsl/pbr.frag.spv"], examples["slang/pbr.frag.spv"], max_lines=20)
    assert diff._repr_html_().count('<td align="left">') == 2 * 20
    assert "more lines with changes" in diff._repr_html_()
    assert len(repr(diff).splitlines()) < 100
    diff.save(tmp_path / "whole.html")
    assert "more lines with changes" not in (tmp_path / "whole.html").read_text()


def test_a_change_deep_in_a_long_string_is_shown_and_escaped():
    def source(middle):
        return edited("a.frag", "x" * 5000 + middle + "y" * 5000)

    diff = spvnb.diff(source("old"), source("<script>\x1b"))
    assert "old" in marked(diff)[0] and "&lt;script&gt;" in marked(diff)[1]
    assert "\x1b" not in str(diff) and len(str(diff)) < 1000
    assert len(diff.changes.before[0]) > 10_000


def test_a_negative_context_is_refused():
    with pytest.raises(spvnb.SpirvError, match="context must be a whole number from 0, not -1"):
        diff_of(context=-1)


@pytest.mark.parametrize(
    ("arguments", "status", "output"),
    [
        ("a.spv renumbered.spv", 0, ""),
        ("a.spv renamed.spv", 1, '+OpMemberName %Light 1 "shift"'),
        ("a.spv renamed.spv --ignore-debug", 0, ""),
        ("a.spv renamed.spv --interface", 0, ""),
        ("a.spv rebound.spv --interface", 1, "light of Fragment main: binding 1 -> 2"),
        ("a.spv rebound.spv -q", 1, "a.spv and rebound.spv differ: 1 changed, 44 same"),
        ("a.spv rebound.spv -o out.html", 1, ""),
        ("a.spv rebound.spv -o nowhere/out.txt", 2, "cannot write"),
        ("a.spv missing.spv", 2, "missing.spv"),
        ("a.spv cut.spv", 2, "cut.spv"),
        ("a.spv", 2, "Missing argument"),
    ],
)
def test_the_command_exits_as_diff_does(arguments, status, output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edited().save("a.spv")
    edited("%10", "%20").save("renumbered.spv")
    edited('"bias"', '"shift"').save("renamed.spv")
    edited("Binding 1", "Binding 2").save("rebound.spv")
    (tmp_path / "cut.spv").write_bytes(edited().to_bytes()[:-6])
    result = CliRunner().invoke(main, ["diff", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == status
    assert output in result.output if output else not result.output
    assert (tmp_path / "out.html").exists() == ("html" in arguments)
