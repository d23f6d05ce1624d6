"""The listing pane on its own in real JupyterLab, used with the mouse and the keyboard."""

import re

import pytest
from lab import expect

HOSTILE = "<img src=x onerror=alert`1`> $a^2$ </pre><pre data-position=0>"
FILLERS = 3000
TEXT = f"""OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "main"
OpName %1 "{HOSTILE}"
OpName %7 "seed"
%2 = OpTypeVoid
%3 = OpTypeFunction %2
%4 = OpTypeFloat 32
%5 = OpConstant %4 1
%1 = OpFunction %2 None %3
%6 = OpLabel
%7 = OpFNegate %4 %5
{"".join(f"%{100 + n} = OpFAdd %4 %5 %5{chr(10)}" for n in range(FILLERS))}
%8 = OpFMul %4 %7 %7
%9 = OpFMul %4 %8 %7
OpReturn
OpFunctionEnd
"""
NAME, SEED, USE = 4, 11, 12 + FILLERS
SETUP = f"""import spvnb
from spvnb.views.pages.listing_margins import uniformity_margin
from spvnb.widgets.controls import Live
from spvnb.widgets.listing_pane import ListingPane
data, history = spvnb.assemble({TEXT!r}).to_bytes(), []

def show(position):
    pane.show(pane.batch, position)

def chosen(position, came_from):
    history.extend([came_from] * (came_from is not None))
    show(position)

def start(position, data=data):
    history.clear()
    pane.numeric_ids = False
    pane.show(spvnb.read(data)._batch, position)

pane = ListingPane(chosen, lambda: show(history.pop()))
frame = Live()
frame._assemble(pane)"""


class Pane:
    def __init__(self, lab):
        self.lab, self.output, self.press = lab, lab.output(1), lab.page.keyboard.press
        self.lines, self.found = self.part("lines"), self.part("found")
        self.search = self.output.get_by_label("Search the listing")

    def part(self, name):
        return self.output.locator(f"[data-part={name}]")

    def line(self, position):
        return self.lines.locator(f"[data-position='{position}']")

    def expect_chosen(self, position):
        expect(self.lines.locator("[aria-current=true]")).to_have_attribute(
            "data-position", str(position)
        )
        expect(self.line(position).locator("u")).to_be_in_viewport(ratio=0.9)
        assert self.lab.evaluate("pane.position") == str(position)

    def top(self):
        return self.lines.evaluate("list => list.scrollTop")


@pytest.fixture(scope="module")
def lab(server, browser):
    notebook = server.open(browser, [SETUP, "frame.widget", "'the cell below'"], width=900)
    notebook.run_all()
    yield notebook
    assert notebook.faults() == []


@pytest.fixture
def pane(lab):
    lab.evaluate(f"pane.show(None, None), start({USE})")
    pane = Pane(lab)
    pane.lines.scroll_into_view_if_needed()
    pane.expect_chosen(USE)
    return pane


def test_an_id_leads_out_of_the_window_and_back(pane):
    expect(pane.line(SEED)).to_have_count(0)
    pane.line(USE + 1).get_by_text("%seed").dblclick(delay=50)  # The second click does nothing.
    pane.expect_chosen(SEED)
    assert pane.lab.page.evaluate("getSelection().isCollapsed")
    pane.line(SEED).get_by_text("%float_1").click()
    pane.expect_chosen(8)
    pane.press("Alt+ArrowLeft")
    pane.expect_chosen(SEED)
    pane.press("Alt+ArrowLeft")
    pane.expect_chosen(USE + 1)


def test_uses_are_counted_and_can_be_clicked_through(pane):
    pane.line(USE + 1).get_by_text("%seed").click(modifiers=["Shift"])
    expect(pane.part("title")).to_have_text("4 uses of %seed in 3 lines")
    expect(pane.found.locator("u")).to_have_text([str(NAME), str(USE), str(USE + 1)])
    pane.expect_chosen(USE + 1)
    pane.found.get_by_text("OpName").click()
    pane.expect_chosen(NAME)
    expect(pane.part("count")).to_have_text("1 of 3")
    assert pane.lab.evaluate("history") == str([USE + 1])

    pane.line(8).locator(".sv-result").click()
    expect(pane.part("title")).to_have_text("6,001 uses of %float_1 in 3,001 lines")
    pane.found.evaluate("list => list.scrollTop = list.scrollHeight")
    pane.found.locator(f"[data-position='{USE - 1}']").click()
    pane.expect_chosen(USE - 1)


def test_search_marks_counts_and_steps(pane):
    pane.line(USE).locator("b").click()
    pane.press("/")
    pane.lab.page.keyboard.type("fmul %fl")
    pane.press("Enter")
    pane.expect_chosen(USE + 1)
    expect(pane.part("count")).to_have_text("2 of 2")
    expect(pane.line(USE).locator("mark")).to_have_text(["FMul", " ", "%fl"])
    pane.search.fill("%7")
    expect(pane.part("title")).to_have_text("4 lines with the id %seed")
    pane.press("Enter")
    pane.expect_chosen(NAME)
    pane.press("Shift+Enter")
    pane.expect_chosen(USE + 1)
    pane.press("Escape")
    expect(pane.part("results")).to_be_hidden()
    expect(pane.lines).to_be_focused()


def test_keys_move_the_choice_and_do_not_reach_the_notebook(pane):
    pane.line(USE).locator("b").click()
    for key in ["ArrowUp"] * 30 + ["ArrowDown", "d", "d", "b"]:
        pane.press(key)
    pane.expect_chosen(USE - 29)
    pane.press("Enter")
    expect(pane.part("title")).to_have_text(re.compile(r"^0 uses of %\d+$"))
    pane.press("Home")
    pane.expect_chosen(0)
    expect(pane.lines).to_be_focused()
    expect(pane.lab.page.locator(".jp-Notebook .jp-CodeCell")).to_have_count(3)
    pane.press("Escape")
    expect(pane.part("results")).to_be_hidden()
    pane.press("Escape")
    pane.press("ArrowDown")
    expect(pane.lab.cell(2)).to_have_class(re.compile("jp-mod-active"))


def test_numeric_ids_stand_beside_names_alone(pane):
    after = "links => links.map(link => getComputedStyle(link, '::after').content)"
    assert set(pane.line(USE).locator("a").evaluate_all(after)) == {"none"}
    pane.output.get_by_label("Numeric ids").check()
    assert pane.line(USE).locator("a").evaluate_all(after) == ["none", '"#4"', '"#7"', '"#7"']
    assert pane.lab.evaluate("pane.numeric_ids") == "True"


def test_hostile_names_stay_text(pane):
    expect(pane.part("heading").locator("strong")).to_have_text(HOSTILE)
    pane.search.fill("<img src")
    expect(pane.part("title")).to_have_text("1 line with “<img src”")
    pane.press("Enter")
    pane.expect_chosen(3)
    expect(pane.line(3)).to_contain_text(f'"{HOSTILE}"')
    expect(pane.output.locator("img, mjx-container")).to_have_count(0)


def test_scroll_and_search_survive_a_margin_hiding_and_another_module(pane):
    pane.search.fill("OpFMul")
    expect(pane.part("count")).to_have_text("1 of 2")
    pane.lines.evaluate("list => list.scrollTop = 18_000")
    expect(pane.line(1005)).to_be_in_viewport()
    pane.lab.evaluate(f"pane.show(pane.batch, {USE}, uniformity_margin(pane.batch))")
    expect(pane.line(1005)).to_contain_text("constant")
    pane.lab.evaluate("setattr(pane.layout, 'display', 'none')")
    expect(pane.lines).to_be_hidden()
    pane.lab.evaluate("setattr(pane.layout, 'display', None)")
    expect(pane.line(1005)).to_be_in_viewport()
    assert any(pane.lab.evaluate("pane.state.scroll.top") == "1000" for _ in range(1000))

    pane.lab.evaluate("globals().update(state=pane.state), start(0)")
    pane.expect_chosen(0)
    expect(pane.search).to_have_value("")
    pane.lab.evaluate("pane.restore(state)")
    expect(pane.line(1005)).to_be_in_viewport()
    expect(pane.search).to_have_value("OpFMul")
    assert pane.top() == 18_000


def test_a_module_taller_than_any_element_can_be_read_line_by_line(pane):
    count = 2_000_000
    nops = f"data[:20] + (1 << 16).to_bytes(4, 'little') * {count}"
    pane.lab.evaluate(f"start({count // 2}, {nops})")
    pane.expect_chosen(count // 2)
    before = pane.line(count // 2).bounding_box()["y"]
    pane.lines.hover()
    pane.lab.page.mouse.wheel(0, 90)
    expect(pane.line(count // 2 + 17)).to_be_in_viewport()
    assert pane.line(count // 2).bounding_box()["y"] == pytest.approx(before - 90, abs=1)
    pane.lines.evaluate("list => list.scrollTop = list.scrollHeight")
    pane.line(count - 1).click()
    pane.expect_chosen(count - 1)
