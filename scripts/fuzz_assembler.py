"""Feed the assembler mutated listings, and the disassembler mutated binaries.

    python scripts/fuzz_assembler.py --seconds 180 --seed 1 [--against-spirv-as]

Text must give a binary or a SpirvError with a line and a column, and quickly. A binary that loads
must have every view. With --against-spirv-as, what that tool reads must give the same words. The
first input of each kind of fault is written to --output, and the exit status is then 1.
"""

import argparse
import random
import re
import subprocess
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

import spvnb
from spvnb.api.results.word_view import word_view
from spvnb.text.assembler.assembling import assemble_file

SLOW_SECONDS = 2
STRICTER = re.compile("never closed|word count|has result id|past the end|OpPhi needs")
"""What spirv-as lets through, though the result could not be loaded."""
AWKWARD = [
    *b'! !0 !1 !-1 !4294967296 % = " \\ ; , ( ) | - + . 0x 0x1p 08 1e 1e999 -0 nan Op'.split(),
    *b"OpUnknown OpUnknown(1,2) OpUnknown(22,4) %4294967295 %99999999999 0x1p-99999999999".split(),
    *b"1e-99999999999999999999 0x1.8p+128 4294967295 65536 64 16 8 0 1.5 BFloat16KHR".split(),
    *(b"\xff", b"\r", b"\xef\xbb\xbf", "²".encode(), "%٣".encode(), b"9" * 5000, b'"a" "b"'),
]


def mutate_text(chance, text, vocabulary):
    pieces = re.findall(rb"\S+|\s+", text)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(len(pieces))
        new = chance.choice(chance.choice([AWKWARD, vocabulary, pieces]))
        cut = chance.randrange(len(pieces[at]) + 1)
        head, tail = pieces[at][:cut], pieces[at][cut:]
        pieces[at] = chance.choice([new, new, b"", b" " + new + b" ", head, head + new + tail])
    return b"".join(pieces[: chance.choice([None] * 9 + [chance.randrange(len(pieces))])])


def mutate_binary(chance, words):
    words = words.copy()
    for _ in range(chance.choice([1, 1, 3])):
        at = chance.randrange(len(words))
        flipped = words[at] ^ 1 << chance.randrange(32)
        words[at] = chance.choice(
            [0, 2**32 - 1, chance.randrange(64), chance.choice(words), flipped]
        )
    return words.tobytes()[: chance.choice([None] * 9 + [chance.randrange(4 * len(words))])]


def try_text(text, against_spirv_as):
    try:
        ours, complaint = assemble_file("fuzz", text, None, keep_ids=False, must_decode=False), ""
        spvnb.assemble(text)
    except spvnb.SpirvError as error:
        assert error.line, "no line"
        assert error.column, "no column"
        ours, complaint = None, error.cause
    if against_spirv_as and not STRICTER.search(complaint):
        command = ["spirv-as", "-", "-o", "-"]
        theirs = subprocess.run(command, input=text, capture_output=True, check=False)
        if theirs.returncode == 0:
            assert ours is not None, "spirv-as reads it"
            assert ours[20:] == theirs.stdout[20:], "spirv-as gives other words"


def try_binary(data):
    view = word_view(data)
    assert view._repr_html_()
    assert repr(view)
    if view.error is None:
        (module,) = spvnb.load({"fuzz": data})
        listing = module.disassemble(nested=True, inline_constants=True, source=True, offsets=True)
        assert listing._repr_html_()
        assert str(listing)
        assert len(module.source_lines) <= len(listing)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--against-spirv-as", action="store_true")
    parser.add_argument("--output", type=Path, default=Path("fuzz-findings"))
    options = parser.parse_args()

    chance = random.Random(options.seed)
    modules = [module for module in spvnb.examples() if len(module.words) < 1500]
    texts = [bytes(module.disassemble(raw_ids=chance.random() < 0.3)) for module in modules]
    vocabulary = sorted({word for text in texts for word in text.split()})
    faults, tried = Counter(), 0
    deadline = time.monotonic() + options.seconds
    while time.monotonic() < deadline:
        tried, start = tried + 1, time.process_time()
        try:
            if tried % 8:
                data = mutate_text(chance, chance.choice(texts), vocabulary)
                try_text(data, options.against_spirv_as)
            else:
                data = mutate_binary(chance, np.array(chance.choice(modules).words))
                try_binary(data)
            assert tried < 100 or time.process_time() - start < SLOW_SECONDS, "slow"
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if not faults[kind]:
                options.output.mkdir(parents=True, exist_ok=True)
                (options.output / kind).write_bytes(data)
                print(f"{kind}: {str(error)[:200]}", flush=True)
            faults[kind] += 1
    print(f"{tried:,} inputs, {faults.total():,} faults", *faults.items())
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
