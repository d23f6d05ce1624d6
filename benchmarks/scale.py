"""Many files to a plot, gigabytes in bounded memory, and the size of a saved corpus.

At full size this writes about 5 GB of temporary files. `--scale 0.1` makes everything a tenth.
"""

import argparse
import io
import itertools
import os
import subprocess
import sys
import tarfile
import tempfile
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import zstandard
from harness import distinct_copies, median_seconds, write_files

import spvnb

FILES = 100_000
SCAN_BYTES = 4_000_000_000

# In a process of its own, whose peak memory is then the scan's.
SCAN = """
import re, sys, time, spvnb
start = time.perf_counter()
counts = spvnb.scan(sys.argv[1]).stats.opcodes()["count"]
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(counts.sum(), time.perf_counter() - start, int(peak) * 1024)
"""


def saved_size(corpus, folder, scale):
    corpus.save(folder)
    ours = sum(path.stat().st_size for path in folder.iterdir())
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for module in corpus:
            add_member(tar, module.name, module.to_bytes())
    theirs = len(zstandard.compress(archive.getvalue(), 3))
    print(f"saved: {ours:,} B, tar with zstd -3 {theirs:,} B: {ours / theirs:.2f} (at most 1)")


def files_to_plot(corpus, folder, scale):
    paths = write_files(itertools.islice(copies(corpus), round(FILES * scale)), folder)

    def read():
        return sum(
            len(Path(parent, name).read_bytes())
            for parent, _, names in os.walk(folder)
            for name in names
        )

    def read_barely():
        for parent, _, names in os.walk(folder):
            for name in names:
                with open(f"{parent}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                    file.read()

    def plot():
        figure = spvnb.load(folder).plot.opcodes().figure
        figure.savefig(io.BytesIO(), format="png")
        plt.close(figure)

    ours, reading, barely = median_seconds(plot, read, read_barely)
    print(
        f"{len(paths):,} files, {read() / 1e6:,.0f} MB, to a plot: {ours:.2f} s; "
        f"{ours / reading:.2f} times reading them with pathlib ({reading:.2f} s), "
        f"{ours / barely:.2f} times unbuffered open ({barely:.2f} s) (at most 3)"
    )


def scan_files(corpus, folder, scale):
    def write(modules):
        for module in modules:
            write_files([module], folder)

    measure_scan("files", corpus, scale, write, folder)


def scan_archive(corpus, folder, scale):
    def write(modules):
        with tarfile.open(folder / "all.tar", "w") as tar:
            for name, data in modules:
                add_member(tar, name, data)

    measure_scan("one tar", corpus, scale, write, folder / "all.tar")


def measure_scan(label, corpus, scale, write, source):
    size, instructions = corpus.modules[["size_bytes", "num_instructions"]].sum()
    rounds = -(-round(SCAN_BYTES * scale) // size)
    write(itertools.islice(copies(corpus), rounds * len(corpus)))
    done = subprocess.run([sys.executable, "-c", SCAN, source], stdout=subprocess.PIPE, check=True)
    counted, seconds, peak = map(float, done.stdout.split())
    assert counted == rounds * instructions
    print(
        f"scan of {rounds * size / 1e9:.2f} GB, {rounds * len(corpus):,} modules in {label}: "
        f"{seconds:.1f} s, {peak / 1e9:.2f} GB of memory at the peak (at most 1.5)"
    )


def copies(corpus):
    return distinct_copies({module.name: module.to_bytes() for module in corpus}, 1 << 16)


def add_member(tar, name, data):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    tar.addfile(info, io.BytesIO(data))


def main():
    parts = {"size": saved_size, "plot": files_to_plot, "scan": scan_files, "tar": scan_archive}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder of SPIR-V modules")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", spvnb.SpirvWarning)
    plt.switch_backend("agg")
    corpus = spvnb.load(arguments.corpus) if arguments.corpus else spvnb.examples()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](corpus, Path(folder), arguments.scale)


if __name__ == "__main__":
    main()
