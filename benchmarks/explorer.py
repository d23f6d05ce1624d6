"""The explorer on 100,000 modules, against selecting and counting them afresh for each filter."""

import math

from harness import corpus_argument, distinct_copies, median_seconds, race, seconds

import spvnb

MODULES = 100_000
FILTERS = {
    "name": "frag",
    "stage": "Fragment",
    "capability": "Shader",
    "opcode": "OpLoad",
}


def main():
    binaries = corpus_argument(__doc__)
    corpus = spvnb.load(dict(distinct_copies(binaries, math.ceil(MODULES / len(binaries)))))
    print(corpus)
    race("open", corpus.explore, "stats.opcodes()", corpus.stats.opcodes, rounds=1)
    explorer = corpus.explore()
    for key, value in FILTERS.items():
        on, off = median_seconds(
            lambda key=key, value=value: explorer.filter(**{key: value}),
            lambda key=key: explorer.filter(**{key: None}),
        )
        print(f"filter by {key}: {on:.3f} s, and {off:.3f} s to remove it")

    fragments = corpus.modules["stages"] == "Fragment"
    race(
        "filter and histogram",
        lambda: explorer.filter(stage="Fragment"),
        "select() and stats.opcodes()",
        lambda: corpus.select(fragments).stats.opcodes(),
        rounds=1,
    )
    markov = corpus.explore_markov()
    print(f"Markov explorer, a new gap: {seconds(lambda: setattr(markov, 'gap', 1)):.3f} s")
    print(f"another opcode: {seconds(lambda: setattr(markov, 'opcode', 'OpStore')):.3f} s")


if __name__ == "__main__":
    main()
