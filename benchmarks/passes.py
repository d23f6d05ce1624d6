"""`optimize` and `passes` against spirv-opt -O on each file, in CPU time with that of children."""

import os
import tempfile

from harness import corpus_argument, run_on_each, write_files

import spvnb


def cpu_seconds(job):
    start = sum(os.times()[:4])
    job()
    return sum(os.times()[:4]) - start


def main():
    binaries = corpus_argument(__doc__)
    corpus = spvnb.load(binaries)
    corpus[0].passes().totals()  # loads the kernels
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(binaries.items(), folder)
        peer = cpu_seconds(lambda: run_on_each(paths, "spirv-opt", "-O", "-o", "-"))
    print(f"spirv-opt -O on each of {len(paths):,} files: {peer:.1f} s")
    jobs = {"optimize()": corpus.optimize, "passes().table": lambda: corpus.passes().table}
    for label, job in jobs.items():
        ours = cpu_seconds(job)
        print(f"{label}: {ours:.1f} s, {ours / peer:.2f} times as long")


if __name__ == "__main__":
    main()
