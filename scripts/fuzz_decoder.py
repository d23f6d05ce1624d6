"""Mutate the examples for some minutes, and run each mutant through every table and statistic.

Any exception is a fault: a damaged module must become a row of `errors`, or give an answer.
"""

import argparse
import time
import warnings

import numpy as np

import spvnb
from spvnb.api.results.statistics import STATISTICS
from spvnb.grammar import grammar_at

OPCODES = list(grammar_at(None).core.by_value)


def mutate(module, random):
    words, offsets = module.words.copy(), module._batch.offsets
    for _ in range(random.choice([1, 2, 5, 20])):
        at, start = random.integers(1, len(words)), random.choice(offsets)
        match random.integers(6):
            case 0:
                words[at] = random.choice([0, 1, 0xFFFFFFFF, 0x80000000, 0xFFFF, 64, 128])
            case 1:
                words[at] ^= 1 << int(random.integers(32))
            case 2:
                words[at] = random.choice(words)
            case 3:  # these two keep the framing, and so reach further
                words[start] = words[start] & 0xFFFF0000 | random.choice(OPCODES)
            case _:
                words[at if at not in offsets else 3] = random.integers(module.bound)
    return words.tobytes()[: random.choice([None] * 19 + [random.integers(4 * len(words))])]


def exercise(mutants):
    corpus = spvnb.load(mutants)
    assert len(corpus) + len(corpus.errors) == len(mutants)
    assert all(module.to_bytes() == mutants[module.name] for module in corpus)
    assert (
        corpus.operands["num_words"].sum() == (corpus.detailed_instructions["word_count"] - 1).sum()
    )
    assert len(corpus.modules) == len(corpus)
    for name in STATISTICS:
        getattr(corpus.stats, name)()
    corpus.stats.opcodes(by="type", extended=True, debug=False)
    corpus._repr_html_()
    corpus[0]._repr_html_()
    return len(corpus)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", spvnb.SpirvWarning)
    seeds = list(spvnb.examples())
    deadline, seed, loaded = time.monotonic() + 60 * arguments.minutes, arguments.seed, 0
    try:
        while time.monotonic() < deadline:
            random = np.random.default_rng(seed)
            loaded += exercise({module.name: mutate(module, random) for module in seeds})
            seed += 1
    finally:
        tried = (seed - arguments.seed) * len(seeds)
        print(f"{tried:,} mutants, of which {loaded:,} loaded; stopped at seed {seed}")


if __name__ == "__main__":
    main()
