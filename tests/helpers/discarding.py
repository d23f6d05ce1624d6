"""A fragment shader in which pixel (x, y) loops x times, and is discarded in a call if y is 1."""

import spvnb

SOURCE = """float shade(float y) {
    if (y == 1.5) discard;
    return sqrt(y); // <b>&
}
void main() {
    for (float i = 0.5; i < gl_FragCoord.x; i++)
        color = shade(gl_FragCoord.y);
    if (gl_FragCoord.x < 0)
        color = 1;
}
"""

_TEXT = """
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %coord %color
OpExecutionMode %main OriginUpperLeft
%file = OpString "rows.frag"
OpSource GLSL 450 %file "{source}"
{names}
OpDecorate %coord BuiltIn FragCoord
OpDecorate %color Location 0
%void = OpTypeVoid
%bool = OpTypeBool
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%action = OpTypeFunction %void
%unary = OpTypeFunction %float %float
%in = OpTypePointer Input %vec4
%out = OpTypePointer Output %float
%zero = OpConstant %float 0
%half = OpConstant %float 0.5
%one = OpConstant %float 1
%second_row = OpConstant %float 1.5
%coord = OpVariable %in Input
%color = OpVariable %out Output

%main = OpFunction %void None %action
%start = OpLabel
OpLine %file 6 0
%place = OpLoad %vec4 %coord Volatile|Aligned 4
%x = OpCompositeExtract %float %place 0
%y = OpCompositeExtract %float %place 1
OpBranch %header
%header = OpLabel
OpLine %file 6 0
%i = OpPhi %float %half %start %next %body
%goes_on = OpFOrdLessThan %bool %i %x
OpLoopMerge %after %body None
OpBranchConditional %goes_on %body %after
%body = OpLabel
OpLine %file 7 0
%shaded = OpFunctionCall %float %shade %y
OpStore %color %shaded
OpLine %file 6 0
%next = OpFAdd %float %i %one
OpBranch %header
%after = OpLabel
OpLine %file 8 0
%is_outside = OpFOrdLessThan %bool %x %zero
OpSelectionMerge %end None
OpBranchConditional %is_outside %never %end
%never = OpLabel
OpLine %file 9 0
OpStore %color %one
OpBranch %end
%end = OpLabel
OpLine %file 10 0
OpReturn
OpFunctionEnd

%shade = OpFunction %float None %unary
%row = OpFunctionParameter %float
%test = OpLabel
OpLine %file 2 0
%is_second = OpFOrdEqual %bool %row %second_row
OpSelectionMerge %kept None
OpBranchConditional %is_second %dropped %kept
%dropped = OpLabel
OpLine %file 2 0
OpKill
%kept = OpLabel
OpLine %file 3 0
%root = OpExtInst %float %glsl Sqrt %row
OpReturnValue %root
OpFunctionEnd
"""
_NAMED = "main shade color start header body after never end test dropped kept"


def discarding_shader(name="rows.spv"):
    names = "\n".join(f'OpName %{each} "{each}"' for each in _NAMED.split())
    return spvnb.assemble(_TEXT.format(source=SOURCE, names=names), name=name)
