"""Fixtures that every test shares: reference tools, Khronos' assembler, the examples, a browser."""

from collections import Counter
from pathlib import Path

import matplotlib
import pytest
from browser import chromium
from helpers import recordings, tools
from helpers.templates import assembled, rows, valid  # noqa: F401
from hypothesis import HealthCheck, settings
from khronos_parser import Parser
from lab import jupyterlab

import spvnb

SAMPLE = [
    *("glsl/pbr.frag.spv", "glsl-opt/pbr.frag.spv", "glsl-opt/fft.comp.spv", "slang/blur.frag.spv"),
    *("glsl-debug/blur.frag.spv", "hlsl-debug/pbr.frag.spv", "glsl/matmul.comp.spv"),
]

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


def pytest_sessionfinish():
    recordings.save()


def pytest_terminal_summary(terminalreporter):
    """One line for each missing tool, where pytest would print one for each test."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count:4} skipped, as {reason}", yellow=True)


@pytest.fixture(scope="session")
def need():
    """`need(program)` is its path. Where it is absent the test skips, or in CI fails."""
    return tools.need


@pytest.fixture(scope="session")
def tool():
    """`tool(program, *arguments, data=b"")` is a reference tool's standard output."""

    def answer(program, *arguments, data=b""):
        call = recordings.Call(program, arguments, data)
        if not tools.find(program) and (recorded := call.replay()) is not None:
            return recorded
        stdout = tools.run(program, arguments, data)
        call.record(stdout)
        return stdout

    return answer


@pytest.fixture
def glsl(tool, tmp_path):
    """`glsl(text, stage)` is what glslang makes of it."""

    def run(text, stage="comp", *flags):
        output = tmp_path / "out.spv"
        flags = "--stdin", *flags, "-S", stage, "--target-env", "vulkan1.2", "-o", output
        tool("glslang", *flags, data=f"#version 460\n{text}".encode())
        return spvnb.read(output.read_bytes())

    return run


@pytest.fixture(scope="session")
def also_validate():
    """`also_validate(data, *flags)` runs spirv-val, for a test that still says much without it."""

    def validate(data, *flags):
        if tools.find("spirv-val"):
            tools.run("spirv-val", [*flags, "-"], data)

    return validate


@pytest.fixture(scope="session")
def spirv_as(tool):
    """`spirv_as(text, *flags)` is what Khronos' assembler makes, to compare ours with."""
    return lambda text, *flags: tool(
        "spirv-as", "--preserve-numeric-ids", *flags, "-", "-o", "-", data=text.encode()
    )


@pytest.fixture(scope="session")
def examples():
    return spvnb.examples()


@pytest.fixture(scope="session")
def flawed():
    """The shaders with mistakes that corpora/README.md lists."""
    return spvnb.load(Path(__file__).resolve().parents[1] / "corpora" / "flawed")


@pytest.fixture(scope="session")
def sample(examples):
    return examples.select(SAMPLE)


@pytest.fixture(scope="session")
def parsed_examples(need, examples):
    """Each example's instructions as `spvBinaryParse` gives them, by name."""
    parser = Parser(need("spirv-dis"))
    return {module.name: parser.parse(module.to_bytes()) for module in examples}


@pytest.fixture(scope="session")
def server(need, tmp_path_factory):
    """One real JupyterLab for all tests; see lab.py."""
    need("chromium")
    with jupyterlab(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="module")
def browser(need):
    """A Chromium for one file. It cannot last longer: Playwright holds the thread's event loop."""
    with chromium(need("chromium")) as running:
        yield running


@pytest.fixture
def small_batches(monkeypatch):
    """Makes even a small corpus span many batches."""
    spvnb.Scan  # noqa: B018  A first import during the test would keep the small size for good.
    for module in ("contents", "loader"):
        monkeypatch.setattr(f"spvnb.io.loading.{module}.BATCH_BYTES", 40_000)
