"""The disassembler and the assembler in one process, against the Khronos tools on each file."""

import tempfile
from pathlib import Path

import numpy as np
from harness import corpus_argument, median_seconds, race, run_on_each, write_files

import spvnb


def main():
    binaries = corpus_argument(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(binaries.items(), Path(folder, "binary"))
        race(
            f"load and disassemble {len(paths):,} files",
            lambda: [len(str(module.disassemble())) for module in spvnb.load(paths)],
            "spirv-dis",
            lambda: run_on_each(paths, "spirv-dis"),
        )

        corpus = spvnb.load(binaries)
        listings = ((f"{module.name}asm", bytes(module.disassemble())) for module in corpus)
        texts = write_files(listings, Path(folder, "text"))
        race(
            f"assemble {len(texts):,} files",
            lambda: spvnb.load(texts),
            "spirv-as",
            lambda: run_on_each(texts, "spirv-as", "--preserve-numeric-ids", "-o", "-"),
        )

    largest = corpus[int(np.argmax(corpus.modules["num_instructions"]))]
    data = largest.to_bytes()
    (shown,) = median_seconds(lambda: spvnb.read(data).disassemble()._repr_html_())
    print(f"read and show {len(largest.instructions):,} instructions: {shown:.3f} s")


if __name__ == "__main__":
    main()
