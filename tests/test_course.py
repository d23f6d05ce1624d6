"""The course's exercises can be solved and can be failed, and its assembly and links are sound."""

import re
import runpy
from pathlib import Path

import nbformat
import numpy as np
import pytest

import spvnb

COURSE = Path(__file__).parents[1] / "notebooks" / "course"
CHECKER = runpy.run_path(str(COURSE / "exercises.py"))
check, framed = CHECKER["check"], CHECKER["framed"]
FIGURES = runpy.run_path(str(COURSE / "figures.py"))
LESSONS = {path.name: nbformat.read(path, 4).cells for path in sorted(COURSE.glob("*.ipynb"))}
CELLS = [cell for cells in LESSONS.values() for cell in cells]
SOLUTION = re.compile(r"<summary>Solution to (\S+)</summary>\n\n```python\n(.*?)```", re.DOTALL)
SOLUTIONS = dict(found for cell in CELLS for found in SOLUTION.findall(cell.source))
STARTS = {
    found[1]: cell
    for cell in CELLS
    if cell.cell_type == "code" and (found := re.search(r'check\("(\S+)", answer\)', cell.source))
}

# The slip that a learner is likeliest to make: an answer, or an edit to the solution's text.
WRONG = {
    "1.1": 20,
    "1.2": (4, "OpConstantTrue"),
    "1.3": 4,
    "1.4": len,
    "2.1": ["OpCapability", "OpEntryPoint", "OpDecorate", "OpName", "OpTypeFloat", "OpFunction"],
    "2.2": ["globals", "globals"],
    "2.3": "globals",
    "2.4": "Shader",
    "3.1": 4,
    "3.2": {"%column 2": "%column 3"},
    "3.3": 10,
    "3.4": ["COUNT"],
    "4.1": ["Uniform", "Function", "Input"],
    "4.2": [1, 2, 1, 2],
    "4.3": 2,
    "5.1": "TessellationEvaluation",
    "5.2": 12,
    "5.3": "position",
    "5.4": "OriginUpperLeft",
    "6.1": [16, 15],
    "6.2": [6, 18],
    "6.3": [26],
    "7.1": [56, 48, 32],
    "7.2": 252,
    "7.3": {'"vertexColor"': '"color"'},
    "8.1": [0x00040017, 7, 8, 4],
    "8.2": {"%value %value": "%x %x"},
    "8.3": {"%flipped %flip %value %entry": "%value %flip %flipped %entry"},
    "9.1": ["x", "mode", "y", "result"],
    "9.2": 2,
    "9.3": "ocean.vert",
    "9.4": {"%g = ": "%f = OpFNegate %float %b\n%g = "},
    "10.1": 3 / 8,
    "10.2": [8, 5],
    "10.3": [0, 7, 14],
    "10.4": {"%result %slope": "%result %value"},
}


def answer_of(code):
    names = {"spvnb": spvnb, "examples": spvnb.examples(), "check": check}
    exec(code, names)
    return names["answer"]


def edited(number, edits):
    code = SOLUTIONS[number]
    for old, new in edits.items():
        assert old in code
        code = code.replace(old, new)
    return answer_of(code)


def test_every_lesson_has_exercises_and_every_exercise_a_solution():
    assert list(STARTS) == list(SOLUTIONS) == list(WRONG) == list(CHECKER["EXERCISES"])
    for lesson in range(1, len(LESSONS) + 1):
        assert sum(number.startswith(f"{lesson}.") for number in STARTS) in (3, 4)


@pytest.mark.parametrize("number", WRONG)
def test_the_solution_passes(number):
    verdict = check(number, answer_of(SOLUTIONS[number]))
    assert verdict.status == "right", verdict


@pytest.mark.parametrize(("number", "wrong"), WRONG.items(), ids=list(WRONG))
def test_a_wrong_answer_gets_the_hint(number, wrong):
    verdict = check(number, edited(number, wrong) if isinstance(wrong, dict) else wrong)
    assert verdict.status == "wrong"
    assert verdict.message.endswith(CHECKER["EXERCISES"][number][1])
    assert "Trying it gave" not in verdict.message


@pytest.mark.parametrize("number", WRONG)
def test_no_answer_gets_a_prompt_and_nonsense_no_error(number):
    assert check(number, answer_of(STARTS[number].source)).status == "open"
    for nonsense in (None, "", [], "<b>"):
        verdict = check(number, nonsense)
        assert verdict.status == "wrong"
        assert verdict._repr_html_().count("<b>") == 1


@pytest.mark.parametrize(
    ("number", "answer"),
    [("1.2", ["4", "constant"]), ("3.1", "%15"), ("3.3", "0x41200000"), ("6.3", {33, "%26"})],
)
def test_other_spellings_pass(number, answer):
    assert check(number, answer).status == "right"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"OpFAdd": "OpFSub"}, "For x = -3.0, the result is 8.0, not 10.0"),
        ({"OpFAdd %float": "OpFAdd %bool"}, "wrong result type"),
        ({"%sum": "%square"}, "defined a second time"),
        ({"OpFAdd": "OpIAdd"}, "cannot run OpIAdd"),
        ({"OpFAdd": "OpFAd"}, "does not assemble.*OpFAd"),
        ({"OpStore %result %sum": ""}, "never stored"),
        ({"%result %sum": "%result %x"}, "operand of OpStore is undefined, or is the wrong one"),
        ({"%result %sum": "%x %sum"}, "operand of OpStore"),
        ({"%square %float_1": "%square %float_2"}, "operand of OpFAdd is undefined"),
        ({"%value %value": "%value %sum"}, "cannot run: an instruction needs a value"),
        ({"%result %sum": "%result %sum\nOpBranch %entry\n%after = OpLabel"}, "never returns"),
    ],
)
def test_a_mistake_in_assembly_is_named(edits, message):
    assert re.search(message, check("8.2", edited("8.2", edits)).message)


@pytest.mark.parametrize(
    "pairs", ["%flipped %flip", "%flip %flipped %entry %value", "%flipped %flip %flipped %entry"]
)
def test_a_phi_needs_a_value_for_each_way_in(pairs):
    verdict = check("8.3", edited("8.3", {"%flipped %flip %value %entry": pairs}))
    assert re.match("An operand of OpPhi|For x = .*, it cannot run", verdict.message)


@pytest.mark.filterwarnings("error")
def test_a_list_is_not_the_number_that_it_holds():
    for answer in ([], [64], [64, 64]):
        assert check("5.2", answer).message == CHECKER["EXERCISES"]["5.2"][1]


def test_a_derivative_that_stays_in_the_branch_is_named():
    line = "   %slope = OpDPdx %float %value\n"
    answer = edited("10.4", {line: "", "%then = OpLabel\n": "%then = OpLabel\n" + line})
    assert "only part of the quad" in check("10.4", answer).message


@pytest.mark.parametrize("folder", ["teaching", "teaching-opt"])
@pytest.mark.parametrize("name", ["if", "phi", "while", "do_while"])
def test_figures_put_together_the_lanes_that_ran_together(folder, name):
    module = spvnb.examples()[f"{folder}/{name}.frag.spv"]
    run = module.run({"x": [3, -1, 12, 2, 6, 0.5, -4, 1.5]}, subgroup_size=8)
    steps = list(FIGURES["lockstep"](run))
    assert sum(map(len, steps)) == run.instructions["count"].sum()
    assert all(row.active == len(step) for step in steps for row in step.values())


def test_a_table_leaves_blank_what_an_invocation_did_not_run():
    run = spvnb.examples()["teaching/if.frag.spv"].run({"x": [4, -3]})
    table = FIGURES["values"](run, "OpExtInst", "%22", by="x")
    assert [row[1:] for row in table.rows] == [["x = 4", "x = -3"], ["2", ""], ["", "3"]]


@pytest.mark.parametrize("rules", ["std140", "std430", "scalar"])
def test_a_buffer_is_drawn_at_the_offsets_that_a_run_reads(rules):
    module = spvnb.examples()[f"teaching/layout_{rules}.comp.spv"]
    dtype = module.reflect().dtype("data")["particle"]
    each_word_its_offset = np.arange(0, dtype.itemsize, 4, dtype=np.float32).tobytes()
    particle = module.run({"data": each_word_its_offset}).value("data")["particle"]
    for name in ("position", "uv", "weights", "rotation"):
        assert FIGURES["_offsets"](*dtype.fields[name]) == np.ravel(particle[name]).tolist()


def test_the_assembly_that_is_taught_is_valid(tool):
    modules = [framed(answer_of(SOLUTIONS[number])) for number in ("8.2", "8.3", "9.4", "10.4")]
    modules += [
        spvnb.assemble(cell.source.split("\n", 1)[1], target_env="vulkan1.1")
        for cell in CELLS
        if cell.source.startswith("%%spirv")
    ]
    assert len(modules) == 8
    for module in modules:
        tool("spirv-val", "--target-env", "vulkan1.1", "-", data=module.to_bytes())


def test_links_lead_somewhere_and_the_contents_list_every_lesson():
    contents = (COURSE / "README.md").read_text("utf-8")
    prose = [contents, *(cell.source for cell in CELLS if cell.cell_type == "markdown")]
    for target in re.findall(r"\]\(([^)]+)\)", "\n".join(prose)):
        assert (COURSE / target).exists(), target
    assert re.findall(r"\((\d\d-.*\.ipynb)\)", contents) == list(LESSONS)
