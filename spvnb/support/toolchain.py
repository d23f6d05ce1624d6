"""The one place that runs outside programs: found on PATH, with no shell, and with a time limit.

A program that is missing, cannot start or takes too long raises a `SpirvError` that says so.
"""

import shutil
import subprocess
from collections.abc import Sequence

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
    command = [require(program), *arguments]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=timeout, cwd=cwd, check=False
        )
    except subprocess.TimeoutExpired:
        raise SpirvError(f"{program} did not finish within {timeout:g} s") from None
    except (OSError, ValueError) as error:
        raise SpirvError(f"cannot run {program}: {error}") from error
    if check and done.returncode:
        message = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise SpirvError(f"{program} failed with status {done.returncode}: {message}".rstrip(": "))
    return done
