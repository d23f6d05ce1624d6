"""Embedded sources, and the line that each instruction came from."""

from pathlib import Path

import spvnb

SOURCES = Path(__file__).parents[2] / "corpora" / "sources"
CORE = b"""
%a = OpString "dir/a.frag"  %b = OpString "b.h"
OpSource GLSL 450 %a "// added\n#line 1\none\r\ncaf\xc3"  OpSourceContinued "\xa9\nna\xefve"
%void = OpTypeVoid  %fn = OpTypeFunction %void
%main = OpFunction %void None %fn  %entry = OpLabel
OpLine %a 2 5  OpNop  OpNoLine  OpNop  OpLine %b 7 0  OpBranch %next
%next = OpLabel  OpReturn  OpFunctionEnd
"""
EXTENDED = b"""
%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
%name = OpString "a.hlsl"  %first = OpString "one\n\xe2\x82"  %second = OpString "\xac"
OpSource HLSL 600 %name
%void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0
%two = OpConstant %uint 2  %nine = OpConstant %uint 9
%file = OpExtInst %void %set DebugSource %name %first
%more = OpExtInst %void %set DebugSourceContinued %second
%main = OpFunction %void None %fn  %entry = OpLabel
%line = OpExtInst %void %set DebugLine %file %two %two %nine %nine  OpNop
%none = OpExtInst %void %set DebugNoLine  OpReturn  OpFunctionEnd
"""


def rows(frame):
    return frame.drop(columns="module").to_numpy(object, na_value="-").tolist()


def test_core_instructions():
    module = spvnb.assemble(CORE)
    text = "// added\n#line 1\none\r\ncafé\nna\\xefve"
    assert rows(module.sources) == [["dir/a.frag", text], ["b.h", "-"]]
    assert rows(module.source_lines) == [
        [8, "dir/a.frag", 2, 5, "café"],
        [9, "dir/a.frag", 2, 5, "café"],
        [12, "b.h", 7, 0, "-"],
        [13, "b.h", 7, 0, "-"],
    ]


def test_debug_information_set():
    module = spvnb.assemble(EXTENDED)
    assert rows(module.sources) == [["a.hlsl", "one\n€"]]
    assert rows(module.source_lines) == [[14, "a.hlsl", 2, 9, "€"], [15, "a.hlsl", 2, 9, "€"]]


def test_lines_of_real_shaders_are_those_of_their_files(examples):
    lines = examples.source_lines
    for name in ("glsl-debug/blur.frag", "glsl-debug/pbr.frag", "teaching/for.frag"):
        path = SOURCES / name.replace("-debug", "")
        own = lines[(lines["module"] == f"{name}.spv") & (lines["file"] == path.name)]
        written = path.read_text().splitlines()
        assert len(own) > 10
        assert own["text"].tolist() == [written[line - 1] for line in own["line"]]


def test_interleaved_lines_are_comments():
    module = spvnb.assemble(CORE)
    listing = module.disassemble(source=True, debug=False, indent=False).function()
    assert "; a.frag:2  café\nOpNop\nOpNop\n; b.h:7\nOpBranch" in str(listing)
    assert spvnb.assemble(module.disassemble(source=True, raw_ids=True)) == module


def test_empty_tables_have_the_same_columns(tmp_path):
    bare, full = spvnb.assemble("OpNop"), spvnb.assemble(CORE)
    for name in ("sources", "source_lines"):
        table = getattr(full, name)
        assert getattr(bare, name).dtypes.astype(str).equals(table.dtypes.astype(str))
        table.to_parquet(tmp_path / name)


def test_the_notes_of_glslang_are_not_lines_of_a_short_source():
    notes = "// OpModuleProcessed client vulkan100\n" * 3
    module = spvnb.assemble(
        f'%a = OpString "a.vert" OpSource GLSL 450 %a "{notes}#line 1\none" '
        "OpLine %a 1 0 OpNop OpLine %a 3 0 OpNop"
    )
    texts = module.source_lines.drop_duplicates("line").set_index("line")["text"]
    assert texts.dropna().to_dict() == {1: "one"}
    assert module.sources["text"][0].startswith(notes)
