"""Remapping against spirv-opt --canonicalize-ids and spirv-remap: speed, and size when packed."""

import shutil
import subprocess
import sys
import tempfile
import zlib
from functools import partial
from pathlib import Path

import zstandard
from harness import corpus_argument, distinct_modules, race, run_on_each, seconds, write_files

import spvnb
from spvnb import Remap

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from khronos_parser import Parser

CODECS = {
    "none": bytes,
    "zlib-9": partial(zlib.compress, level=9),
    "zstd-3": partial(zstandard.compress, level=3),
    "zstd-19": partial(zstandard.compress, level=19),
}
CANONICALIZE = ["--skip-validation", "--canonicalize-ids", "--strip-debug"]


def output_of(command, target):
    """What a peer wrote, or None where it failed."""
    done = subprocess.run(command, capture_output=True, check=False)
    return target.read_bytes() if done.returncode == 0 else None


def compare_sizes(label, ours, peer, theirs):
    """Over the modules that both sides could handle."""
    names = [name for name, data in theirs.items() if data and name in ours]
    sides = [ours[name].to_bytes() for name in names], [theirs[name] for name in names]
    print(f"{label} over {peer}, {len(names):,} modules packed together:")
    for codec, pack in CODECS.items():
        our_size, their_size = (len(pack(b"".join(side))) for side in sides)
        print(f"  {codec:8} {our_size:11,} / {their_size:11,} = {our_size / their_size:.3f}")


def main():
    binaries = corpus_argument(__doc__)
    parser = Parser(shutil.which("spirv-dis"))
    distinct = distinct_modules(binaries, parser)

    def parse():
        for data in distinct.values():
            parser.check(data)

    race("load and remap", lambda: spvnb.load(distinct).remap(), "spvBinaryParse", parse, rounds=7)
    corpus = spvnb.load(binaries)
    quick = partial(corpus.compression, codecs=["zlib-6", "zstd-3"])
    print(f"compression(): {seconds(corpus.compression):.1f} s")
    print(f"with zlib-6 and zstd-3: {seconds(quick):.1f} s")

    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in"), Path(folder, "out")
        files = dict(zip(binaries, write_files(binaries.items(), source), strict=True))
        scratch = Path(folder, "scratch.spv")

        def remap_folder():
            small = spvnb.load(source).remap(Remap.DO_EVERYTHING)
            write_files(((module.name, module.to_bytes()) for module in small), target)

        def canonicalize_each():
            run_on_each(files.values(), "spirv-opt", *CANONICALIZE, "-o", scratch)

        race("load, remap and write", remap_folder, "spirv-opt", canonicalize_each, rounds=1)

        opt = ["spirv-opt", *CANONICALIZE, "--strip-nonsemantic", "-o", scratch]
        theirs = {name: output_of([*opt, path], scratch) for name, path in files.items()}
        mapped = corpus.remap(Remap.MAP_ALL | Remap.STRIP)
        compare_sizes("MAP_ALL | STRIP", mapped, "spirv-opt --canonicalize-ids", theirs)

        remap = ["spirv-remap", "--do-everything", "-o", target, "-i"]
        theirs = {
            name: output_of([*remap, path], target / path.name) for name, path in files.items()
        }
        compare_sizes("DO_EVERYTHING", corpus.remap(), "spirv-remap --do-everything", theirs)


if __name__ == "__main__":
    main()
