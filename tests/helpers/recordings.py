"""What the reference tools answered, so that tests with small inputs also run without them.

An answer is found by the exact command and input, and is used only where the program is missing.
`SPVNB_RECORD=1 pytest FILES`, with the tools and without `-n`, renews the answers of those files.
"""

import hashlib
import json
import lzma
import os
import tempfile
import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path

import hypothesis

ROOT = Path(__file__).parents[2]
ARCHIVE = ROOT / "tests/inputs/recorded-answers.json.xz"
_MOST_BYTES_FOR_A_TEST = 24_000  # Compressed. A test over all the examples would fill megabytes.

_new_answers = defaultdict(dict)


class Call:
    """A command's answer is its standard output, and the file that follows `-o`."""

    def __init__(self, program, arguments, data):
        words = [program, *map(str, arguments)]
        self._output = None
        if "-o" in words and words[at := words.index("-o") + 1] != "-":
            self._output = Path(words.pop(at))
        self._reads_files = any(Path(word).exists() for word in words[1:])
        self._key = hashlib.sha256(json.dumps(words).encode() + data).hexdigest()[:20]

    def replay(self):
        """The recorded standard output, or None."""
        for answers in _archive().values():
            if self._key in answers:
                stdout, written = (part.encode("latin-1") for part in answers[self._key])
                if self._output:
                    self._output.write_bytes(written)
                return stdout
        return None

    def record(self, stdout):
        is_repeatable = not self._reads_files and not hypothesis.currently_in_test_context()
        if os.environ.get("SPVNB_RECORD") and is_repeatable:
            written = self._output.read_bytes() if self._output else b""
            if os.fsencode(tempfile.gettempdir()) not in stdout + written:
                _new_answers[os.environ["PYTEST_CURRENT_TEST"]][self._key] = stdout, written


@cache
def _archive():
    """The answers of each test file."""
    return json.loads(lzma.decompress(ARCHIVE.read_bytes()))


def save():
    if not _new_answers:
        return
    renewed = defaultdict(dict)
    for test, answers in _new_answers.items():
        content = b"".join(key.encode() + b"".join(parts) for key, parts in answers.items())
        if len(zlib.compress(content)) <= _MOST_BYTES_FOR_A_TEST:
            for key, parts in answers.items():
                encoded = [part.decode("latin-1") for part in parts]
                renewed[test.partition("::")[0]][key] = encoded
    kept = {file: answers for file, answers in _archive().items() if (ROOT / file).exists()}
    ARCHIVE.write_bytes(lzma.compress(json.dumps(kept | renewed, sort_keys=True).encode()))
