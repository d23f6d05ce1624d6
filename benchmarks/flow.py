"""Control-flow tables against spirv-cfg, and how their time grows with huge functions."""

import sys
import tempfile
from pathlib import Path

from harness import corpus_argument, median_seconds, race, run_on_each, write_files

import spvnb

GROWTH = 10
NEAR_LINEAR = 2 * GROWTH
HEAD = """%1 = OpTypeVoid
%2 = OpTypeFunction %1
%3 = OpTypeBool
%4 = OpUndef %3
%5 = OpFunction %1 None %2
"""


def function(blocks):
    """A binary whose blocks have these instructions, and the ids from %10 on."""
    lines = [f"%{10 + n} = OpLabel\n{body}\n" for n, body in enumerate([*blocks, "OpReturn"])]
    return spvnb.assemble(HEAD + "".join(lines) + "OpFunctionEnd").to_bytes()


def chain(size):
    return function(f"OpBranch %{11 + n}" for n in range(size - 1))


def nest(depth, declared):
    """Loops inside one another: the entry, the headers going in, the latches coming out."""
    last = 11 + 2 * depth
    merges = [f"OpLoopMerge %{last - n} %{last - n - 1} None\n" * declared for n in range(depth)]
    headers = [f"{merge}OpBranch %{12 + n}" for n, merge in enumerate(merges)]
    latches = [f"OpBranchConditional %4 %{10 + depth - n} %{12 + depth + n}" for n in range(depth)]
    return function(["OpBranch %11", *headers, *latches])


def analyse(data):
    module = spvnb.read(data)
    return module.functions, module.blocks, module.edges, module.loops


def growth(label, make, size):
    small, large = make(size), make(GROWTH * size)
    before, after = median_seconds(lambda: analyse(small), lambda: analyse(large), rounds=5)
    print(f"{label}: {size:,} in {before:.3f} s, {GROWTH * size:,} in {after:.3f} s")
    return after / before


def main():
    binaries = corpus_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(binaries.items(), Path(folder, "modules"))

        def tables():
            corpus = spvnb.load(Path(folder, "modules"))
            return corpus.edges, corpus.functions

        def theirs():
            run_on_each(paths, "spirv-cfg", "-o", str(Path(folder, "out.dot")))

        ratio = race("load, edges and functions", tables, "spirv-cfg", theirs, rounds=1)
    growths = [
        growth("a chain of blocks", chain, 10_000),
        growth("nested loops", lambda depth: nest(depth, True), 1_000),
        growth("nested natural loops", lambda depth: nest(depth, False), 1_000),
    ]
    return ratio > 1 and max(growths) < NEAR_LINEAR


if __name__ == "__main__":
    sys.exit(not main())
