"""Tokens: how many a word takes, whether all modules come back, and CPU time against the load."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import corpus_argument

import spvnb


def cpu_seconds(job, rounds=7):
    times = []
    for _ in range(rounds + 1):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return statistics.median(times[1:])


def main():
    binaries = corpus_argument(__doc__)
    corpus = spvnb.load(binaries)
    load = cpu_seconds(partial(spvnb.load, binaries))
    print(f"load of {len(corpus):,} modules from memory: {load:.3f} s")

    def report(label, job):
        taken = cpu_seconds(job)
        print(f"  {label}: {taken:.3f} s, {taken / load:.1f} times the load")

    for relative in (False, True):
        tokens = corpus.tokens(relative=relative)
        exact = sum(tokens.module(name).to_bytes() == data for name, data in binaries.items())
        print(f"relative={relative}: {exact:,} of {len(binaries):,} come back exactly")
        for label, modules in {"raw": corpus, "stripped": corpus.remap(spvnb.Remap.STRIP)}.items():
            words = modules.modules.size_bytes.sum() / 4
            print(f"  {label}: {len(modules.tokens(relative=relative).flat) / words:.2f} a word")
        report("tokens()", partial(corpus.tokens, relative=relative))
        report("every module back", lambda tokens=tokens: list(map(tokens.module, binaries)))
        with tempfile.TemporaryDirectory() as folder:
            for path in (Path(folder, "tokens.npz"), Path(folder, "tokens.parquet")):
                report(f"save as {path.suffix}", partial(tokens.save, path))
                report(f"read its {path.stat().st_size:,} bytes", partial(spvnb.read_tokens, path))


if __name__ == "__main__":
    main()
