"""The course's exercises can be solved and can be failed, and its assembly and links are sound."""

import re

import numpy as np
import pytest
from helpers.course import (
    CELLS,
    COURSE,
    LESSONS,
    SOLUTIONS,
    answer_of,
    check,
    exercises,
    figures,
    framed,
)
from helpers.course_answers import RIGHT

import spvnb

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


def edited(number, edits):
    code = SOLUTIONS[number]
    for old, new in edits.items():
        assert old in code
        code = code.replace(old, new)
    return answer_of(code)


def test_every_lesson_has_exercises_and_every_exercise_a_solution():
    assert list(STARTS) == list(SOLUTIONS) == list(WRONG) == list(exercises.EXERCISES)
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
    assert verdict.message.endswith(exercises.EXERCISES[number][1])
    assert "Trying it gave" not in verdict.message


@pytest.mark.parametrize("number", WRONG)
def test_no_answer_gets_a_prompt_and_nonsense_no_error(number):
    assert check(number, answer_of(STARTS[number].source)).status == "open"
    for nonsense in (None, "", [], "<b>"):
        verdict = check(number, nonsense)
        assert verdict.status == "wrong"
        assert verdict._repr_html_().count("<b>") == 1


def spellings_of(answer):
    """The answer with each of its items respelt, as a list and as one string."""
    is_list = not isinstance(answer, str) and np.ndim(answer) > 0
    items = list(answer) if is_list else [answer]
    if all(isinstance(item, str) for item in items):
        spaced = [re.sub("(?<=[a-z])(?=[A-Z])", " ", item) for item in items]
        ways = [spaced, [f" {item.upper()} " for item in items]]
        ways += [[item.lower().replace(" ", mark) for item in spaced] for mark in "_-"]
    else:
        ways = [[f"%{item}" for item in items], [np.array([item])[0] for item in items]]
        ways += [[hex(item) if isinstance(item, int) else item for item in items]]
    for way in ways:
        yield from (way, tuple(way), str(list(map(str, way)))) if is_list else way
        yield from (mark.join(map(str, way)) for mark in (", ", ",", " ", " and ", " -> "))


@pytest.mark.parametrize("number", sorted(WRONG.keys() - {"1.4", *RIGHT}))
def test_every_answer_passes_in_other_spellings_and_its_slip_in_none(number):
    for answer, status in ((answer_of(SOLUTIONS[number]), "right"), (WRONG[number], "wrong")):
        for spelling in spellings_of(answer):
            assert check(number, spelling).status == status, spelling


@pytest.mark.parametrize(
    ("number", "answer", "status"),
    [
        ("1.2", ["4", "constant"], "right"),
        ("3.3", "41200000", "right"),
        ("4.1", ["Storage Buffer", "function", "Input"], "right"),
        ("6.1", "%15, %16", "right"),
        ("6.2", 6, "right"),
        ("6.3", {33, "%26"}, "right"),
        ("8.1", "00040017 00000008 00000007 00000004", "right"),
        ("10.1", "75%", "right"),
        ("10.1", "3/4", "right"),
        ("1.1", "-19", "wrong"),
        ("1.1", "18, 19, 20", "wrong"),
        ("2.4", "not Geometry", "wrong"),
        ("6.1", {16, 15}, "wrong"),
        ("9.2", True, "wrong"),
        ("10.1", "75", "wrong"),
    ],
)
def test_a_spelling_counts_for_what_it_means(number, answer, status):
    assert check(number, answer).status == status


MISTAKES = {
    "3.2": [
        ({"%float 2": "%flaot 2"}, "Line 3, .*nothing defines %flaot; did you mean %float?"),
        ({"%mat2 =": "%f = OpTypeFloat 32\n%mat2 ="}, "Line 4, .*%f is the same type as %float"),
    ],
    "8.2": [
        ({"OpFAdd": "OpFSub"}, "For x = -3, the result is 8, not 10"),
        ({"OpFAdd %float": "OpFAdd %bool"}, "Line 4, .*result type cannot be %bool"),
        ({"%sum": "%square"}, "Line 4, .*%square is defined a second time"),
        ({"%sum": "%result"}, "Line 4, .*The frame has its own %result"),
        ({"OpFAdd": "OpIAdd"}, "Line 4, .*you do not need OpIAdd"),
        ({"OpFAdd": "OpFAd"}, "Line 4, .*does not assemble.*'OpFAd'"),
        ({"OpStore %result %sum": ""}, "For x = -3, the result is never stored"),
        ({"%result %sum": "%result %x"}, "Line 5, `OpStore %result %x`: .*but %x is a pointer"),
        ({"%result %sum": "%result %sum\nOpStore %x %sum"}, "Line 6, .*Input is read-only"),
        ({"%result %sum": "%result %sum\nOpStore %y %sum"}, "Line 6, .*nothing defines %y"),
        ({"%value %value": "%value %sum"}, "Line 3, .*%sum is used before"),
        ({"%result %sum": "%result %sum\nOpReturn"}, "After your last line.*is in no block"),
        ({"%sum =": "%two = OpConstant %float 2\n%sum ="}, "Line 4, .*among the globals"),
        (
            {"%sum =": "%old = OpLoad %float %result\n%sum ="},
            "Line 4, .*nothing has been stored to %result yet",
        ),
        (
            {
                "%result %sum": "%result %sum\nOpBranch %l\n%l = OpLabel\n"
                "OpLoopMerge %end %l None\nOpBranch %l\n%end = OpLabel"
            },
            "Line 7, `%l = OpLabel`: the shader never returns",
        ),
    ],
    "8.3": [
        ({" %value %entry": ""}, "Line 10, .*no value for the way in from %entry"),
        ({"%value %entry": "%value %entry %value %entry"}, "Line 10, .*more than one value"),
        ({"%value %entry": "%value %entry %value %merge"}, "Line 10, .*not branch to %merge"),
        ({"%flipped %flip": "%flip %flipped"}, "Line 10, .*but %flip is a block"),
        ({"%value %entry": "%flipped %entry"}, "Line 10, .*%flip, which does not dominate %entry"),
        ({"OpSelectionMerge %merge None": ""}, "Line 5, .*needs an OpSelectionMerge"),
        ({"%value %float_0": "%value %float_1"}, "For x = 0.5, the result is -0.5, not 0.5"),
    ],
    "10.4": [
        ({"OpStore %result %float_0": ""}, "For x = -1, the result is never stored"),
        ({"OpDPdx": "OpFwidth"}, "For a quad with x = "),
        ({"GreaterThan": "GreaterThanEqual"}, r"For a quad with x = \[0, "),
    ],
}


@pytest.mark.parametrize(
    ("number", "edits", "message"),
    [(number, *mistake) for number, mistakes in MISTAKES.items() for mistake in mistakes],
)
def test_a_mistake_in_assembly_is_told_by_the_learners_line_and_ids(number, edits, message):
    verdict = check(number, edited(number, edits))
    assert verdict.status == "wrong" and re.match(message, verdict.message), verdict


def test_a_framed_shader_keeps_the_names_of_its_ids(capsys):
    module = framed("\n%value = OpLoad %float %x\nOpStore %result %valeu")
    assert "Line 3, `OpStore %result %valeu`: nothing defines" in capsys.readouterr().out
    assert "%value = OpLoad" in str(module.disassemble())
    with pytest.raises(spvnb.SpirvError, match="nothing defines %valeu"):
        module.run()


@pytest.mark.filterwarnings("error")
def test_a_list_is_not_the_number_that_it_holds():
    for answer in ([], [64], [64, 64]):
        assert check("5.2", answer).message == exercises.EXERCISES["5.2"][1]


def test_a_derivative_that_stays_in_the_branch_is_named():
    line = "   %slope = OpDPdx %float %value\n"
    answer = edited("10.4", {line: "", "%then = OpLabel\n": "%then = OpLabel\n" + line})
    assert "only part of the quad" in check("10.4", answer).message


@pytest.mark.parametrize("folder", ["teaching", "teaching-opt"])
@pytest.mark.parametrize("name", ["if", "phi", "while", "do_while"])
def test_figures_put_together_the_lanes_that_ran_together(folder, name):
    module = spvnb.examples()[f"{folder}/{name}.frag.spv"]
    run = module.run({"x": [3, -1, 12, 2, 6, 0.5, -4, 1.5]}, subgroup_size=8)
    steps = list(figures.lockstep(run))
    assert sum(map(len, steps)) == run.instructions["count"].sum()
    assert all(row.active == len(step) for step in steps for row in step.values())


def test_a_table_leaves_blank_what_an_invocation_did_not_run():
    run = spvnb.examples()["teaching/if.frag.spv"].run({"x": [4, -3]})
    table = figures.values(run, "OpExtInst", "%22", by="x")
    assert [row[1:] for row in table.rows] == [["x = 4", "x = -3"], ["2", ""], ["", "3"]]


@pytest.mark.parametrize("rules", ["std140", "std430", "scalar"])
def test_a_buffer_is_drawn_at_the_offsets_that_a_run_reads(rules):
    module = spvnb.examples()[f"teaching/layout_{rules}.comp.spv"]
    dtype = module.reflect().dtype("data")["particle"]
    each_word_its_offset = np.arange(0, dtype.itemsize, 4, dtype=np.float32).tobytes()
    particle = module.run({"data": each_word_its_offset}).value("data")["particle"]
    for name in ("position", "uv", "weights", "rotation"):
        assert figures._offsets(*dtype.fields[name]) == np.ravel(particle[name]).tolist()


def test_the_assembly_that_is_taught_is_valid(tool):
    modules = [
        spvnb.assemble(cell.source.split("\n", 1)[1], target_env="vulkan1.1")
        for cell in CELLS
        if cell.source.startswith("%%spirv")
    ]
    assert len(modules) == 4
    for module in modules:
        tool("spirv-val", "--target-env", "vulkan1.1", "-", data=module.to_bytes())


def test_every_lesson_opens_by_saying_how_to_get_its_colours():
    assert all("Run All Cells" in cells[0].source for cells in LESSONS.values())


def test_links_lead_somewhere_and_the_contents_list_every_lesson():
    contents = (COURSE / "README.md").read_text("utf-8")
    prose = [contents, *(cell.source for cell in CELLS if cell.cell_type == "markdown")]
    for target in re.findall(r"\]\(([^)]+)\)", "\n".join(prose)):
        assert (COURSE / target).exists(), target
    assert re.findall(r"\((\d\d-.*\.ipynb)\)", contents) == list(LESSONS)
