"""What a small view of a huge module costs, beside reading that module."""

from harness import median_seconds

import spvnb

HEAD = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "main"
%2 = OpTypeVoid
%3 = OpTypeFunction %2
%4 = OpTypeFloat 32
%5 = OpTypeInt 32 0
%6 = OpTypeVector %4 4
%7 = OpTypePointer Function %4
%8 = OpTypePointer Function %6
%9 = OpConstant %4 1
%10 = OpConstant %5 0
%11 = OpConstant %5 1
"""
BODY = "%1 = OpFunction %2 None %3\n%12 = OpLabel\n%13 = OpVariable %8 Function\n"
END = "OpReturn\nOpFunctionEnd\n"
FIRST_ID, STATEMENTS_PER_BLOCK = 100, 20


def updates(statements):
    """A function that adds to two components of a vector in turn, five instructions a time."""
    lines = []
    for number in range(statements):
        pointer, old, new, other, label = (f"%{FIRST_ID + 5 * number + n}" for n in range(5))
        lines.append(
            f"{pointer} = OpAccessChain %7 %13 %{10 + number % 2}\n{old} = OpLoad %4 {pointer}\n"
            f"{new} = OpFAdd %4 {old} %9\n{other} = OpFMul %4 {new} {old}\n"
            f"OpStore {pointer} {other}\n"
        )
        if number % STATEMENTS_PER_BLOCK == 0:
            lines.append(f"OpBranch {label}\n{label} = OpLabel\n")
    return spvnb.assemble(HEAD + BODY + "".join(lines) + END).to_bytes()


def constants(count):
    lines = (f"%{FIRST_ID + number} = OpConstant %4 {number / 7}\n" for number in range(count))
    return spvnb.assemble(HEAD + "".join(lines) + BODY + END).to_bytes()


def report(label, data, show):
    read, shown = median_seconds(lambda: spvnb.read(data), lambda: show(spvnb.read(data)))
    size = len(spvnb.read(data).instructions)
    print(f"{label} in {size:,} instructions: {shown:.3f} s, of which reading {read:.3f} s")


def main():
    first_load = HEAD.count("\n") + BODY.count("\n") + 1
    report("later_writes", updates(28_000), lambda module: module.later_writes(first_load))

    data, middle = updates(200_000), FIRST_ID + 5 * 100_000 + 2
    report("dataflow of 40 boxes", data, lambda module: module.dataflow(middle)._repr_html_())
    report("the same forward", data, lambda m: m.dataflow(middle, forward=True)._repr_html_())
    report("a listing", data, lambda module: module.disassemble()._repr_html_())

    data = constants(200_000)
    report("a listing of constants", data, lambda module: module.disassemble()._repr_html_())
    report("the same inlined", data, lambda m: m.disassemble(inline_constants=True)._repr_html_())


if __name__ == "__main__":
    main()
