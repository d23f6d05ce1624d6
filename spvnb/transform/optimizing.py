"""Running spirv-opt on each module of some batches. spvnb has no optimiser of its own.

What is wrong with the request is one error, raised before any module is tried. What goes wrong
with a module is that module's outcome.
"""

import re
import struct
from collections.abc import Callable, Sequence
from subprocess import CompletedProcess
from typing import TypeVar

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.decoder import MAGIC
from spvnb.binary.decoding import decode_one
from spvnb.grammar import Op
from spvnb.support import toolchain
from spvnb.support.errors import SpirvError, did_you_mean
from spvnb.support.parallel import map_threads

Result = TypeVar("Result")

PROGRAM = "spirv-opt"
DEFAULT_FLAGS = ("-O",)
HEADING = re.compile(rb"^; IR (?:before pass (.*?)|after last pass)\r?$", re.MULTILINE)
"""What `--print-all` writes above each listing, with the name of the pass that comes next."""

_MAX_SECONDS = 1_000_000  # The system's own limit on a wait is about twice this.
_MAX_MESSAGE = 2000
# A SPIR-V 1.0 header, OpCapability Shader, and OpMemoryModel Logical GLSL450.
_EMPTY_MODULE = struct.pack(
    "=10I", MAGIC, 0x10000, 0, 1, 0, 2 << 16 | Op.Capability, 1, 3 << 16 | Op.MemoryModel, 0, 1
)


class Optimizer(toolchain.Children):
    """spirv-opt with flags that it accepts, and a time limit for each run. Use it in a `with`."""

    def __init__(self, flags: Sequence[str], timeout: float, headers: str | None) -> None:
        super().__init__()
        for flag in flags:
            if not isinstance(flag, str) or "\0" in flag:
                raise SpirvError(f"give each flag as a string of its own, like '-O', not {flag!r}")
        if not (isinstance(timeout, int | float | np.number) and timeout > 0):
            raise SpirvError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        toolchain.require(PROGRAM)
        self.flags = tuple(flags) or DEFAULT_FLAGS
        self._timeout, self._headers = min(float(timeout), _MAX_SECONDS), headers
        self._check_flags()

    def attempt(self, flags: Sequence[str], binary: bytes) -> CompletedProcess[bytes]:
        """One run, however it ends, unless it takes too long."""
        return self.run(PROGRAM, ["-", "-o", "-", *flags], binary, timeout=self._timeout)

    def probe(self, flags: Sequence[str]) -> CompletedProcess[bytes]:
        """A run on an empty module, whose `stderr` has a `HEADING` for each pass that began."""
        return self.attempt(["--print-all", "--skip-validation", *flags], _EMPTY_MODULE)

    def optimize(self, binary: bytes, flags: Sequence[str] | None = None) -> bytes:
        """A module that decodes, made with these flags or else with all, or a `SpirvError`."""
        done = self.attempt(self.flags if flags is None else flags, binary)
        if done.returncode:
            raise SpirvError(failure(done))
        try:
            decode_one("", done.stdout, self._headers)
        except SpirvError as error:
            raise SpirvError(f"{PROGRAM} wrote no sound module: {error}") from None
        return done.stdout

    def _check_flags(self) -> None:
        try:
            done = self.probe(self.flags)
        except SpirvError:
            return  # This says nothing about the flags, and each module will report it.
        # It reads all its flags before any pass begins. A few, such as --help, print other things.
        is_refused = done.returncode == 1 and not HEADING.search(done.stderr)
        is_other = done.returncode == 0 and done.stdout[:4] != _EMPTY_MODULE[:4]
        if is_refused or is_other:
            said = "" if is_other else _said(done).partition("\n")[0]
            cause = self._misspelling(said) or said or "it then writes no module"
            raise SpirvError(f"{PROGRAM} does not take {', '.join(map(repr, self.flags))}: {cause}")

    def _misspelling(self, said: str) -> str:
        without_dashes = [flag for flag in self.flags if not flag.startswith("-")]
        for unknown in re.findall(r"Unknown flag '(.*)'", said) or without_dashes:
            manual = self.attempt(["--help"], b"").stdout.decode(errors="replace")
            known = set(re.findall(r"^  (-[\w-]+)", manual, re.MULTILINE)) - {unknown}
            if hint := did_you_mean(unknown, sorted(known)):
                return f"unknown flag {unknown!r}{hint}"
        return ""


def failure(done: CompletedProcess[bytes]) -> str:
    """How a run ended, and what it said."""
    how = "refused the module" if done.returncode == 1 else toolchain.ending(done.returncode)
    return f"{PROGRAM} {how}: {_said(done)}".rstrip(": ")


def _said(done: CompletedProcess[bytes]) -> str:
    text = done.stderr[:_MAX_MESSAGE].decode(errors="backslashreplace").strip()
    return re.sub(r"^error: (line 0: )?", "", text, flags=re.MULTILINE)


def each_module(
    work: Callable[[bytes], Result], batches: Sequence[Batch]
) -> list[Result | SpirvError]:
    """What `work` makes of each module's words, on all cores, or else its error."""

    def outcome(module: tuple[Batch, int]) -> Result | SpirvError:
        batch, index = module
        try:
            # In native order, as SPIRV-Tools misreads the strings of a byte-swapped module.
            return work(batch.module_words(index).tobytes())
        except SpirvError as error:
            return SpirvError(error.cause, source=batch.names[index])

    modules = [(batch, index) for batch in batches for index in range(len(batch))]
    return map_threads(outcome, modules, "Optimising", "modules")
