"""Disassembly against `spvBinaryToText` in the same process, and assembly against spirv-as."""

import shutil
import sys
import tempfile
from pathlib import Path

from harness import corpus_argument, distinct_modules, race, run_on_each, write_files

import spvnb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from khronos_parser import Parser


def main():
    khronos = Parser(shutil.which("spirv-dis"))
    work = distinct_modules(corpus_argument(__doc__), khronos)
    texts = spvnb.load(work).disassemble()
    theirs = {name: khronos.disassemble(data) for name, data in work.items()}
    equal = sum(texts[name] == text.decode(errors="replace") for name, text in theirs.items())
    print(f"{equal:,} of {len(work):,} distinct modules have the same text")

    def to_text():
        return sum(len(khronos.disassemble(data)) for data in work.values())

    def whole_corpus():
        return sum(map(len, spvnb.load(work).disassemble()))

    def one_by_one():
        return sum(len(str(module.disassemble())) for module in spvnb.load(work))

    race("load and disassemble", whole_corpus, "spvBinaryToText", to_text)
    race("the same a module at a time", one_by_one, "spvBinaryToText", to_text, rounds=1)

    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(((f"{name}asm", text) for name, text in theirs.items()), Path(folder))
        race(
            f"assemble {len(paths):,} files",
            lambda: spvnb.load(paths),
            "spirv-as",
            lambda: run_on_each(paths, "spirv-as", "--preserve-numeric-ids", "-o", "-"),
        )


if __name__ == "__main__":
    main()
