"""The cell magics, in a real IPython shell."""

import re

import pytest
from helpers.compilers import hide_slang, need_slang
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import spvnb

ASSEMBLY = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n"
GLSL = "#version 310 es\nlayout(location = 0) out highp float c;\nvoid main() {\n\tc = X;\n}"


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("ipython"))
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(config=config, ipython_dir=folder)
    shell.run_cell("%load_ext spvnb\n%reload_ext spvnb").raise_error()
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.fixture
def failure(shell, capsys):
    """The error of a cell, and the lines that the user sees."""

    def run(cell):
        error = shell.run_cell(cell).error_in_exec
        return error, re.sub(r"\x1b\[\d+m", "", "".join(capsys.readouterr())).splitlines()

    return run


def test_assembly_is_shown_and_bound_with_no_outside_program(shell, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    shown = shell.run_cell(f"%%spirv -o tiny --target-env spv1.3\n{ASSEMBLY}").result
    assert shell.user_ns["tiny"] == spvnb.assemble(ASSEMBLY, target_env="spv1.3")
    assert str(shown) == str(shell.user_ns["tiny"].disassemble())
    assert shell.run_cell(f"%%spirv --show none\n{ASSEMBLY}").result is None


def test_glsl_is_shown_beside_its_instructions(shell, need, capsys):
    need("glslang")
    shown = shell.run_cell(f"%%glsl frag -o lit -DX=2.0 -O\n{GLSL}").result
    assert shown.table.query("opcode == 'OpStore'")["text"].item() == "\tc = X;"
    assert capsys.readouterr().out.startswith("Compiled by glslang\n")
    assert shell.user_ns["lit"] == spvnb.compile(
        f"{GLSL}\n", "frag", defines={"X": "2.0"}, optimize=True
    )
    assert "OpEntryPoint" in str(shell.run_cell(f"%%glsl frag -DX=2.0 -g0\n{GLSL}").result)


def test_hlsl(shell, need):
    need("glslang")
    cell = "%%hlsl pixel -e Paint --show summary\nfloat4 Paint() : SV_Target { return 1; }"
    assert shell.run_cell(cell).result.modules["language"].item() == "HLSL"


@pytest.mark.parametrize("compiler", ["glslang", "glslc"])
@pytest.mark.parametrize("blank_lines", [0, 2])
def test_a_compilers_error_points_at_the_cells_line(shell, failure, need, compiler, blank_lines):
    need(compiler)
    error, seen = failure("\n" * blank_lines + f"%%glsl frag -o no --compiler {compiler}\n{GLSL}")
    line = 5 + blank_lines
    assert isinstance(error, spvnb.SpirvError) and error.line == line
    assert seen == [f"SpirvError: line {line}: 'X': undeclared identifier", f"    {line} |  c = X;"]
    assert "no" not in shell.user_ns


@pytest.fixture
def only_pip(monkeypatch, tmp_path):
    need_slang()
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize(
    ("cell", "compiler", "line"),
    [
        (f"%%glsl frag -DX=2.0\n{GLSL}", "the glslang in Slang", "\tc = X;"),
        (f"%%glsl frag -DX=2.0 --compiler slang\n{GLSL}", "Slang", "\tc = X;"),
        ("%%hlsl ps\nfloat4 main() : SV_Target {\nreturn 1;\n}", "Slang", "return 1;"),
        ('%%slang\n[shader("pixel")] float4 f() : SV_Target {\nreturn 1;\n}', "Slang", "return 1;"),
    ],
    ids=["glsl", "glsl by slang", "hlsl", "slang"],
)
def test_with_only_pip_a_cell_shows_its_spirv(shell, only_pip, capsys, cell, compiler, line):
    shown = shell.run_cell(cell).result
    assert shown.table.query("opcode == 'OpStore'")["text"].item() == line
    assert re.match(rf"Compiled by {compiler} \d{{4}}\.\d+", capsys.readouterr().out)


def test_with_only_pip_a_mistake_points_at_its_line(failure, only_pip):
    error, seen = failure(f"\n%%glsl frag -DY\n{GLSL}")
    assert error.line == 6
    assert seen[:2] == ["SpirvError: line 6: 'X': undeclared identifier", "    6 |  c = X;"]
    assert seen[2].startswith("The compiler was the glslang in Slang")
    error, seen = failure("%%slang frag\nfloat4 main() : SV_Target {\n\t/* é */ return nope;\n}")
    assert (error.line, error.column) == (3, 17)
    assert seen[1].index("nope") == seen[2].index("^")


def test_a_warning_with_a_column_has_the_cells_line(failure, only_pip):
    cell = "%%slang ps --show none\nint main(float x : X) : SV_Target {\nint k = x; return k; }"
    error, seen = failure(cell)
    assert error is None and seen[0].startswith("warning: line 3, column 9: implicit conversion")


def test_an_assemblers_error_has_a_caret(failure):
    error, seen = failure("%%spirv\nOpCapability Shader\nOpMemoryModel Logicl GLSL450")
    assert (error.line, error.column, len(seen)) == (3, 15, 3)
    assert seen[1].index("Logicl") == seen[2].index("^")


def test_validation_points_at_the_instruction(failure, need):
    need("spirv-val")
    error, seen = failure(f"%%spirv --validate\n{ASSEMBLY}\n; a comment\n%long = OpTypeInt 64 0")
    assert error.line == 7
    assert "Int64" in seen[0] and seen[-2].endswith("%long = OpTypeInt 64 0")


@pytest.mark.parametrize("blank_lines", [0, 2])
def test_a_misspelt_id_is_warned_of_once_by_name_and_line(failure, blank_lines):
    types = "%float = OpTypeFloat 32\n%v2 = OpTypeVector %flaot 2\n%v3 = OpTypeVector %flaot 3"
    cell = f"%%spirv --show none\n{ASSEMBLY}{types}\n%30 = OpTypeMatrix %31 2"
    assert failure("\n" * blank_lines + cell) == (
        None,
        [
            f"warning: line {6 + blank_lines}, column 20: nothing defines %flaot; "
            "did you mean %float?",
            f"warning: line {8 + blank_lines}, column 20: nothing defines %31",
        ],
    )


def test_ids_that_come_later_or_from_raw_words_are_not_warned_of(failure):
    later = 'OpName %f "f"\nOpUnknown(22, 3) %f 32\nOpName %v "v"\n%v = OpTypeVector %f 2'
    assert failure(f"%%spirv --show none\n{later}") == (None, [])
    _, seen = failure("%%spirv --show none\n%s = OpTypeStruct %a %b %c %d %e %f %g")
    assert len(seen) == 6 and seen[-1] == "warning: further ids are not defined either"


def test_an_error_of_a_run_names_the_assemblys_own_line_and_id(failure, examples):
    text = str(examples["teaching-opt/if.frag.spv"].disassemble(debug=False, header=False))
    text = re.sub(r"OpStore %result %\d+", "OpStore %result %mine", text, count=1)
    error, seen = failure(f"%%spirv --show run\n{text}")
    assert error.line == 2 + text[: text.index("%mine")].count("\n")
    assert error.cause == "nothing defines %mine" and seen[1].endswith("OpStore %result %mine")


def test_a_warning_has_the_cells_line(failure, need):
    need("glslang")
    cell = "%%glsl comp --show none\n#version 450\n#extension GL_no_such : enable\nvoid main() {}"
    error, seen = failure(cell)
    assert error is None and seen[0].startswith("warning: line 3: ")


@pytest.mark.parametrize(
    "line",
    ["%%glsl", "%%glsl frag -o 1x", "%%spirv --show x", "%%spirv '", '%%glsl frag --flags="\'"'],
)
def test_a_wrong_first_line_shows_the_usage(failure, line):
    _, seen = failure(f"{line}\n{GLSL}")
    assert seen[0].startswith("UsageError") and seen[1].startswith("usage: %%")


def test_a_missing_compiler_is_one_line(failure, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    hide_slang(monkeypatch)
    _, (seen,) = failure(f"%%glsl frag\n{GLSL}")
    assert "apt install glslang-tools" in seen


def test_a_picture_and_a_run_take_inputs_from_a_variable(shell, examples):
    phi = examples["teaching-opt/phi.frag.spv"].disassemble()
    shell.user_ns["given"] = {"x": -0.5}
    for size, shape in (("3x2", (2, 3)), ("2", (2, 2))):
        cell = f"%%spirv --show picture --size {size} --inputs given\n{phi}"
        picture = shell.run_cell(cell).result
        assert picture.array.shape == shape and (picture.array == 0.25).all()
    reduce = examples["glsl/reduce.comp.spv"]
    cell = f"%%spirv --show run --groups 2x3 --seed 0\n{reduce.disassemble()}"
    run = shell.run_cell(cell).result
    assert run.invocations == 6 * 256
    assert run.value("result") == reduce.run(groups=(2, 3, 1), seed=0).value("result")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--size 4", "--size goes with --show picture"),
        ("--show picture --size 4x", "'4x' is no size"),
        ("--show run --inputs absent", "there is no dict named absent"),
        ("--show picture", "no Fragment entry point"),
    ],
)
def test_mistakes_in_asking_for_a_picture(failure, options, message):
    _, seen = failure(f"%%spirv {options}\n{ASSEMBLY}")
    assert message in seen[0]


def test_an_error_of_a_run_points_at_the_cells_line(failure, need):
    need("glslang")
    code = "#version 450\nlayout(location = 0) out float c;\nvoid main() {\nfor (;;) c++;\n}"
    _, seen = failure(f"%%glsl frag --show picture --size 1\n{code}")
    assert "line 5: invocation 0 has not ended" in seen[-2]
    assert seen[-1] == "    5 | for (;;) c++;"
