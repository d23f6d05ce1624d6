"""Searching against spirv-dis, which a grep needs; 100,000 modules against decoding them."""

import shutil
import sys
import tempfile

from harness import corpus_argument, distinct_copies, race, run_on_each, seconds, write_files

import spvnb

MODULES = 100_000
LARGEST = 12_000
"""Bytes. Larger modules are not copied, so that the corpus stays at a few hundred MB."""
QUESTIONS = {
    "a shape": lambda corpus: corpus.search("OpFAdd(OpFMul, _)"),
    "merged loads": lambda corpus: corpus.search("OpDot(x, x)", merge_loads=True),
    "a gap": lambda corpus: corpus.search("OpStore(p, _) ... OpLoad(p)"),
    "4-grams": lambda corpus: corpus.stats.ngrams(4),
    "producers": lambda corpus: corpus.stats.producers(),
    "features": lambda corpus: corpus.features(),
    "similar": lambda corpus: corpus.similar(corpus[0]),
    "map": lambda corpus: corpus.similarity_map(),
    "outliers": lambda corpus: corpus.outliers(),
}


def main():
    binaries = corpus_argument(__doc__)
    if not shutil.which("spirv-dis"):
        sys.exit("spirv-dis is not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(binaries.items(), folder)
        race(
            "load and search",
            lambda: QUESTIONS["a shape"](spvnb.load(folder)),
            "spirv-dis",
            lambda: run_on_each(paths, "spirv-dis"),
            rounds=1,
        )

    small = {name: data for name, data in binaries.items() if len(data) <= LARGEST}
    many = dict(distinct_copies(small, -(-MODULES // len(small))))
    print(f"{len(many):,} modules, {sum(map(len, many.values())) / 1e6:.0f} MB")
    for label, ask in QUESTIONS.items():
        ask(spvnb.examples())  # loads the kernels
        load_time, ask_time = on_a_fresh_corpus(many, ask)
        print(f"{label}: {ask_time:.2f} s, {ask_time / load_time:.1f} times the time of decoding")


def on_a_fresh_corpus(binaries, ask):
    """So that no question profits from the columns that an earlier one built."""
    loaded = []
    return seconds(lambda: loaded.append(spvnb.load(binaries))), seconds(lambda: ask(loaded[0]))


if __name__ == "__main__":
    main()
