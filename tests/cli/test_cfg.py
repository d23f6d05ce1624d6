"""`spvnb cfg`, against spirv-cfg."""

import re
from collections import Counter
from xml.etree import ElementTree

from click.testing import CliRunner

import spvnb
from spvnb.cli import main


def test_the_command_has_the_edges_of_spirv_cfg(examples, tool):
    def arrows(dot):
        found = re.findall(r"(?m)^\s*(\d+) -> (\d+)(.*)", dot)
        return Counter((a, b, "dashed" in rest, "dotted" in rest) for a, b, rest in found)

    for module in list(examples)[::6]:
        ours = CliRunner().invoke(main, ["cfg", "-"], input=module.to_bytes())
        theirs = tool("spirv-cfg", "-", data=module.to_bytes()).decode()
        assert ours.exit_code == 0
        assert arrows(ours.stdout) == arrows(theirs), module.name


def test_the_command_writes_files_and_reports_errors(examples, tmp_path, tool):
    def run(*arguments):
        data = examples["teaching/call.frag.spv"].to_bytes()
        return CliRunner().invoke(main, ["cfg", "-", *map(str, arguments)], input=data)

    assert run("-o", tmp_path / "all.svg").exit_code == 0
    words = set(ElementTree.parse(tmp_path / "all.svg").getroot().itertext())
    assert {"main", "square", "hypotenuse", "OpFMul"} <= words
    run("-f", "square", "--names-only", "-o", tmp_path / "one.dot")
    drawn = tool("dot", "-Tsvg", tmp_path / "one.dot")
    assert b"square" in drawn
    assert b"OpFMul" not in drawn
    assert "did you mean 'square'" in run("-f", "squar").stderr
    assert "will hold DOT" in run("-o", tmp_path / "all.jpg").stderr


def test_the_command_draws_nothing_for_a_module_without_functions():
    result = CliRunner().invoke(
        main, ["cfg", "-"], input=spvnb.assemble("OpCapability Shader").to_bytes()
    )
    assert result.stdout.startswith("digraph")
    assert "->" not in result.stdout


def test_a_folded_graph_names_the_flag_that_opens_it(examples, tmp_path):
    data, path = examples["glsl-opt/raymarch.frag.spv"].to_bytes(), tmp_path / "folded.html"
    CliRunner().invoke(main, ["cfg", "-", "--max-blocks", "4", "-o", str(path)], input=data)
    assert "A higher --max-blocks opens more" in path.read_text(encoding="utf-8")
