"""`spvnb stats`, and the command as a whole."""

import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from handmade import binary, op

from spvnb.cli import main


@pytest.fixture
def stats(tmp_path):
    strings = op("String", 3, "=cmd()"), op("String", 4, 'a,"b"\n\x1b[2J'), op("String", 5, "-1")
    data = binary(
        op("Capability", 1), op("TypeFloat", 1, 32), op("Constant", 1, 2, 0x7F800000), *strings
    )
    (tmp_path / "a.spv").write_bytes(data)
    return lambda *arguments: CliRunner().invoke(main, ["stats", str(tmp_path), *arguments])


def test_the_overview_has_seven_sections(stats):
    sections = stats().stdout.split("\n\n")
    assert sections[0] == "1 module, 6 instructions"
    titles = "Versions Generators Capabilities Extensions Opcodes Transitions Constants"
    assert [section.split()[0] for section in sections[1:]] == titles.split()
    assert sections[5].splitlines()[2].split()[:3] == ["OpString", "3", "50.00%"]


def test_text_stays_text_in_a_terminal_and_a_spreadsheet(stats, tmp_path):
    assert "\x1b" not in stats("-t", "strings").stdout
    assert stats("-t", "strings", "-o", str(tmp_path / "out.csv")).exit_code == 0
    with (tmp_path / "out.csv").open(newline="") as file:
        assert [row["string"] for row in csv.DictReader(file)] == [
            "-1",
            "'=cmd()",
            'a,"b"\n\x1b[2J',
        ]


def test_json_is_strict(stats):
    (row,) = json.loads(stats("-t", "constants", "-f", "json", "--by", "version").stdout)
    assert (row["version"], row["bits"], row["value"], row["text"]) == (
        "1.0",
        0x7F800000,
        None,
        "inf",
    )


def test_mistakes_are_messages(stats, tmp_path):
    assert "did you mean 'opcodes'" in stats("-t", "opcode").stderr
    assert stats("-f", "csv").exit_code == 2
    (tmp_path / "b.spv").write_bytes(b"")
    result = stats("-t", "versions")
    assert (result.exit_code, result.stderr[:23]) == (0, "Warning: 1 of 2 modules")


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "spvnb", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "stats" in result.stdout
    assert not imported & {"numpy", "pandas", "numba", "jinja2"}
