"""Runs the few lines of assembly that a learner writes, inside a ready-made fragment shader.

It knows loads, stores, branches, OpPhi and a little float arithmetic, and always comes to an end.
"""

import operator

import spvnb

_FRAME = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %x %result
OpExecutionMode %main OriginUpperLeft
OpName %main "main"
OpName %x "x"
OpName %result "result"
OpDecorate %x Location 0
OpDecorate %result Location 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%in_float = OpTypePointer Input %float
%out_float = OpTypePointer Output %float
%local_float = OpTypePointer Function %float
%float_0 = OpConstant %float 0
%float_1 = OpConstant %float 1
%x = OpVariable %in_float Input
%result = OpVariable %out_float Output
%main = OpFunction %void None %signature
%entry = OpLabel
{}
OpReturn
OpFunctionEnd
"""
_ARITHMETIC = {
    "OpFAdd": operator.add,
    "OpFSub": operator.sub,
    "OpFMul": operator.mul,
    "OpFNegate": operator.neg,
    "OpFOrdLessThan": operator.lt,
    "OpFOrdGreaterThan": operator.gt,
}


class Mistake(Exception):
    """What exactly is wrong with an answer."""


def framed(body):
    """A fragment shader with `in float x` and `out float result`, whose `main` holds `body`."""
    return spvnb.assemble(_FRAME.format(body), target_env="vulkan1.1")


def run(module, x):
    """What a framed shader without loops leaves in `result`."""
    values = dict(zip(module.constants.id, module.constants.value.tolist(), strict=True))
    types = dict(zip(module.types.id, module.types.type, strict=True))
    memory = {module.definition("x").id: x}
    starts = module.instructions.query("opcode == 'OpLabel'")
    labels = dict(zip(starts.result_id, starts.position, strict=True))
    opcodes = module.instructions.opcode.tolist()
    at, block, came_from = min(labels.values()), None, None
    for _ in opcodes:
        match opcodes[at], module.explain(at).words[1:].tolist():
            case "OpReturn", _:
                return memory.get(module.definition("result").id)
            case "OpLabel", [label]:
                block, came_from = label, block
            case "OpBranch", [target]:
                at = labels[target] - 1
            case "OpBranchConditional", [condition, true, false]:
                at = labels[true if values[condition] else false] - 1
            case "OpStore", [pointer, value]:
                memory[pointer] = values[value]
            case (("OpSelectionMerge" | "OpVariable"), _):
                pass
            case opcode, [type_id, result, *ids] if opcode in (*_ARITHMETIC, "OpLoad", "OpPhi"):
                if opcode == "OpLoad":
                    value = memory[ids[0]]
                elif opcode == "OpPhi":
                    value = values[dict(zip(ids[1::2], ids[::2], strict=True))[came_from]]
                else:
                    value = _ARITHMETIC[opcode](*(values[each] for each in ids))
                if types.get(type_id) != ("bool" if isinstance(value, bool) else "f32"):
                    raise Mistake(f"An {opcode} has the wrong result type.")
                values[result] = value
            case opcode, _:
                raise Mistake(f"This checker cannot run {opcode}, and you do not need it.")
        at += 1
    raise Mistake("The shader never returns.")
