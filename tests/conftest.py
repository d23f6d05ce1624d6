"""Fixtures that every test shares: reference tools, the assembler of Khronos, the examples."""

import functools
import os
import re
import shutil
import subprocess

import matplotlib
import pytest
from hypothesis import HealthCheck, settings
from khronos_parser import Parser

import spvnb

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
matplotlib.use("agg")

CONDA = "micromamba create -p .tools -c conda-forge {}, then put .tools/bin on PATH"
INSTALL = {
    "spirv-cross": "apt-get install spirv-cross",
    "spirv-remap": "apt-get install glslang-tools",
    "chromium": "apt-get install chromium",
    "dot": "apt-get install graphviz",
    "vulkaninfo": "apt-get install vulkan-tools mesa-vulkan-drivers",
    "glslang": CONDA.format("glslang"),
    "glslc": CONDA.format("shaderc"),
}


@functools.cache
def spirv_tools_release(path):
    """Older releases print and accept other things, so they are no reference."""
    text = subprocess.check_output([path, "--version"], stderr=subprocess.STDOUT, text=True)
    return tuple(map(int, re.search(r"(\d{4})\.(\d+)", text).groups()))


@pytest.fixture(scope="session")
def need():
    """`need(program)` is its path. Where it is absent the test fails in CI, and skips elsewhere."""

    def find(program):
        path = shutil.which(program)
        from_khronos = program.startswith("spirv-") and program not in INSTALL
        if path and (not from_khronos or spirv_tools_release(path) >= (2026, 2)):
            return path
        advice = INSTALL.get(program, CONDA.format("spirv-tools=2026.2"))
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        return stop(f"{program} is not installed, or is too old: {advice}")

    return find


@pytest.fixture(scope="session")
def tool(need):
    """`tool(program, *arguments, data=b"")` runs a reference tool and gives its standard output."""

    def run(program, *arguments, data=b""):
        command = [need(program), *map(str, arguments)]
        done = subprocess.run(command, input=data, capture_output=True, check=False, timeout=120)
        assert done.returncode == 0, (done.stderr or done.stdout).decode(errors="replace")
        return done.stdout

    return run


@pytest.fixture(scope="session")
def spirv_as(tool):
    """`spirv_as(text, *flags)` is the binary that Khronos' assembler makes, numeric ids kept."""
    return lambda text, *flags: tool(
        "spirv-as", "--preserve-numeric-ids", *flags, "-", "-o", "-", data=text.encode()
    )


@pytest.fixture(scope="session")
def examples():
    return spvnb.examples()


@pytest.fixture(scope="session")
def parsed_examples(need, examples):
    """Each example's instructions as `spvBinaryParse` gives them, by name."""
    parser = Parser(need("spirv-dis"))
    return {module.name: parser.parse(module.to_bytes()) for module in examples}


@pytest.fixture
def small_batches(monkeypatch):
    """Makes even a small corpus span many batches."""
    for module in ("contents", "loader"):
        monkeypatch.setattr(f"spvnb.io.loading.{module}.BATCH_BYTES", 40_000)
