"""Loading and counting against `spvBinaryParse`; memory, scaling and start-up."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import corpus_argument, distinct_copies, median_seconds, race, seconds, write_files

import spvnb
from spvnb.api.statistics import STATISTICS

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from khronos_parser import Parser

MEMORY = """
import re, sys, spvnb
from pathlib import Path
def status(field):
    return 1024 * int(re.search(field + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
def frames(corpus):
    return corpus, corpus.instructions, corpus.operands
frames(spvnb.examples())
before = status("VmHWM")
corpus, *_ = frames(spvnb.load(sys.argv[1]))
print((status("VmHWM") - before) / sum(int(batch.sizes.sum()) for batch in corpus._batches))
"""
FIRST_RESULT = """
import time, pandas
start = time.perf_counter()
import spvnb
spvnb.examples().stats.opcodes()
print(time.perf_counter() - start)
"""


def frames(source):
    corpus = spvnb.load(source)
    return corpus.instructions, corpus.operands


def statistics(source):
    stats = spvnb.load(source).stats
    return [getattr(stats, name)() for name in STATISTICS]


def in_new_process(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    return float(subprocess.check_output(command, env=os.environ | environment))


def main():
    binaries = corpus_argument(__doc__)
    copies = -(-50_000_000 // sum(map(len, binaries.values())))
    work = dict(distinct_copies(binaries, copies))
    print(f"{len(work):,} modules, {sum(map(len, work.values())) / 1e6:.1f} MB")
    parser = Parser(shutil.which("spirv-dis"))

    def parse():
        for data in work.values():
            parser.check(data)

    race("load and both frames", lambda: frames(work), "spvBinaryParse", parse, rounds=7)
    race("load and every statistic", lambda: statistics(work), "spvBinaryParse", parse, rounds=7)

    tenfold = dict(distinct_copies(binaries, 10 * copies))
    small, large = (median_seconds(lambda s=source: frames(s))[0] for source in (work, tenfold))
    print(f"ten times the input takes {large / small:.1f} times as long")

    with tempfile.TemporaryDirectory() as folder:
        write_files(work.items(), Path(folder, "modules"))
        added = in_new_process(MEMORY, f"{folder}/modules")
        print(f"both frames add {added:.1f} times the input to peak memory")
        cold, warm = (in_new_process(FIRST_RESULT, NUMBA_CACHE_DIR=folder) for _ in range(2))
        print(f"first result: {cold:.1f} s with nothing compiled, then {warm:.2f} s")
    command = [sys.executable, "-m", "spvnb", "--help"]
    print(f"spvnb --help: {seconds(lambda: subprocess.check_output(command)):.2f} s")


if __name__ == "__main__":
    main()
