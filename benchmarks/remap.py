"""Remapping against spirv-opt --canonicalize-ids and spirv-remap: speed, and size when packed."""

import subprocess
import tempfile
from pathlib import Path

from harness import corpus_argument, race, run_on_each, write_files

import spvnb
from spvnb import Remap
from spvnb.transform.packing import packed_size

CODECS = ("none", "zlib-9", "zstd-3", "zstd-19")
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
    for codec in CODECS:
        our_size, their_size = (packed_size(side, codec, together=True) for side in sides)
        print(f"  {codec:8} {our_size:11,} / {their_size:11,} = {our_size / their_size:.3f}")


def main():
    binaries = corpus_argument(__doc__)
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

        corpus = spvnb.load(binaries)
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
