"""How soon the default view of a corpus' largest function appears, with Graphviz and without.

Each view is made in a new process, so that it pays for imports and for starting the layout engine,
as the first graph in a notebook does. The peer is `spirv-cfg | dot -Tsvg`, which does not fold.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import corpus_argument, seconds

import spvnb

LIMIT = 3.0
PEER_LIMIT = 20  # dot may need minutes for a large function
VIEW = """
import sys, time, spvnb
module = spvnb.read(sys.argv[1])
start = time.perf_counter()
assert "<svg" in module.cfg(int(sys.argv[2]))._repr_html_()
print(time.perf_counter() - start)
"""


def first_view_seconds(path, function, search_path):
    command = [sys.executable, "-c", VIEW, str(path), str(function)]
    environment = os.environ | {"PATH": search_path}
    times = [float(subprocess.check_output(command, env=environment)) for _ in range(4)]
    return sorted(times[1:])[1]


def draw_with_spirv_cfg(path):
    source = subprocess.check_output(["spirv-cfg", str(path), "-o", "-"])
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.check_output(["dot", "-Tsvg"], input=source, timeout=PEER_LIMIT)


def main():
    binaries = corpus_argument(__doc__)
    largest = spvnb.load(binaries).functions.nlargest(1, "num_blocks").iloc[0]
    print(f"{largest.module}: {largest.num_blocks:,} blocks")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "largest.spv")
        path.write_bytes(binaries[largest.module])
        peer = seconds(lambda: draw_with_spirv_cfg(path))
        print(f"spirv-cfg | dot: {peer:.2f} s{', and stopped unfinished' * (peer > PEER_LIMIT)}")
        slowest = 0.0
        for label, search_path in (("with dot", os.environ["PATH"]), ("without dot", folder)):
            ours = first_view_seconds(path, largest.id, search_path)
            print(f"{label}: {ours:.2f} s, {peer / ours:.2f} times its speed")
            slowest = max(slowest, ours)
    return f"a view took over {LIMIT} s" if slowest > LIMIT else None


if __name__ == "__main__":
    sys.exit(main())
