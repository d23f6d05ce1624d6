import pytest
from helpers.shaders import compute, count, removed_ids

import spvnb
from spvnb import Remap

CHAIN = compute(
    notes='OpName %100 "f"\nOpName %102 "v"\nOpName %105 "x"\nOpDecorate %102 RelaxedPrecision',
    globals_="""
    %103 = OpTypeFloat 32
    %104 = OpTypePointer Private %103
    %106 = OpConstant %103 1
    %102 = OpVariable %104 Private %106
    %107 = OpVariable %private Private""",
    functions="""
    %100 = OpFunction %void None %action
    %110 = OpLabel
    %111 = OpFunctionCall %void %101
    OpReturn
    OpFunctionEnd
    %101 = OpFunction %void None %action
    %112 = OpLabel
    %105 = OpLoad %103 %102
    %113 = OpFunctionCall %void %100
    OpReturn
    OpFunctionEnd""",
)


@pytest.mark.parametrize(
    ("flags", "gone"),
    [
        (Remap.DCE_FUNCS, {100, 101}),
        (Remap.DCE_VARS, {107}),
        (Remap.DCE_TYPES, set()),
        (Remap.DCE_FUNCS | Remap.DCE_VARS, {100, 101, 102, 107}),
        (Remap.DCE_ALL, {100, 101, 102, 103, 104, 106, 107}),
    ],
)
def test_each_flag_removes_its_own_to_a_fixed_point(build, remap, flags, gone):
    assert removed_ids(remap(build(CHAIN), flags)) & {100, 101, 102, 103, 104, 106, 107} == gone


def test_names_and_decorations_go_with_their_targets(build, remap):
    small = remap(build(CHAIN), Remap.DCE_ALL)
    notes = small.remapping.removed.query("opcode in ['OpName', 'OpDecorate']")
    assert notes.flag.tolist() == ["DCE_FUNCS", "DCE_VARS", "DCE_FUNCS", "DCE_VARS"]
    assert small.remapping.passes.size_bytes.sum() == 4 * (
        len(build(CHAIN).words) - len(small.words)
    )


def test_what_the_outside_can_reach_stays(build, remap):
    text = compute(
        head="OpCapability Linkage",
        interface="%100",
        modes="OpExecutionModeId %main LocalSizeId %105 %105 %105",
        notes="""
        OpDecorate %100 BuiltIn LocalInvocationIndex
        OpDecorate %101 BuiltIn WorkgroupSize
        OpDecorate %102 LinkageAttributes "exported" Export
        OpDecorate %103 LinkageAttributes "imported" Import
        OpDecorate %104 SpecId 3
        OpDecorate %group LinkageAttributes "shared" Export
        %group = OpDecorationGroup
        OpGroupDecorate %group %106""",
        globals_="""
        %input = OpTypePointer Input %int
        %100 = OpVariable %input Input
        %int3 = OpTypeVector %int 3
        %101 = OpConstantComposite %int3 %one %one %one
        %104 = OpSpecConstant %int 4
        %105 = OpConstant %int 5
        %106 = OpVariable %private Private
        %103 = OpFunction %void None %action
        OpFunctionEnd""",
        functions="%102 = OpFunction %void None %action\n%top = OpLabel\nOpReturn\nOpFunctionEnd",
    )
    assert removed_ids(remap(build(text))) & set(range(100, 107)) == {103}


def test_groups_lose_their_dead_targets(build, remap):
    text = compute(
        "%x = OpLoad %int %100\n%y = OpUndef %102",
        notes="""
        OpDecorate %110 RelaxedPrecision
        %110 = OpDecorationGroup
        OpDecorate %111 RelaxedPrecision
        %111 = OpDecorationGroup
        OpGroupDecorate %110 %101 %100
        OpGroupDecorate %111 %101
        OpGroupMemberDecorate %110 %103 0 %102 1 %103 1""",
        globals_="""
        %100 = OpVariable %private Private
        %101 = OpVariable %private Private
        %102 = OpTypeStruct %int %int
        %103 = OpTypeStruct %int %int""",
    )
    module = build(text)
    small = remap(module, Remap.DCE_ALL)
    words = small.operands[small.operands.opcode.str.startswith("OpGroup")].word
    assert words.tolist() == [110, 100, 110, 102, 1]
    assert (count(small, "OpDecorationGroup"), count(small, "OpDecorate")) == (1, 1)
    assert remap(module).fingerprint == small.fingerprint


def test_a_decoration_keeps_its_operands_only_while_its_target_lives(build, remap):
    text = compute(
        "%p = OpAccessChain %member %100 %zero",
        head='OpExtension "SPV_GOOGLE_hlsl_functionality1"',
        notes="OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\n"
        "OpDecorateId %102 CounterBuffer %103\nOpDecorateId %100 CounterBuffer %101",
        globals_="%block = OpTypeStruct %int\n%buffer = OpTypePointer StorageBuffer %block\n"
        "%member = OpTypePointer StorageBuffer %int\n"
        + "\n".join(f"%{n} = OpVariable %buffer StorageBuffer" for n in (101, 100, 103, 102)),
    )
    assert removed_ids(remap(build(text))) & {100, 101, 102, 103} == {102, 103}


@pytest.mark.parametrize(("body", "left"), [("", 0), ("%u = OpUndef %node", 1)])
def test_a_type_that_points_to_itself(build, remap, body, left):
    text = compute(
        body,
        head="OpCapability PhysicalStorageBufferAddresses",
        notes="OpDecorate %node Block\nOpMemberDecorate %node 0 Offset 0",
        globals_="""
        OpTypeForwardPointer %next PhysicalStorageBuffer
        %node = OpTypeStruct %next
        %next = OpTypePointer PhysicalStorageBuffer %node""",
    )
    small = remap(build(text.replace("Logical", "PhysicalStorageBuffer64"), "1.5"))
    assert count(small, "OpTypeForwardPointer") == count(small, "OpTypeStruct") == left


def test_a_function_whose_address_is_taken_stays():
    text = """
    OpCapability Addresses
    OpCapability Kernel
    OpCapability FunctionPointersINTEL
    OpExtension "SPV_INTEL_function_pointers"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %main "main"
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %pointer = OpTypePointer CodeSectionINTEL %action
    %used = OpConstantFunctionPointerINTEL %pointer %100
    %unused = OpConstantFunctionPointerINTEL %pointer %101
    %main = OpFunction %void None %action
    %entry = OpLabel
    %call = OpFunctionPointerCallINTEL %void %used
    OpReturn
    OpFunctionEnd
    """ + "".join(
        f"%{n} = OpFunction %void None %action\n%top{n} = OpLabel\nOpReturn\nOpFunctionEnd\n"
        for n in (100, 101)
    )
    assert removed_ids(spvnb.assemble(text).remap()) & {100, 101} == {101}


def test_long_declarations_go_with_their_continuations():
    text = compute(
        "%u = OpUndef %100",
        globals_="%100 = OpTypeStruct %int\nOpTypeStructContinuedINTEL %bool\n"
        "%101 = OpTypeStruct %int\nOpTypeStructContinuedINTEL %local",
    )
    small = spvnb.assemble(text).remap(Remap.DCE_TYPES)
    opcodes = ("OpTypeStructContinuedINTEL", "OpTypeBool", "OpTypePointer")
    assert [count(small, opcode) for opcode in opcodes] == [1, 1, 0]
