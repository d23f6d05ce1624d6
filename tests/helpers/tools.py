"""The outside programs that tests compare with, and what happens where one is missing."""

import functools
import os
import re
import shutil
import subprocess

import pytest

_FROM_DEBIAN = {
    "chromium": "chromium",
    "od": "coreutils",
    "spirv-cross": "spirv-cross",
    "spirv-remap": "glslang-tools",
    "vulkaninfo": "vulkan-tools mesa-vulkan-drivers",
}
_OLDEST_REFERENCE = (2026, 2)  # Older releases of SPIRV-Tools print and accept other things.


def _is_of_spirv_tools(program):
    return program.startswith("spirv-") and program not in _FROM_DEBIAN


@functools.cache
def _release(path):
    text = subprocess.check_output([path, "--version"], stderr=subprocess.STDOUT, text=True)
    return tuple(map(int, re.search(r"(\d{4})\.(\d+)", text).groups()))


def find(program):
    """A program's path, or None. With SPVNB_REQUIRE_TOOLS set, a missing one fails the test."""
    path = shutil.which(program)
    if path and (not _is_of_spirv_tools(program) or _release(path) >= _OLDEST_REFERENCE):
        return path
    if os.environ.get("SPVNB_REQUIRE_TOOLS"):
        pytest.fail(_advice(program))
    return None


def need(program):
    """A program's path. Without it the test is skipped, or fails as in `find`."""
    return find(program) or missing(_advice(program))


def run(program, arguments, data):
    command = [need(program), *map(str, arguments)]
    done = subprocess.run(command, input=data, capture_output=True, check=False, timeout=120)
    assert done.returncode == 0, (done.stderr or done.stdout).decode(errors="replace")
    return done.stdout


def missing(reason):
    (pytest.fail if os.environ.get("SPVNB_REQUIRE_TOOLS") else pytest.skip)(reason)


def _advice(program):
    if program in _FROM_DEBIAN:
        return f"{program} is missing: apt-get install {_FROM_DEBIAN[program]}"
    name = "SPIRV-Tools {}.{} or later".format(*_OLDEST_REFERENCE)
    return f"{name if _is_of_spirv_tools(program) else program} is missing: scripts/run.py tools"
