"""Loading and counting against `spvBinaryParse`; memory, scaling and start-up."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import corpus_parser, distinct_copies, race, read_corpus, seconds, write_files

import spvnb
from spvnb.api.results.statistics import STATISTICS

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
SCALING = """
import sys, time, spvnb
from harness import distinct_copies
corpus = spvnb.load(sys.argv[1])
corpus.instructions, corpus.operands
work = dict(distinct_copies({each.name: each.to_bytes() for each in corpus}, int(sys.argv[2])))
start = time.perf_counter()
corpus = spvnb.load(work)
corpus.instructions, corpus.operands
print(time.perf_counter() - start)
"""
FIRST_LOAD = """
import pickle, sys, time
from pathlib import Path
from spvnb import load
work = pickle.loads(Path(sys.argv[1]).read_bytes())
start = time.perf_counter()
corpus = load(work)
corpus.instructions, corpus.operands
print(time.perf_counter() - start)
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
    return float(
        subprocess.check_output(command, env=os.environ | environment, cwd=Path(__file__).parent)
    )


def main():
    options = corpus_parser(__doc__)
    options.add_argument("--frames", action="store_true", help="only time both frames")
    arguments = options.parse_args()
    binaries = read_corpus(arguments.corpus)
    copies = -(-50_000_000 // sum(map(len, binaries.values())))
    work = dict(distinct_copies(binaries, copies))
    print(f"{len(work):,} modules, {sum(map(len, work.values())) / 1e6:.1f} MB")
    parser = Parser(shutil.which("spirv-dis"))

    def parse():
        for data in work.values():
            parser.check(data)

    race("load and both frames", lambda: frames(work), "spvBinaryParse", parse, rounds=7)
    with tempfile.TemporaryDirectory() as folder:
        pickled = Path(folder, "work.pickle")
        pickled.write_bytes(pickle.dumps(work))
        ratio = median(seconds(parse) / in_new_process(FIRST_LOAD, pickled) for _ in range(5))
        print(f"the first load and both frames, after importing: {ratio:.2f} times its speed")
    if arguments.frames:
        return
    race("load and every statistic", lambda: statistics(work), "spvBinaryParse", parse, rounds=7)

    with tempfile.TemporaryDirectory() as folder:
        write_files(work.items(), Path(folder, "modules"))
        write_files(binaries.items(), Path(folder, "original"))
        # Each in a process of its own, or only the smaller would find its memory ready for reuse.
        small, large = (
            median(in_new_process(SCALING, f"{folder}/original", str(n)) for _ in range(3))
            for n in (copies, 10 * copies)
        )
        print(f"ten times the input takes {large / small:.1f} times as long ({large:.2f} s)")
        added = in_new_process(MEMORY, f"{folder}/modules")
        print(f"both frames add {added:.1f} times the input to peak memory")
        cold, warm = (in_new_process(FIRST_RESULT, NUMBA_CACHE_DIR=folder) for _ in range(2))
        print(f"first result: {cold:.1f} s with nothing compiled, then {warm:.2f} s")
    command = [sys.executable, "-m", "spvnb", "--help"]
    print(f"spvnb --help: {seconds(lambda: subprocess.check_output(command)):.2f} s")


if __name__ == "__main__":
    main()
