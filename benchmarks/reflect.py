"""Tables and reflection against `spvBinaryParse` and `spirv-cross`, and how reflection scales.

python benchmarks/reflect.py CORPUS
"""

import shutil
import sys
import tempfile
from operator import attrgetter
from pathlib import Path

from harness import (
    corpus_argument,
    distinct_modules,
    median_seconds,
    race,
    run_on_each,
    write_files,
)

import spvnb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from khronos_parser import Parser

ROUNDS = 3
TABLES = ("entry_points", "resources", "members", "spec_constants", "active_ranges")
PREAMBLE = "OpCapability Shader\nOpMemoryModel Logical GLSL450"
BLOCK = "OpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 0"
BASICS = """%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0\n%to_uint = OpTypePointer PushConstant %uint"""
VARIABLE = "%to_block = OpTypePointer PushConstant %Block\n%v = OpVariable %to_block PushConstant"


def function(name, body):
    return (
        f"%{name} = OpFunction %void None %fn\n%{name}_ = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"
    )


def many_entry_points(count):
    """Each calls the next, so that together they reach a quadratic number of functions."""
    entries = [f'OpEntryPoint GLCompute %f{n} "e{n}"' for n in range(count)]
    callers = [function(f"f{n}", f"%r{n} = OpFunctionCall %void %f{n + 1}") for n in range(count)]
    last = function(f"f{count}", "%p = OpAccessChain %to_uint %v %zero\n%x = OpLoad %uint %p")
    return [*entries, BLOCK, BASICS, "%Block = OpTypeStruct %uint", VARIABLE, *callers, last]


def many_types(count):
    """Half are members of a block. The rest form chains of 200, each holding the last twice."""
    members = range(count // 2)
    offsets = [f"OpMemberDecorate %Block {n} Offset {4 * n}" for n in members[1:]]
    offsets += [f"OpMemberDecorate %m{n} 0 Offset 0" for n in members]
    types = [f"%m{n} = OpTypeStruct %uint" for n in members]
    types += [
        f"%s{n} = OpTypeStruct" + (f" %s{n - 1}" if n % 200 else " %uint") * 2 for n in members
    ]
    block = "%Block = OpTypeStruct" + "".join(f" %m{n}" for n in members)
    entry = 'OpEntryPoint GLCompute %main "main"'
    return [entry, BLOCK, *offsets, BASICS, *types, block, VARIABLE, function("main", "")]


def tables(corpus):
    """Give it a corpus that was just loaded, so that nothing is left from an earlier round."""
    reflection = corpus.reflect()
    return [getattr(reflection, name) for name in TABLES]


JOBS = {
    "entry_points": attrgetter("entry_points"),
    "types, constants and decorations": attrgetter("types", "constants", "decorations"),
    "five tables of flow": attrgetter("functions", "blocks", "edges", "loops", "accesses"),
    "reflection": tables,
}


def growth(label, build, small, factor=8):
    texts = ("\n".join([PREAMBLE, *build(count)]) for count in (small, small * factor))
    sources = [{label: spvnb.assemble(text).to_bytes()} for text in texts]
    few, many = median_seconds(*(lambda each=each: tables(spvnb.load(each)) for each in sources))
    print(
        f"{small:,} {label}: {few:.3f} s, {small * factor:,}: {many:.3f} s: "
        f"{many / few:.1f} times the time for {factor} times as many"
    )


def main():
    binaries = corpus_argument(__doc__)
    parser = Parser(shutil.which("spirv-dis"))
    distinct = distinct_modules(binaries, parser)
    for label, job in JOBS.items():
        race(
            f"load and {label}",
            lambda job=job: job(spvnb.load(distinct)),
            "spvBinaryParse",
            lambda: list(map(parser.check, distinct.values())),
            rounds=7,
        )
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(binaries.items(), folder)
        fresh = [spvnb.load(folder) for _ in range(ROUNDS + 1)]
        race(
            f"corpus.reflect() of {len(paths):,} modules",
            lambda: tables(fresh.pop()),
            "spirv-cross --reflect",
            lambda: run_on_each(paths, "spirv-cross", "--reflect"),
            ROUNDS,
        )
    growth("entry points", many_entry_points, 1000)
    growth("types", many_types, 4000)


if __name__ == "__main__":
    main()
