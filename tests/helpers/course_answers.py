"""Right answers in SPIR-V to the course's exercises, and seeded mutations of them.

In the texts here, a bar ends a line.
"""

import re

from helpers.course import SOLUTIONS, answer_of, framed, frames

import spvnb

_LOAD = "%v = OpLoad %float %x|"
_IS_NEGATIVE = _LOAD + "%n = OpFOrdLessThan %bool %v %float_0|"
_OTHER_WAYS = {
    "3.2": [
        "%1 = OpTypeFloat 32|%20 = OpTypeVector %1 2|%3 = OpTypeMatrix %20 2",
        'OpName %m "mat2"|%i = OpTypeInt 32 1|%b = OpTypeBool|%f = OpTypeFloat 32|%o = OpTypeVoid|'
        "%w = OpTypeVector %i 4|%v = OpTypeVector %f 2|%t = OpTypeMatrix %v 3|"
        "%m = OpTypeMatrix %v 2",
    ],
    "8.2": [
        "%1 = OpLoad %float %x|%2 = OpLoad %float %x Volatile|%3 = OpFMul %float %2 %1 ; and so...|"
        "%4 = OpFAdd %float %float_1 %3|OpNop|OpStore %result %4 Aligned 4",
        "%y = OpVariable %local_float Function %float_1|%p = OpCopyObject %local_float %y|"
        f"{_LOAD}%m = OpFNegate %float %v|%s = OpFMul %float %m %v|OpStore %result %s|"
        "%a = OpLoad %float %p|%b = OpLoad %float %result|%d = OpFSub %float %a %b|"
        "OpStore %result %d|OpReturn|%dead = OpLabel",
        # A loop of one block, which goes round twice
        f"{_LOAD}%s = OpFMul %float %v %v|OpBranch %loop|%loop = OpLabel|"
        "%i = OpPhi %float %float_0 %entry %j %loop|%j = OpFAdd %float %i %float_1|"
        "%more = OpFOrdLessThan %bool %i %float_1|OpLoopMerge %end %loop None|"
        "OpBranchConditional %more %loop %end|%end = OpLabel|%r = OpFAdd %float %s %i|"
        "OpStore %result %r",
    ],
    "8.3": [
        f"{_IS_NEGATIVE}%m = OpFNegate %float %v|%r = OpSelect %float %n %m %v|OpStore %result %r",
        f"{_IS_NEGATIVE}%p = OpLogicalNot %bool %n|OpSelectionMerge %end Flatten|"
        "OpBranchConditional %p %keep %flip 1 3|%flip = OpLabel|%m = OpFSub %float %float_0 %v|"
        "OpBranch %end|%keep = OpLabel|OpBranch %end|%end = OpLabel|"
        "%r = OpPhi %float %v %keep %m %flip|OpStore %result %r",
        f"{_IS_NEGATIVE}OpSelectionMerge %end None|OpBranchConditional %n %flip %end|"
        "%flip = OpLabel|%m = OpFNegate %float %v|OpStore %result %m|OpReturn|%end = OpLabel|"
        "OpStore %result %v",
        # A selection in a selection
        f"{_IS_NEGATIVE}OpStore %result %v|OpSelectionMerge %end None|"
        "OpBranchConditional %n %outer %end|%outer = OpLabel|%nan = OpIsNan %bool %v|"
        "OpSelectionMerge %join None|OpBranchConditional %nan %join %inner|%inner = OpLabel|"
        "%m = OpFNegate %float %v|OpStore %result %m|OpBranch %join|%join = OpLabel|"
        "OpBranch %end|%end = OpLabel",
        # while (true) { if (y >= 0) break; y = -y; }, with a selection in the continue construct
        f"%y = OpVariable %local_float Function|{_LOAD}OpStore %y %v|OpBranch %head|"
        "%head = OpLabel|OpLoopMerge %end %next None|OpBranch %body|%body = OpLabel|"
        "%a = OpLoad %float %y|%p = OpFOrdGreaterThanEqual %bool %a %float_0|"
        "OpSelectionMerge %rest None|OpBranchConditional %p %break %rest|%break = OpLabel|"
        "OpBranch %end|%rest = OpLabel|%m = OpFNegate %float %a|OpStore %y %m|OpBranch %next|"
        "%next = OpLabel|OpSelectionMerge %back None|OpBranchConditional %p %idle %back|"
        "%idle = OpLabel|OpBranch %back|%back = OpLabel|OpBranch %head|%end = OpLabel|"
        "%r = OpLoad %float %y|OpStore %result %r",
        # A loop in a loop, each of one round
        f"{_IS_NEGATIVE}%no = OpFOrdNotEqual %bool %v %v|%m = OpFNegate %float %v|OpBranch %h1|"
        "%h1 = OpLabel|OpLoopMerge %m1 %c1 Unroll|OpBranch %h2|%h2 = OpLabel|"
        "OpLoopMerge %m2 %c2 None|OpBranchConditional %no %m2 %b|%b = OpLabel|"
        "OpBranchConditional %n %c2 %m2|%c2 = OpLabel|OpBranchConditional %no %h2 %m2|"
        "%m2 = OpLabel|OpBranch %c1|%c1 = OpLabel|OpBranchConditional %no %h1 %m1|%m1 = OpLabel|"
        "%r = OpSelect %float %n %m %v|OpStore %result %r",
    ],
    "9.4": [f"{_LOAD}%9 = OpFAdd %float %float_1 %v|%8 = OpFMul %float %9 %9|OpStore %result %8"],
    "10.4": [
        f"{_LOAD}%d = OpDPdxFine %float %v|%p = OpFOrdLessThan %bool %float_0 %v|"
        "%r = OpSelect %float %p %d %float_0|OpStore %result %r",
        f"{_LOAD}%p = OpFOrdGreaterThan %bool %v %float_0|%d = OpDPdxCoarse %float %v|"
        "OpSelectionMerge %end None|OpBranchConditional %p %then %end|%then = OpLabel|"
        "OpBranch %end|%end = OpLabel|%r = OpPhi %float %float_0 %entry %d %then|"
        "OpStore %result %r",
    ],
}
_EDITED = answer_of(SOLUTIONS["7.3"])
RIGHT = {
    number: [answer_of(SOLUTIONS[number]), *(text.replace("|", "\n") for text in texts)]
    for number, texts in _OTHER_WAYS.items()
} | {
    "7.3": [
        # The source is cut to one line, since mutations go by lines.
        re.sub(r'(?s)"#version.*?"', '"text"', str(module.disassemble(header=False)))
        for module in (_EDITED, _EDITED.remap(spvnb.Remap.STRIP | spvnb.Remap.MAP_ALL))
    ]
}

_OPCODES = """FAdd FSub FMul FDiv FMod FNegate IAdd Dot DPdx DPdy Fwidth DPdxFine FOrdLessThan
FUnordEqual IsNan LogicalAnd LogicalNot Select Phi CopyObject Bitcast Undef Load Store CopyMemory
AccessChain Variable Label Branch BranchConditional Switch SelectionMerge LoopMerge Return Kill
ReturnValue Unreachable TerminateInvocation Nop Constant TypeFloat TypeInt TypeBool TypeVector
TypeMatrix TypeArray TypePointer Name MemberName String Line NoLine Decorate""".split()
_LITERALS = """0 1 2 3 4 5 8 16 32 64 4294967295 None Flatten DontFlatten Flatten|DontFlatten Unroll
Unroll|DontUnroll DependencyInfinite MinIterations Volatile Aligned Nontemporal NonPrivatePointer
MakePointerVisible Function Input Output Private Uniform Location Component Flat BFloat16KHR HLSL
Kernel Vertex !0 !7 !0x40000000 "text" """.split()
_IDS = """%x %result %float %bool %void %signature %main %entry %in_float %out_float %local_float
%float_0 %float_1 %new %other %5000000""".split()
_LINES = """%new = OpLabel|OpBranch %|OpBranchConditional % % %|OpSelectionMerge % None
OpLoopMerge % % None|OpReturn|OpUnreachable|OpKill|OpNop|OpNoLine|OpLine % 1 1|OpName % "n"
%new = OpPhi %float|%new = OpPhi %float % %|%new = OpCopyObject % %|%new = OpSelect % % % %
%new = OpVariable % Function|%new = OpVariable %local_float Function %|%new = OpLoad % %
OpStore % %|%new = OpFAdd % % %|%new = OpConstant %float 2|%new = OpTypeFloat 32
%new = OpTypeVector % 3|%new = OpTypeMatrix % 2|OpFunctionEnd|OpSource GLSL 450|!0x00010000"""


def mutated(text, rng):
    """`text` after one mutation, or a few."""
    lines = [line.split(";")[0].split() for line in text.strip().split("\n")]
    own, labels = re.findall(r"%\w+", text), re.findall(r"(%\w+) = OpLabel", text) or ["%entry"]

    def like(word):
        if word.startswith("%"):
            is_label = word in labels and rng.random() < 0.8
            return rng.choice(labels if is_label else rng.choice([own, own, _IDS]))
        return f"Op{rng.choice(_OPCODES)}" if word.startswith("Op") else rng.choice(_LITERALS)

    for _ in range(rng.choice([1, 1, 1, 2, 2, 3])):
        at, to = rng.randrange(len(lines)), rng.randrange(len(lines))
        line = lines[at]
        slot, other = (rng.choice([n for n, w in enumerate(line) if w != "="]) for _ in range(2))
        match rng.randrange(13):
            case 0:
                lines[at], lines[to] = lines[to], line
            case 1 if len(lines) > 1:
                del lines[at]
            case 2:
                lines.insert(to, lines.pop(at))
            case 3:
                lines.insert(rng.choice([at, to]), line.copy())
            case 4 if "=" in line:  # A copy that nothing uses leaves the result right.
                copy = [f"%copy{len(lines)}", *line[1:]]
                copy[slot] = like(copy[slot]) if slot else copy[slot]
                lines.insert(rng.choice([at, at + 1, to]), copy)
            case 5:
                new = rng.choice(re.split(r"[|\n]", _LINES)).split()
                lines.insert(to, [like(word) if word == "%" else word for word in new])
            case 6:
                line[slot], line[other] = line[other], line[slot]
            case 7:
                line += rng.choice([line[-2:], [like(line[slot])], rng.sample(_LITERALS, 2)])
            case 8 if len(line) > 3:
                del line[slot : slot + rng.choice([1, 2]) * (slot > 1)]
            case 9:  # A block is cut in two, or moves.
                starts = [n for n, each in enumerate(lines) if "OpLabel" in each]
                if len(starts) > 2 and rng.random() < 0.5:
                    first, second, end = sorted(rng.sample(starts, 3))
                    lines[first:end] = lines[second:end] + lines[first:second]
                else:
                    labels.append(label := f"%cut{len(lines)}")
                    lines[to:to] = [["OpBranch", like(label)], [label, "=", "OpLabel"]]
                    lines[to][1] = rng.choice([label, lines[to][1]])
            case _:
                line[slot] = like(line[slot])
    return "\n".join(map(" ".join, lines))


def as_answer(number, text):
    """What a learner would hand in; None if that is a module, and the text makes none."""
    try:
        return spvnb.assemble(text, target_env="vulkan1.1") if number == "7.3" else text
    except spvnb.SpirvError:
        return None


def for_validator(number, answer):
    """The whole module of an answer, and its environment. Declarations alone are no shader."""
    if number == "3.2":
        return spvnb.assemble(frames.DECLARATIONS[0] + answer, target_env="spv1.3"), "spv1.3"
    return answer if number == "7.3" else framed(answer), "vulkan1.1"
