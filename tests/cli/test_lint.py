"""`spvnb lint`. What SARIF must hold is from the OASIS standard, version 2.1.0."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers.divergent import divergent_shader

from spvnb.analysis.lint.findings import SEVERITIES
from spvnb.cli import lint, main


@pytest.fixture(autouse=True)
def _build_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("build").mkdir()
    divergent_shader().save("build/edge.spv")


def run(*arguments, data=None):
    return CliRunner().invoke(main, ["lint", *arguments], input=data)


def sarif_run(*arguments, data=None):
    log = json.loads(run(*arguments, "-f", "sarif", data=data).stdout)
    assert log["version"] == "2.1.0"
    (only,) = log["runs"]
    return only


def test_text_has_one_line_for_each_finding():
    result = run("build")
    found = re.findall(r"(?m)^(\S+): (\w+): .* \((.*)position \d+\) \[(\w+)\]$", result.stdout)
    assert found == [
        ("build/edge.spv", "warning", "", "unwritten_output"),
        ("build/edge.spv", "note", "", "unused_resource"),
        ("src/edge.frag:6", "warning", "build/edge.spv, ", "divergent_derivative"),
    ]
    assert result.stderr == "Checked 1 module: 2 warnings, 1 note in 1 module.\n"
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("--severity warning", 2),
        ("--severity error", 0),
        ("-r unused-resource,unwritten_output", 2),
        ("-r unused_resource -r unwritten_output --ignore unused_resource", 1),
        ("-r divergent_barrier", 0),
    ],
)
def test_options_choose_the_findings_and_so_the_status(options, count):
    result = run("build", *options.split())
    assert (len(result.stdout.splitlines()), result.exit_code) == (count, int(count > 0))


def test_every_severity_can_be_chosen():
    (option,) = (each for each in lint.command.params if each.name == "severity")
    assert tuple(option.type.choices) == SEVERITIES


def test_json_has_the_rows_of_lint():
    assert run("build", "-o", "out.json").stdout == ""
    found, table = json.loads(Path("out.json").read_text()), divergent_shader().lint()
    assert [list(row) for row in found] == [list(table)] * 3
    assert [row["message"] for row in found] == table["message"].tolist()
    assert [row["line"] for row in found] == [None, None, 6]
    assert json.loads(run("build", "-f", "json", "--severity", "error").stdout) == []


def test_sarif_locates_findings_and_causes():
    found = sarif_run("build")
    for result in found["results"]:
        assert found["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    _, unused, derivative = found["results"]
    module = {"uri": "build/edge.spv"}
    assert unused["locations"][0]["physicalLocation"] == {"artifactLocation": module}
    assert (unused["level"], derivative["level"]) == ("note", "warning")
    assert derivative["analysisTarget"] == module
    for key, line in (("locations", 6), ("relatedLocations", 5)):
        physical = derivative[key][0]["physicalLocation"]
        assert physical["artifactLocation"] == {"uri": "src/edge.frag"}
        assert physical["region"]["startLine"] == line
    assert found["invocations"][0]["executionSuccessful"]
    assert sarif_run("build", "--severity", "error")["results"] == []


@pytest.mark.parametrize("name", ["out.sarif", "out.SARIF.json"])
def test_the_suffix_chooses_sarif(name):
    assert run("build", "-o", name).exit_code == 1
    assert "runs" in json.loads(Path(name).read_text())


@pytest.mark.parametrize(
    ("file", "uri"),
    [
        ("./a b#é.frag", "a%20b%23%C3%A9.frag"),
        ("/src/a.frag", "file:///src/a.frag"),
        (r"C:\\my src\\a.frag", "file:///C:/my%20src/a.frag"),
        ("", "%3Cstdin%3E"),
    ],
)
def test_sarif_names_files_by_uri(file, uri):
    last = sarif_run("-", data=divergent_shader(file=file).to_bytes())["results"][-1]
    assert last["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == uri


def test_names_are_not_placeholders_links_or_escapes():
    data = divergent_shader(spare="{0}[a](1)\n\x1b").to_bytes()
    assert r"{{0}}\[a\](1)" in sarif_run("-", data=data)["results"][1]["message"]["text"]
    assert r"'{0}[a](1)\n\x1b'" in run("-", data=data).stdout


def test_an_unreadable_module_is_an_error_but_the_rest_is_checked():
    Path("build/broken.spv").write_bytes(divergent_shader().to_bytes()[:-6])
    result = run("build")
    assert (result.exit_code, len(result.stdout.splitlines())) == (2, 3)
    assert "broken.spv" in result.stderr
    (invocation,) = sarif_run("build")["invocations"]
    assert not invocation["executionSuccessful"]
    assert "build/broken.spv" in json.dumps(invocation["toolExecutionNotifications"])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("missing.spv", "missing.spv"),
        ("empty", "there are no modules"),
        ("build -r unused_resorce", "did you mean 'unused_resource'"),
        ("build -o build", "build"),
    ],
)
def test_errors_exit_with_2(arguments, said):
    Path("empty").mkdir()
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert said in result.stderr
