"""Fixtures that every test shares: reference tools, the assembler of Khronos, the examples."""

import subprocess
from collections import Counter

import matplotlib
import pytest
from helpers import tools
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
def tool(need):
    """`tool(program, *arguments, data=b"")` runs a reference tool and gives its standard output."""

    def run(program, *arguments, data=b""):
        command = [need(program), *map(str, arguments)]
        done = subprocess.run(command, input=data, capture_output=True, check=False, timeout=120)
        assert done.returncode == 0, (done.stderr or done.stdout).decode(errors="replace")
        return done.stdout

    return run


@pytest.fixture(scope="session")
def also_validate(tool):
    """`also_validate(data, *flags)` runs spirv-val, for a test that still says much without it."""
    return lambda data, *flags: (
        tools.find("spirv-val") and tool("spirv-val", *flags, "-", data=data)
    )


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
def parsed_examples(need, examples):
    """Each example's instructions as `spvBinaryParse` gives them, by name."""
    parser = Parser(need("spirv-dis"))
    return {module.name: parser.parse(module.to_bytes()) for module in examples}


@pytest.fixture
def small_batches(monkeypatch):
    """Makes even a small corpus span many batches."""
    spvnb.Scan  # noqa: B018  A first import during the test would keep the small size for good.
    for module in ("contents", "loader"):
        monkeypatch.setattr(f"spvnb.io.loading.{module}.BATCH_BYTES", 40_000)
