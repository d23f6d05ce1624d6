"""`spvnb.diff` against spirv-diff, in time and in lines reported; and `spvnb.compare` at scale.

python benchmarks/diff.py [CORPUS]
"""

import subprocess
import tempfile
from pathlib import Path

from harness import corpus_argument, distinct_copies, race, write_files

import spvnb
from spvnb.grammar import Op

SAMPLE, LARGE_CORPUS = 100, 100_000
_BINARY = (Op.FAdd, Op.FSub, Op.FMul, Op.IAdd, Op.ISub, Op.IMul)


def edited(module):
    """With the operands of one instruction swapped and all ids renumbered, if that can be done."""
    words = module.words.copy()
    starts = module.instructions.offset.tolist()
    places = [
        at for at in starts if words[at] & 0xFFFF in _BINARY and words[at + 3] != words[at + 4]
    ]
    if not places:
        return None
    at = places[len(places) // 2]
    words[[at + 3, at + 4]] = words[[at + 4, at + 3]]
    try:
        return spvnb.read(words.tobytes()).remap(spvnb.Remap.MAP_ALL).to_bytes()
    except spvnb.SpirvError:
        return None


def race_diffs(label, pairs, folder, rounds):
    files = [
        write_files([(f"{n}a.spv", a), (f"{n}b.spv", b)], folder) for n, (a, b) in enumerate(pairs)
    ]
    outputs = {}

    def ours():
        outputs["spvnb"] = [str(spvnb.diff(*pair)) for pair in files]

    def theirs():
        commands = (["spirv-diff", "--no-color", "--no-header", *pair] for pair in files)
        runs = (subprocess.run(command, capture_output=True, check=False) for command in commands)
        outputs["spirv-diff"] = [run.stdout.decode(errors="replace") for run in runs]

    race(label, ours, "spirv-diff", theirs, rounds)
    for tool, texts in outputs.items():
        lines = [line for text in texts for line in text.splitlines()]
        marked = sum(
            line[:1] in "+-<>" and line[:3] not in ("+++", "---") for line in lines if line
        )
        print(f"  {tool} reports {marked:,} lines; the edits need {2 * len(pairs):,}")


def main():
    binaries = corpus_argument(__doc__)
    corpus = spvnb.load(binaries)
    modules = list(corpus)
    sample = modules[:: max(len(modules) // SAMPLE, 1)]
    by_size = sorted(modules, key=lambda module: -len(module.words))
    largest = next((module.to_bytes(), other) for module in by_size if (other := edited(module)))
    pairs = [(module.to_bytes(), other) for module in sample if (other := edited(module))]
    with tempfile.TemporaryDirectory() as folder:
        race_diffs(f"diff of {len(pairs)} modules", pairs, Path(folder, "sample"), rounds=3)
        size = len(spvnb.read(largest[0]).instructions)
        race_diffs(f"diff of {size:,} instructions", [largest], Path(folder, "largest"), rounds=1)

    small = {name: data for name, data in binaries.items() if len(data) < 16_000}
    many = dict(distinct_copies(small, -(-LARGE_CORPUS // len(small))))
    race(
        f"loading and comparing {len(many):,} pairs",
        lambda: repr(spvnb.compare(many, many)),
        "loading and counting opcodes",
        lambda: [spvnb.load(many).stats.opcodes() for _ in range(2)],
        rounds=1,
    )


if __name__ == "__main__":
    main()
