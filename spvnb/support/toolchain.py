"""The one place that runs outside programs: found on PATH, with no shell, and with a time limit.

A program that is missing, cannot start or takes too long raises a `SpirvError` that says so.
"""

import shutil
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from spvnb.support.errors import NotInstalledError, SpirvError
from spvnb.support.files import StrPath

# A program's package on conda-forge, in Debian and in Homebrew.
_PACKAGES = {
    "dot": ("graphviz", "graphviz", "graphviz"),
    "spirv-val": ("spirv-tools", "spirv-tools", "spirv-tools"),
    "spirv-opt": ("spirv-tools", "spirv-tools", "spirv-tools"),
    "glslang": ("glslang", "glslang-tools", "glslang"),
    "glslangValidator": ("glslang", "glslang-tools", "glslang"),
    "glslc": ("shaderc", "glslc", "shaderc"),
}


def find(program: str) -> str | None:
    """The path of a program on PATH, or None."""
    return shutil.which(program)


def require(program: str) -> str:
    """The path of a program on PATH; if there is none, the error says how to install it."""
    if path := find(program):
        return path
    raise NotInstalledError(f"{program} was not found on PATH{install_advice(program)}")


def install_advice(program: str) -> str:
    """The end of a message about a missing program: "; install it with ...", or nothing."""
    if program not in _PACKAGES:
        return ""
    conda, debian, brew = _PACKAGES[program]
    return (
        f"; install {program} with `conda install -c conda-forge {conda}`, "
        f"`apt install {debian}` or `brew install {brew}`"
    )


def ending(status: int) -> str:
    """How a program with this exit status failed, such as "crashed (SIGSEGV)"."""
    with suppress(ValueError):
        return f"crashed ({signal.Signals(-status).name})"
    return f"failed with status {status}"


class Children:
    """The programs that any threads run within a `with` block. None outlives the block.

    Ctrl-C interrupts only the main thread, so the others would wait for their programs to end.
    """

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._is_over = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_over = True
            for child in self._running:
                child.kill()
                child.wait()

    def run(
        self,
        program: str,
        arguments: Sequence[str] = (),
        data: bytes = b"",
        *,
        timeout: float = 60,
        cwd: StrPath | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """As the function `run` with `check=False`."""
        command, pipe = [require(program), *arguments], subprocess.PIPE
        with self._lock:
            if self._is_over:
                raise SpirvError(f"{program} was not run, as the work was interrupted")
            try:
                child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd)
            except (OSError, ValueError) as error:
                raise SpirvError(f"cannot run {program}: {error}") from error
            self._running.add(child)
        with child:
            try:
                stdout, stderr = child.communicate(data, timeout)
            except subprocess.TimeoutExpired:
                raise SpirvError(f"{program} did not finish within {timeout:g} s") from None
            finally:
                child.kill()
                child.wait()
                with self._lock:
                    self._running.remove(child)
        return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def run(
    program: str,
    arguments: Sequence[str] = (),
    data: bytes = b"",
    *,
    timeout: float = 60,
    check: bool = True,
    cwd: StrPath | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run a program with `data` on its standard input, and collect `stdout` and `stderr`.

    If it fails, its own message is raised; with `check=False`, look at `returncode` instead.
    """
    with Children() as children:
        done = children.run(program, arguments, data, timeout=timeout, cwd=cwd)
    if check and done.returncode:
        message = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise SpirvError(f"{program} {ending(done.returncode)}: {message}".rstrip(": "))
    return done
