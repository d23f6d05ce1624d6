"""What the benchmarks share. Every figure is a ratio to a peer that was timed in the same run."""

import argparse
import statistics
import subprocess
import time
import warnings
from pathlib import Path

import spvnb


def corpus_argument(description):
    """The modules below the folder on the command line (by default the examples), as bytes."""
    return read_corpus(corpus_parser(description).parse_args().corpus)


def corpus_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder of SPIR-V modules")
    return parser


def read_corpus(folder):
    warnings.simplefilter("ignore", spvnb.SpirvWarning)
    corpus = spvnb.load(folder) if folder else spvnb.examples()
    return {module.name: module.to_bytes() for module in corpus}


def distinct_modules(binaries, khronos):
    """One of each binary, if Khronos' library reads it."""
    work = {}
    for data, name in {data: name for name, data in binaries.items()}.items():
        try:
            khronos.check(data)
        except AssertionError:
            continue
        work[name] = data
    return work


def distinct_copies(binaries, copies):
    """Names and bytes of the modules many times over, each with another generator version."""
    for copy in range(copies):
        for name, data in binaries.items():
            yield f"{copy}/{name}", data[:8] + copy.to_bytes(2, "little") + data[10:]


def write_files(modules, folder):
    """Write (name, bytes) pairs below `folder`, and give their paths."""
    paths = []
    for name, data in modules:
        paths.append(Path(folder, name))
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        paths[-1].write_bytes(data)
    return paths


def run_on_each(paths, program, *arguments):
    """Run `program PATH arguments...` once for each file, as a build script would."""
    for path in paths:
        command = [program, str(path), *arguments]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def median_seconds(*jobs, rounds=3):
    """Each job's median time, taking turns, after one round that warms caches."""
    times = [[seconds(job) for job in jobs] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def race(label, ours, peer, theirs, rounds=3):
    """Time two jobs and print how many times as fast ours is."""
    our_time, their_time = median_seconds(ours, theirs, rounds=rounds)
    ratio = their_time / our_time
    print(f"{label}: {our_time:.3f} s, {peer} {their_time:.3f} s: {ratio:.2f} times its speed")
    return ratio
