"""A fragment shader with a counted loop, a divergent branch and three findings of lint."""

import re

import spvnb

SOURCE = """void main() {
    for (int i = 0; i < 4; i++)
        color = vec4(0);

    if (uv.x < 0.5)
        color = texture(image, uv); // <b>&
}
"""

_TEXT = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %uv %color %fog
OpExecutionMode %main OriginUpperLeft
%file = OpString "{file}"
OpSource GLSL 450 %file "{source}"
OpName %main "main"
OpName %uv "uv"
OpName %fog "fog"
OpName %spare "{spare}"
OpName %header "header"
OpName %test "test"
OpName %inside "inside"
OpName %after "after"
OpName %i "i"
OpName %x "x"
OpDecorate %uv Location 0
OpDecorate %color Location 0
OpDecorate %fog Location 1
OpDecorate %image DescriptorSet 0
OpDecorate %image Binding 0
OpDecorate %spare DescriptorSet 0
OpDecorate %spare Binding 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%plane = OpTypeImage %float 2D 0 0 0 1 Unknown
%sampled = OpTypeSampledImage %plane
%in = OpTypePointer Input %vec2
%out = OpTypePointer Output %vec4
%resource = OpTypePointer UniformConstant %sampled
%zero = OpConstant %int 0
%one = OpConstant %int 1
%four = OpConstant %int 4
%half = OpConstant %float 0.5
%black = OpConstantNull %vec4
%uv = OpVariable %in Input
%color = OpVariable %out Output
%fog = OpVariable %out Output
%image = OpVariable %resource UniformConstant
%spare = OpVariable %resource UniformConstant
%main = OpFunction %void None %fn
%start = OpLabel
OpBranch %header
%header = OpLabel
OpLine %file 2 0
%i = OpPhi %int %zero %start %next %body
%more = OpSLessThan %bool %i %four
OpLoopMerge %test %body None
OpBranchConditional %more %body %test
%body = OpLabel
OpLine %file 3 0
OpStore %color %black
OpLine %file 2 0
%next = OpIAdd %int %i %one
OpBranch %header
%test = OpLabel
OpLine %file 5 0
%point = OpLoad %vec2 %uv
%x = OpCompositeExtract %float %point 0
%left = OpFOrdLessThan %bool %x %half
OpSelectionMerge %after None
OpBranchConditional %left %inside %after
%inside = OpLabel
OpLine %file 6 0
%texture = OpLoad %sampled %image
%texel = OpImageSampleImplicitLod %vec4 %texture %point
OpStore %color %texel
OpBranch %after
%after = OpLabel
OpReturn
OpFunctionEnd
"""


def divergent_shader(name="edge.spv", *, lines=True, file="src/edge.frag", spare="spare"):
    text = _TEXT.format(source=SOURCE, file=file, spare=spare)
    text = text if lines else re.sub(r"OpLine .*\n", "", text)
    return spvnb.assemble(text, name=name, target_env="vulkan1.0")


def positions_of(module, opcode):
    return module.instructions.query("opcode == @opcode")["position"].tolist()
