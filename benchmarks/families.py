"""`families`, `variants` and `cover` on 100,000 distinct modules, and what brute force finds.

The modules are made from the corpus. Each family's founder is one of its modules with other
constants and arithmetic, and some code cut out. Each member lacks a few stretches of the founder's
code, as if under `#if`, and has a constant of its own. They decode, but are not valid.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import corpus_parser, read_corpus

import spvnb
from spvnb.grammar import Op

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from helpers.near_duplicates import recall, similarities, true_families

ARITHMETIC = np.arange(Op.IAdd, Op.Dot + 1)
OPTIONS = 16
SAMPLE = 3000
THRESHOLDS = (0.5, 0.8, 0.9)

# In a process of its own, whose peak memory is then that of loading and of this work.
MEASURE = """
import re, sys, time, spvnb
def measure(label, job):
    start = time.process_time()
    result = job()
    peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
    print(f"{label}: {time.process_time() - start:.1f} s of CPU, peak so far {peak / 1e9:.2f} GB")
    return result
how, folder, *thresholds = sys.argv[1:]
corpus = measure(how, lambda: getattr(spvnb, how)(f"{folder}/corpus"))
for threshold in thresholds:
    label = f"  families({threshold}), at most 60 s and 2 GB"
    found = measure(label, lambda: corpus.families(float(threshold)))
    found.to_pickle(f"{folder}/{threshold}")
suite = measure("  cover", corpus.cover)
if how == "scan":
    largest = corpus.load(found == 0)
    measure(f"  variants of {len(largest):,} modules", lambda: largest.variants()._repr_html_())
"""


def family_sizes(total, chance):
    """A fifth of all in one family, and the rest by Zipf's law, so that most are alone."""
    sizes, left = [total // 5], total - total // 5
    while left:
        sizes.append(min(int(chance.zipf(2)), 2000, left))
        left -= sizes[-1]
    return sizes


def family(base, size, chance):
    words, batch = base.words.copy(), base._batch
    offsets, opcodes = batch.offsets, batch.opcodes
    rows = np.repeat(np.arange(-1, len(offsets)), np.diff([0, *offsets, len(words)]))
    constants, sums = offsets[opcodes == Op.Constant] + 3, offsets[np.isin(opcodes, ARITHMETIC)]
    words[constants] = chance.integers(1 << 15, size=len(constants))
    words[sums] = 5 << 16 | chance.choice(ARITHMETIC, len(sums))
    # Stretches 0 to OPTIONS - 1 of the code are optional, and the next four are always cut out.
    code = np.flatnonzero(batch.scopes.block != 0)
    code = code[(batch.scopes.type_id[code] != 0) | (opcodes[code] == Op.Store)]
    stretches = np.full(len(offsets) + 1, -1)
    stretches[code] = chance.permutation(64)[np.arange(len(code)) * 64 // len(code)]
    for number in range(size):
        words[constants[-1]] = number
        is_cut = np.r_[chance.random(OPTIONS) < 0.5, [True] * 4, [False] * (61 - OPTIONS)]
        yield words[~is_cut[stretches[rows]]].tobytes()


def generate(corpus, total):
    chance, counts = np.random.default_rng(0), corpus.features()
    is_fit = counts["structure:instructions"].between(80, 2000) & (counts["opcode:OpConstant"] > 3)
    is_fit &= counts["structure:blocks"] > 0
    bases = list(corpus.select(is_fit).unique())
    bases.sort(key=lambda module: len(module.words))
    modules = {}
    for number, size in enumerate(family_sizes(total, chance)):
        base = bases[chance.integers(len(bases)) if number else len(bases) * 3 // 4]
        for data in family(base, size, chance):
            modules[f"{chance.integers(1 << 62):016x}.spv"] = data
    return spvnb.load(modules, errors="raise")


def against_brute_force(corpus):
    start = time.process_time()
    matrix = similarities(corpus)
    theirs = time.process_time() - start
    for threshold in (0.3, *THRESHOLDS):
        corpus.families(threshold)
        start = time.process_time()
        found = corpus.families(threshold)
        ours = time.process_time() - start
        share, pairs = recall(matrix, found, threshold)
        print(
            f"at {threshold}: {share:.2%} of the corpus' {pairs:,} pairs (at least 95%), "
            f"{found.nunique():,} families for {true_families(matrix, threshold).max() + 1:,}; "
            f"{theirs / ours:.0f} times the speed of brute force in Python"
        )


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--modules", type=int, default=100_000)
    arguments = parser.parse_args()
    corpus = spvnb.load(read_corpus(arguments.corpus))
    against_brute_force(corpus)

    large = generate(corpus, arguments.modules)
    table = large.modules
    print(f"{large}, {table.sha256.nunique():,} distinct, {table.size_bytes.sum() / 1e6:,.0f} MB")
    sample = large.sample(min(SAMPLE, len(large)))
    with tempfile.TemporaryDirectory() as folder:
        large.save(f"{folder}/corpus")
        del large
        sys.stdout.flush()
        for how, thresholds in ("load", map(str, THRESHOLDS)), ("scan", ["0.8"]):
            subprocess.run([sys.executable, "-c", MEASURE, how, folder, *thresholds], check=True)
        matrix = similarities(sample)
        for threshold in THRESHOLDS:
            found = pd.read_pickle(f"{folder}/{threshold}")
            share, pairs = recall(matrix, found[sample.modules.index], threshold)
            print(
                f"at {threshold}: {found.nunique():,} families, of up to {sum(found == 0):,}; "
                f"{share:.2%} of the {pairs:,} pairs in a sample of {len(sample):,} (at least 95%)"
            )


if __name__ == "__main__":
    main()
