"""Remapping rewrites only what it knows to be safe."""

import json
import shutil
from pathlib import Path

import pytest
from helpers.shaders import compute, count, removed_ids

import spvnb
from spvnb import Remap
from spvnb.ir.located import located_uses

INPUTS = Path(__file__).parents[1] / "inputs"
ALL_BUT_MAP = Remap(sum(Remap)) & ~Remap.MAP_ALL


def rays(body, notes="", functions=""):
    """Payloads %100 and %101, callable data %102 and %103, attributes %104 and %105."""
    classes = ["RayPayloadKHR", "CallableDataKHR", "HitObjectAttributeNV"]
    variables = "\n".join(
        f"""%to{name} = OpTypePointer {name} %int
        %{100 + 2 * place} = OpVariable %to{name} {name}
        %{101 + 2 * place} = OpVariable %to{name} {name}"""
        for place, name in enumerate(classes)
    )
    notes = notes or "\n".join(f"OpDecorate %{n} Location {n % 2}" for n in range(100, 106))
    variables += "\n%null = OpConstantNull %int\n%chosen = OpSpecConstant %int 0"
    return spvnb.assemble(compute(body, notes=notes, globals_=variables, functions=functions))


def kept_variables(module):
    return set(range(100, 106)) - removed_ids(module.remap())


def test_a_payload_that_a_trace_names_by_location_stays(remap):
    small = remap(spvnb.read(INPUTS / "payload-by-location.spvasm"))
    assert "IncomingRayPayloadKHR" in str(small.disassemble())
    assert small.decorations.query("decoration == 'Location'").value.tolist() == [0]


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("", set()),
        ("OpTraceNV" + " %zero" * 10 + " %one", {101}),
        ("OpTraceNV" + " %one" * 10 + " %null", {100}),
        ("OpTraceMotionNV" + " %zero" * 11 + " %one", {101}),
        ("OpTraceRayMotionNV" + " %zero" * 11 + " %one", {101}),
        ("OpTraceRayKHR" + " %zero" * 10 + " %101", {101}),
        ("OpExecuteCallableNV %one %zero", {102}),
        ("OpHitObjectExecuteShaderNV %zero %one", {101}),
        ("OpHitObjectGetAttributesNV %zero %one", {105}),
        ("OpHitObjectRecordHitNV" + " %one" * 12 + " %zero", {104}),
        ("OpExecuteCallableNV %zero %chosen", {102, 103}),
        ("OpExecuteCallableNV %zero %two", {102, 103}),
    ],
)
def test_a_location_keeps_its_variable_and_no_other(body, kept):
    assert kept_variables(rays(body)) == kept


def test_a_location_may_come_through_a_group():
    notes = "OpDecorate %g Location 1\n%g = OpDecorationGroup\nOpGroupDecorate %g %102"
    assert kept_variables(rays("OpExecuteCallableNV %zero %one", notes)) == {102}


def test_dead_code_keeps_no_variable_by_location():
    dead = """%f = OpFunction %void None %action
    %top = OpLabel
    OpExecuteCallableNV %zero %one
    OpReturn
    OpFunctionEnd"""
    assert kept_variables(rays("", functions=dead)) == set()


def test_a_location_means_a_variable_of_its_own_module():
    bodies = [f"OpExecuteCallableNV %zero {location}" for location in ("%one", "%chosen", "%zero")]
    (batch,) = spvnb.load({str(n): rays(body).to_bytes() for n, body in enumerate(bodies)})._batches
    users, variables = located_uses(batch)
    assert batch.modules_at(users).tolist() == batch.modules_at(variables).tolist() == [0, 1, 1, 2]
    assert batch.scopes.result_id[variables].tolist() == [103, 102, 103, 102]


def test_the_size_of_a_copy_does_not_become_a_constant_zero(remap):
    assert count(remap(spvnb.read(INPUTS / "copy-size-zero.spvasm")), "OpLoad") == 1


ARRAY = """%minus = OpConstant %int -1
%uint = OpTypeInt 32 0
%huge = OpConstant %uint 0x80000000
%chosen = OpSpecConstant %int 1
%pair = OpTypeArray %int %two
%private_pair = OpTypePointer Private %pair
%local_uint = OpTypePointer Function %uint
%array = OpVariable %private_pair Private"""
INDEX = "%p = OpAccessChain %private %array %100"


@pytest.mark.parametrize(
    ("value", "use", "forwarded"),
    [
        ("%one", INDEX, True),
        ("%minus", INDEX, False),
        ("%huge", INDEX, False),
        ("%chosen", INDEX, False),
        ("%minus", "%x = OpExtInst %int %glsl SAbs %100", True),
        ("%minus", "%x = OpAtomicIAdd %int %array %one %zero %100", True),
        ("%minus", "%x = OpAtomicIAdd %int %array %100 %zero %one", False),
        ("%minus", "%x = OpAtomicIAdd %int %array %one %100 %one", False),
        ("%minus", "%x = OpImageGather %int %one %one %100", False),
        ("%minus", "OpSetMeshOutputsEXT %100 %one", False),
        ("%sum", "OpSetMeshOutputsEXT %100 %one", True),
    ],
)
def test_a_constant_goes_only_where_any_constant_may(value, use, forwarded):
    pointer, number = ("%local_uint", "%uint") if value == "%huge" else ("%local", "%int")
    body = f"""%v = OpVariable {pointer} Function
    %sum = OpIAdd %int %one %one
    OpStore %v {value}
    %100 = OpLoad {number} %v
    {use}"""
    text = compute(body, head='%glsl = OpExtInstImport "GLSL.std.450"', globals_=ARRAY)
    assert (100 in removed_ids(spvnb.assemble(text).remap(Remap.OPT_LOADSTORE))) == forwarded


@pytest.mark.parametrize(
    ("decoration", "loads"),
    [("OpDecorate %ubo Aliased", 2), ("OpMemberDecorate %U 0 Aliased", 2), ("", 1)],
)
def test_a_uniform_buffer_that_may_be_aliased_is_read_again(decoration, loads):
    text = (INPUTS / "aliased-uniform.spvasm").read_text().replace("OpDecorate %ssbo Aliased", "")
    module = spvnb.assemble(text.replace("OpDecorate %ubo Aliased", decoration))
    assert count(module.remap(Remap.OPT_FWD_LS), "OpLoad") == loads


def two_loads(between, storage="Private", notes="", after=""):
    body = f"%first = OpLoad %int %v\n{between}\n%100 = OpLoad %int %v\n{after}"
    variable = f"%pointer = OpTypePointer {storage} %int\n%v = OpVariable %pointer {storage}"
    return compute(body, globals_=variable, notes=notes)


@pytest.mark.parametrize(
    ("text", "reused"),
    [
        (two_loads("%x = OpIAdd %int %one %one"), True),
        (two_loads("%x = OpCooperativeMatrixReduceNV %int %one Row %main"), False),
        (two_loads("%x = OpCooperativeMatrixPerElementOpNV %int %one %main"), False),
        (two_loads("", storage="TileAttachmentQCOM"), False),
        (two_loads("", notes='OpDecorate %v HostAccessINTEL WriteINTEL "v"'), False),
    ],
)
def test_a_load_is_reused_only_past_what_is_known_to_change_nothing(text, reused):
    assert (100 in removed_ids(spvnb.assemble(text).remap(Remap.OPT_FWD_LS))) == reused


def test_what_is_declared_in_a_way_that_may_matter_stays():
    declarations = """%tile = OpTypePointer TileImageEXT %int
    %100 = OpVariable %tile TileImageEXT
    %101 = OpVariable %private Private
    %102 = OpVariable %private Private"""
    notes = "OpDecorate %101 VectorComputeVariableINTEL\nOpDecorate %102 RelaxedPrecision"
    small = spvnb.assemble(compute(globals_=declarations, notes=notes)).remap()
    assert removed_ids(small) & {100, 101, 102} == {102}


def test_the_opcodes_of_a_newer_grammar_are_left_alone(need, tmp_path, monkeypatch):
    shutil.copytree(Path(need("spirv-dis")).resolve().parents[1] / "include/spirv", tmp_path / "h")
    core = tmp_path / "h/unified1/spirv.core.grammar.json"
    grammar = json.loads(core.read_bytes())
    grammar["instructions"] += [
        {
            "opname": "OpMix",
            "class": "Arithmetic",
            "opcode": 60000,
            "operands": [{"kind": "IdRef"}],
        },
        {"opname": "OpTypeNew", "opcode": 60001, "operands": [{"kind": "IdResult"}]},
    ]
    core.write_text(json.dumps(grammar))
    monkeypatch.setenv("SPVNB_HEADERS", str(tmp_path / "h"))
    body = """%v = OpVariable %local Function
    %100 = OpLoad %int %used
    OpStore %v %100
    %101 = OpLoad %int %v
    OpMix %101
    %102 = OpLoad %int %used"""
    declarations = """%used = OpVariable %private Private
    %103 = OpVariable %private Private
    %104 = OpTypeNew
    %105 = OpTypeFloat 32"""
    small = spvnb.assemble(compute(body, globals_=declarations)).remap(ALL_BUT_MAP)
    assert removed_ids(small) & set(range(100, 106)) == {105}


def test_hlsl_decorations_go_only_when_asked(remap):
    module = spvnb.read(INPUTS / "hlsl-decorations.spvasm")
    assert "UserTypeGOOGLE" in str(module.remap(511).disassemble())
    removed = remap(module, Remap.STRIP_HLSL).remapping.removed
    wanted = ["OpExtension", "OpExtension", "OpDecorateString", "OpMemberDecorateString"]
    assert removed.opcode.tolist() == wanted
    assert set(removed.flag) == {"STRIP_HLSL"}


def test_a_counter_buffer_loses_its_link(build, remap):
    text = compute(
        head='OpExtension "SPV_GOOGLE_hlsl_functionality1"',
        notes="OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\n"
        "OpDecorateId %100 CounterBuffer %101",
        globals_="%block = OpTypeStruct %int\n%buffer = OpTypePointer StorageBuffer %block\n"
        "%101 = OpVariable %buffer StorageBuffer\n%100 = OpVariable %buffer StorageBuffer",
    )
    removed = remap(build(text), Remap.STRIP_HLSL).remapping.removed
    assert removed.opcode.tolist() == ["OpExtension", "OpDecorateId"]


@pytest.mark.parametrize(("version", "extensions"), [("1.3", 1), ("1.4", 0)])
def test_an_extension_stays_while_another_decoration_needs_it(version, extensions):
    text = compute(
        head='OpExtension "SPV_GOOGLE_decorate_string"',
        notes='OpDecorateString %main ClobberINTEL "r"\nOpDecorateString %main UserSemantic "s"',
    )
    small = spvnb.assemble(f"; SPIR-V\n; Version: {version}\n{text}").remap(Remap.STRIP_HLSL)
    assert (count(small, "OpExtension"), count(small, "OpDecorateString")) == (extensions, 1)
