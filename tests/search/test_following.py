"""Patterns that ask the analysis of values: `follow`, `uniformity` and `control`."""

import pytest

import spvnb

TEXT = """
OpCapability Shader
OpCapability ShaderNonUniform
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %100 "main" %20 %21 %22
OpExecutionMode %100 OriginUpperLeft
OpDecorate %20 Location 0
OpDecorate %21 Location 1
OpDecorate %21 Flat
OpDecorate %22 Location 0
OpDecorate %35 NonUniform
OpDecorate %33 NoContraction
%1 = OpTypeVoid
%2 = OpTypeFunction %1
%3 = OpTypeFloat 32
%4 = OpTypeFunction %3 %3
%5 = OpTypePointer Function %3
%6 = OpTypePointer Input %3
%7 = OpTypePointer Output %3
%8 = OpTypeBool
%10 = OpConstant %3 2
%20 = OpVariable %6 Input
%21 = OpVariable %6 Input
%22 = OpVariable %7 Output
%100 = OpFunction %1 None %2
%101 = OpLabel
%28 = OpVariable %5 Function
%29 = OpVariable %5 Function
%30 = OpVariable %5 Function
%31 = OpLoad %3 %20
%32 = OpLoad %3 %21
%33 = OpFMul %3 %31 %32
OpStore %30 %33
OpStore %29 %10
OpStore %28 %33
%34 = OpLoad %3 %30
%35 = OpCopyObject %3 %34
%36 = OpLoad %3 %29
%37 = OpFAdd %3 %35 %36
%38 = OpFSub %3 %34 %35
%39 = OpFunctionCall %3 %200 %31
%40 = OpFunctionCall %3 %200 %32
%41 = OpFSub %3 %39 %40
%42 = OpFunctionCall %3 %300 %34
%43 = OpFOrdLessThan %8 %31 %10
OpSelectionMerge %103 None
OpBranchConditional %43 %102 %103
%102 = OpLabel
%44 = OpDPdx %3 %32
OpStore %28 %44
OpBranch %103
%103 = OpLabel
%45 = OpLoad %3 %28
%46 = OpDPdx %3 %45
OpStore %22 %46
OpReturn
OpFunctionEnd
%200 = OpFunction %3 None %4
%50 = OpFunctionParameter %3
%201 = OpLabel
%51 = OpFNegate %3 %50
OpReturnValue %51
OpFunctionEnd
%300 = OpFunction %3 None %4
%60 = OpFunctionParameter %3
%301 = OpLabel
%61 = OpFDiv %3 %10 %60
OpReturnValue %61
OpFunctionEnd
"""


@pytest.fixture(scope="module")
def module(also_validate):
    module = spvnb.assemble(TEXT)
    also_validate(module.to_bytes())
    return module


@pytest.mark.parametrize(
    ("pattern", "as_written", "followed"),
    [
        ("OpFAdd(OpFMul, 2)", [], [37]),
        ("OpFAdd(!2, !2)", [37], []),
        ("OpFSub(x, x)", [], [38]),
        ("OpFSub(OpFNegate, OpFNegate)", [], [41]),
        ("OpFDiv(_, OpFMul)", [], [61]),
        ("OpFNegate(OpFunctionParameter)", [51], [51]),
        ("OpDPdx(OpLoad(OpVariable(Function)))", [46], [46]),
        ("OpFAdd(decorated(NonUniform), _)", [37], [37]),
        ("OpFAdd(decorated(NoContraction), _)", [], [37]),
        ("OpDPdx & control(divergent)", [44], [44]),
        ("OpDPdx & !control(quad|divergent)", [46], [46]),
        ("OpLoad & uniformity(quad)", [32], [32]),
        ("OpLoad & uniformity(constant)", [36], [36]),
        ("OpFDiv(uniformity(constant), uniformity(divergent))", [61], [61]),
        ("OpFSub(uniformity(divergent), uniformity(quad))", [41], [41]),
        ("OpStore & uniformity(*)", [], []),
    ],
)
def test_what_matches(module, pattern, as_written, followed):
    assert module.search(pattern).result_id.tolist() == as_written
    assert module.search(pattern, follow=True).result_id.tolist() == followed


def test_an_unknown_level_lists_the_levels(module):
    with pytest.raises(spvnb.SpirvError, match="column 9: there is no level 'x'; there are const"):
        module.search("control(x)")


def test_plain_code_shows_what_the_optimiser_does(examples):
    plain, optimised = examples["glsl/nbody.comp.spv"], examples["glsl-opt/nbody.comp.spv"]
    pattern = "OpDot(x=OpFSub, x)"
    assert plain.search(pattern, merge_loads=True).empty
    assert len(plain.search(pattern, follow=True)) == len(optimised.search(pattern)) == 1
