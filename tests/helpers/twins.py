"""A module with two entry points, each of which writes an output of its own named `x`."""

TWINS = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %first "first" %first_x
OpEntryPoint Vertex %second "second" %second_x
OpName %first_x "x"
OpName %second_x "x"
OpDecorate %first_x Location 0
OpDecorate %second_x Location 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%float = OpTypeFloat 32
%one = OpConstant %float 1
%pointer = OpTypePointer Output %float
%first_x = OpVariable %pointer Output
%second_x = OpVariable %pointer Output
%first = OpFunction %void None %signature
%first_block = OpLabel
OpStore %first_x %one
OpReturn
OpFunctionEnd
%second = OpFunction %void None %signature
%second_block = OpLabel
OpStore %second_x %one
OpReturn
OpFunctionEnd
"""
