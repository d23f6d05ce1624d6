"""Uniformity, costs and lint against `spvBinaryParse`, and how their time grows.

python benchmarks/behavior.py CORPUS
"""

import shutil
import sys
from pathlib import Path

from harness import corpus_argument, median_seconds, race

import spvnb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from khronos_parser import Parser

MOST_TIMES_THE_PARSER, GROWTH = 10, 10
HEAD = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out
%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%int = OpTypeInt 32 1
%one = OpConstant %int 1\n%nine = OpConstant %int 9\n%local = OpTypePointer Function %int
%input = OpTypePointer Input %int\n%output = OpTypePointer Output %int
%in = OpVariable %input Input\n%out = OpVariable %output Output
%main = OpFunction %void None %fn\n%start = OpLabel\n%x = OpVariable %local Function %one
"""
TAIL = "%last = OpLoad %int %x\nOpStore %out %last\nOpReturn\nOpFunctionEnd"
ADD = "%a# = OpLoad %int %x\n%b# = OpIAdd %int %a# %v\nOpStore %x %b#\n"
TEST = "%c# = OpLoad %int %x\n%t# = OpSLessThan %bool %c# %v\n"
IF = TEST + "OpSelectionMerge %m# None\nOpBranchConditional %t# %y# %m#\n%y# = OpLabel\n" + ADD
FOR = f"""OpStore %i# %one\nOpBranch %h#\n%h# = OpLabel\n%n# = OpLoad %int %i#
%t# = OpSLessThan %bool %n# %nine\nOpLoopMerge %m# %y# None\nOpBranchConditional %t# %y# %m#
%y# = OpLabel\n{ADD}%k# = OpIAdd %int %n# %one\nOpStore %i# %k#\nOpBranch %h#\n%m# = OpLabel\n"""


def repeated(text, numbers):
    return "".join(text.replace("#", str(n)) for n in numbers)


def shader(body, variables=""):
    return spvnb.assemble(f"{HEAD}{variables}%v = OpLoad %int %in\n{body}{TAIL}").to_bytes()


def selections(blocks):
    return shader(repeated(IF + "OpBranch %m#\n%m# = OpLabel\n", range(blocks // 2)))


def nested_selections(blocks):
    levels = range(blocks // 2)
    return shader(repeated(IF, levels) + repeated("OpBranch %m#\n%m# = OpLabel\n", levels[::-1]))


def loops(blocks):
    numbers = range(blocks // 3)
    return shader(repeated(FOR, numbers), repeated("%i# = OpVariable %local Function\n", numbers))


def breaks(blocks):
    opening = "OpBranch %head\n%head = OpLabel\nOpLoopMerge %end %again None\nOpBranch %top\n"
    body = repeated(IF + "OpBranch %end\n%m# = OpLabel\n", range(blocks // 2))
    closing = f"OpBranch %again\n%again = OpLabel\n{ADD}OpBranch %head\n%end = OpLabel\n"
    return shader(f"{opening}%top = OpLabel\n{body}{closing.replace('#', '_')}")


def analyse(modules):
    return modules.uniformity, modules.costs, modules.lint()


def growth(make):
    small, large = make(10_000), make(GROWTH * 10_000)
    before, after = median_seconds(*(lambda d=d: analyse(spvnb.read(d)) for d in (small, large)))
    print(f"{make.__name__}: 10,000 blocks in {before:.3f} s, 100,000 in {after:.3f} s")
    return after / before


def main():
    binaries, parser = corpus_argument(__doc__), Parser(shutil.which("spirv-dis"))
    distinct = {name: data for data, name in {d: n for n, d in binaries.items()}.items()}
    ratio = race(
        "load, uniformity, costs and lint",
        lambda: analyse(spvnb.load(distinct)),
        "spvBinaryParse",
        lambda: list(map(parser.check, distinct.values())),
        rounds=5,
    )
    growths = list(map(growth, (selections, nested_selections, loops, breaks)))
    return ratio * MOST_TIMES_THE_PARSER >= 1 and max(growths) < 2 * GROWTH


if __name__ == "__main__":
    sys.exit(not main())
