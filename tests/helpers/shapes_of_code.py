"""Assembly for functions of any shape. The condition is %5 and the selector %6."""

PRELUDE = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "main"
{names}
%2 = OpTypeVoid
%3 = OpTypeFunction %2
%4 = OpTypeBool
%5 = OpUndef %4
%7 = OpTypeInt 32 0
%6 = OpUndef %7
%1 = OpFunction %2 None %3
"""


def function(lines, names=""):
    return PRELUDE.format(names=names) + "\n".join(lines) + "\nOpFunctionEnd\n"


def jumping(successors):
    """Block n, whose id is 10 + n, jumps to the blocks `successors[n]`."""
    lines = []
    for block, targets in enumerate(successors):
        ids = [f"%{10 + target}" for target in targets]
        cases = " ".join(f"{value} {target}" for value, target in enumerate(ids[1:]))
        endings = ["OpReturn", "OpBranch {0}", "OpBranchConditional %5 {0} {1}"]
        ending = endings[len(ids)].format(*ids) if len(ids) < 3 else f"OpSwitch %6 {ids[0]} {cases}"
        lines += [f"%{10 + block} = OpLabel", ending]
    return function(lines)


def chain(length):
    return jumping([*([block] for block in range(1, length)), []])


def long_block(length):
    adds = [f"%{11 + n} = OpIAdd %7 %{10 + n if n else 6} %6" for n in range(length)]
    return function(["%10 = OpLabel", *adds, "OpReturn"])


def switch(cases):
    targets = " ".join(f"{case} %{12 + case}" for case in range(cases))
    lines = ["%10 = OpLabel", "OpSelectionMerge %11 None", f"OpSwitch %6 %11 {targets}"]
    for case in range(cases):
        lines += [f"%{12 + case} = OpLabel", "OpBranch %11"]
    return function([*lines, "%11 = OpLabel", "OpReturn"])


def nest(depth):
    """Selections in one another. Level n has the header 10 + 2n and the merge block 11 + 2n."""
    lines = []
    for header in range(10, 10 + 2 * depth, 2):
        lines += [f"%{header} = OpLabel", f"OpSelectionMerge %{header + 1} None"]
        lines.append(f"OpBranchConditional %5 %{header + 2} %{header + 1}")
    lines.append(f"%{10 + 2 * depth} = OpLabel")
    for merge in range(9 + 2 * depth, 10, -2):
        lines += [f"OpBranch %{merge}", f"%{merge} = OpLabel"]
    return function([*lines, "OpReturn"])
