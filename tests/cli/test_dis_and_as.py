"""`spvnb dis` and `spvnb as`, against the tools whose flags they take."""

import pytest
from click.testing import CliRunner

import spvnb
from spvnb.cli import main


def run(*arguments, data=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=data, catch_exceptions=False)


@pytest.fixture
def binary(examples):
    return examples["teaching/call.frag.spv"].to_bytes()


@pytest.mark.parametrize("flags", ["", "- --raw-id --no-header", "--no-indent --offsets -o -"])
def test_dis_through_the_standard_streams(flags, binary, tool):
    want = tool("spirv-dis", *flags.split(), data=binary)
    assert run("dis", *flags.split(), data=binary).stdout_bytes == want


@pytest.mark.parametrize(
    "flags",
    [
        "--comment",
        "--comment --raw-id --no-indent",
        "--color",
        "--color --no-color --handle-unknown-opcodes",
        "--reorder-blocks",
        "--color --comment --offsets --nested-indent --reorder-blocks",
    ],
)
def test_dis_has_the_other_layouts_of_spirv_dis(flags, examples, tool):
    for module in list(examples)[::7]:
        binary = module.to_bytes()
        want = tool("spirv-dis", *flags.split(), data=binary)
        assert run("dis", *flags.split(), data=binary).stdout_bytes == want, module.name


def test_a_file_gets_no_colours(binary, tmp_path):
    run("dis", "--color", "-o", tmp_path / "a.spvasm", data=binary)
    assert (tmp_path / "a.spvasm").read_bytes() == run("dis", data=binary).stdout_bytes


def test_cfg_reads_standard_input(examples):
    assert "->" in run("cfg", data=examples["teaching/for.frag.spv"].to_bytes()).stdout


@pytest.mark.parametrize("command", ["dis", "as", "cfg"])
def test_each_tells_its_version(command):
    assert spvnb.__version__ in run(command, "--version").stdout


def test_as_through_the_standard_streams(binary, tool):
    text, flags = tool("spirv-dis", data=binary), ["-", "-o", "-", "--target-env", "vulkan1.2"]
    kept = tool("spirv-as", "--preserve-numeric-ids", *flags, data=text)
    assert run("as", *flags, data=text).stdout_bytes == kept
    assert run("as", "--renumber", *flags, data=text).stdout_bytes == tool(
        "spirv-as", *flags, data=text
    )


def test_there_and_back_through_files(binary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.spv").write_bytes(binary)
    assert run("dis", "a.spv", "--raw-id", "-o", "a.spvasm").exit_code == 0
    assert run("as", "a.spvasm").exit_code == 0
    assert (tmp_path / "out.spv").read_bytes()[20:] == binary[20:]


def test_one_function(binary):
    lines = run("dis", "--function", "main", "--no-indent", data=binary).stdout.splitlines()
    assert lines[0].startswith("%main = OpFunction")
    assert lines.index("OpFunctionEnd") == len(lines) - 1


def test_a_mistake_is_located_and_leaves_the_output_alone(tmp_path):
    (tmp_path / "a.spvasm").write_text("OpNop\nOpCapability Shadr")
    (tmp_path / "a.spv").write_text("precious")
    result = run("as", tmp_path / "a.spvasm", "-o", tmp_path / "a.spv")
    assert result.exit_code == 1
    assert "a.spvasm: line 2, column 14: there is no Capability 'Shadr'" in result.stderr
    assert (tmp_path / "a.spv").read_text() == "precious"


def test_dis_writes_a_whole_page_to_an_html_file(tmp_path):
    module = spvnb.assemble("OpNop " * 1100 + '%1 = OpString "the last"')
    assert run("dis", "-o", tmp_path / "a.html", data=module.to_bytes()).exit_code == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert page.startswith("<!DOCTYPE html>")
    assert page.count(">OpNop<") == 1100
