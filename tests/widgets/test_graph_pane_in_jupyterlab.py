"""The explorer's graph pane in real JupyterLab, used with the mouse, fingers and keys."""

from pathlib import Path

import pytest
from lab import expect

HOSTILE = "<img src=x onerror=x> $x^2$"
CELLS = [
    f"""import sys
sys.path.append({str(Path(__file__).parents[1])!r})
import spvnb
from helpers.shapes_of_code import chain, function
from spvnb.widgets.controls import Live
from spvnb.widgets.graph_pane import GraphPane

matmul = spvnb.examples()["glsl-opt/matmul.comp.spv"]
long = spvnb.assemble(chain(2000))
names = 'OpName %1 "{HOSTILE}"\\nOpName %10 "{HOSTILE}"'
hostile = spvnb.assemble(function(["%10 = OpLabel", "OpReturn"], names))
chosen = []
pane = GraphPane(chosen.append)
frame = Live()
frame._assemble(pane)
frame.widget""",
    "print('\\n' * 200)",
]


@pytest.fixture(scope="module")
def lab(server, browser):
    notebook = server.open(browser, CELLS, width=900, height=900)
    notebook.run_all()
    notebook.command("filebrowser:activate")
    expect(notebook.page.locator(".jp-FileBrowser")).to_be_visible()
    yield notebook
    assert notebook.faults() == []


class Pane:
    def __init__(self, lab, module):
        self.page, self.root = lab.page, lab.output(0).locator(".sv-graph")
        self.window = self.root.locator(".sv-graph-window")
        self.mark = self.root.locator(".sv-graph-mark")
        self.zoom = self.root.get_by_label("Actual size")
        # Something else is shown first, so that the view starts afresh.
        lab.evaluate("pane.show(spvnb.assemble(function([])), 0, None)")
        expect(self.root).to_contain_text("no body")
        lab.evaluate(f"pane.show({module}, 0, None), chosen.clear()")
        expect(self.root).not_to_contain_text("no body")
        self.window.evaluate("frame => frame.scrollIntoView({block: 'center'})")

    def all(self, kind):
        return self.root.locator(f"rect[data-name^={kind}]")

    def place(self, locator=None):
        """Relative to the window. By default that of the whole drawing."""
        box = (locator or self.root.locator(".sv-drawing")).bounding_box()
        frame = self.window.bounding_box()
        return box | {"x": box["x"] - frame["x"], "y": box["y"] - frame["y"]}

    def point(self, x, y):
        frame = self.window.bounding_box()
        return frame["x"] + x, frame["y"] + y

    def click(self, locator):
        box = self.place(locator)
        self.page.mouse.click(*self.point(max(box["x"], 0) + 20, box["y"] + box["height"] / 2))

    def holds(self, locator):
        box, frame = self.place(locator), self.window.bounding_box()
        return 0 <= box["x"] < frame["width"] and 0 <= box["y"] <= frame["height"] - box["height"]


def test_pan_and_zoom_stay_after_a_click_on_a_line(lab):
    pane, mouse = Pane(lab, "matmul"), lab.page.mouse
    first = pane.place()
    pane.root.get_by_label("Zoom in").click()
    zoomed = pane.place()
    assert zoomed["width"] == pytest.approx(1.25 * first["width"])
    mouse.move(*pane.point(200, 100))
    mouse.down()
    mouse.move(*pane.point(230, 190), steps=3)
    mouse.up()
    moved = pane.place()
    assert (moved["x"] - zoomed["x"], moved["y"] - zoomed["y"]) == pytest.approx((30, 90), abs=0.1)

    line = pane.all("line").nth(5)
    pane.click(line)
    name = line.get_attribute("data-name")
    expect(pane.mark).to_have_attribute("data-name", name)
    assert lab.evaluate("chosen") == f"[{name.split()[1]}]"  # The drag chose nothing.
    assert pane.place() == pytest.approx(moved, abs=0.1)

    last = pane.all("line").last
    assert not pane.holds(last)
    lab.evaluate(f"pane.show(matmul, 0, {last.get_attribute('data-name').split()[1]})")
    expect(last).to_have_class("sv-graph-mark")
    assert pane.holds(last)
    assert pane.place()["width"] == pytest.approx(moved["width"])


def test_a_stack_unfolds_in_place_and_folds_again(lab):
    pane = Pane(lab, "long")
    stack, boxes = pane.all("stack").nth(3), pane.root.locator(".sv-node")
    count, before = boxes.count(), pane.place(stack)
    pane.click(stack)
    expect(pane.all("frame")).to_have_count(1)
    assert boxes.count() > count
    tops = [pane.place(each)["y"] for each in pane.all("block").all()]
    assert pytest.approx(before["y"], abs=1) in tops
    pane.all("frame").press("Enter")
    expect(boxes).to_have_count(count)
    assert pane.place(stack) == pytest.approx(before, abs=1)


def test_keys_the_wheel_and_a_pinch(lab):
    pane, page = Pane(lab, "matmul"), lab.page
    page.mouse.click(*pane.point(3, 200))
    page.keyboard.press("0")
    assert pane.holds(pane.root.locator(".sv-drawing"))
    page.keyboard.press("1")  # JupyterLab would turn the cell into a heading.
    expect(pane.zoom).to_have_text("100%")
    before = pane.place()
    page.keyboard.press("ArrowDown")
    assert pane.place()["y"] == pytest.approx(before["y"] - 60, abs=0.1)

    touch = page.context.new_cdp_session(page).send
    for kind, spread in (("touchStart", 40), ("touchMove", 80), ("touchEnd", 0)):
        fingers = [pane.point(200 + side * spread, 200) for side in (-1, 1) if spread]
        points = [{"x": x, "y": y} for x, y in fingers]
        touch("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(pane.zoom).to_have_text("200%")

    page.keyboard.down("Control")
    page.mouse.wheel(0, 100)
    page.keyboard.up("Control")
    expect(pane.zoom).to_have_text("156%")
    before, top = pane.place(), pane.window.bounding_box()["y"]
    page.mouse.wheel(0, 100)
    has_scrolled = "([frame, top]) => frame.getBoundingClientRect().top < top - 90"
    page.wait_for_function(has_scrolled, arg=[pane.window.element_handle(), top])
    assert pane.place()["width"] == before["width"]
    assert lab.evaluate("chosen") == "[]"


@pytest.mark.parametrize(("theme", "ink"), [("light", "31, 39, 51"), ("dark", "227, 231, 237")])
def test_it_opens_readable_in_a_narrow_window(lab, theme, ink):
    lab.set_theme(theme)
    pane = Pane(lab, "matmul")
    line, frame = pane.all("line").first, pane.window.bounding_box()
    assert frame["x"] > 250
    assert frame["x"] + frame["width"] <= 900
    assert pane.holds(line)
    assert pane.place(line)["height"] >= 12.5
    expect(pane.root.locator(".sv-node text").first).to_have_css("fill", f"rgb({ink})")
    expect(pane.root.get_by_text("Fit")).to_be_in_viewport(ratio=1)


def test_a_hostile_name_stays_text(lab):
    pane = Pane(lab, "hostile")
    expect(pane.root.locator(".sv-title strong")).to_have_text(HOSTILE)
    assert pane.root.locator("img, mjx-container, [id]").count() == 0
