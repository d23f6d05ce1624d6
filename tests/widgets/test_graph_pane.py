"""The graph pane's side in Python, driven by the messages that its script sends."""

import html
import random
import re

import pytest
from helpers.shapes_of_code import chain, function, jumping, long_block, nest, switch

import spvnb
from spvnb.views.graphs import clickable
from spvnb.views.graphs.unfolding import LINES_AT_ONCE, MOST_BOXES, MOST_SURPLUS_EDGES
from spvnb.widgets.graph_pane import GraphPane

MATMUL = "glsl-opt/matmul.comp.spv"


def near(point):
    return pytest.approx(point, abs=0.2)


class Pane:
    """What the browser is told, and what it can send."""

    def __init__(self, module, position=None):
        self.module, self.chosen = module, []
        self.widget = GraphPane(self.chosen.append)
        self.show(position)

    def show(self, position, colour_by=None):
        self.widget.show(self.module, 0, position, colour_by)

    def click(self, name, **more):
        message = {"event": "click", "subject": self.drawing["subject"], "name": name} | more
        self.widget._handle_custom_msg(message, [])

    @property
    def drawing(self):
        return self.widget._drawing

    @property
    def mark(self):
        return self.widget._mark["target"]

    def names(self, kind):
        return re.findall(rf'data-name="((?:{kind}) [^"]*)"', self.drawing["html"])

    def box(self, name):
        """On the plane that the browser pans."""
        pattern = rf'data-name="{name}" x="(.*?)" y="(.*?)" width="(.*?)" height="(.*?)"'
        x, y, width, height = map(float, re.search(pattern, self.drawing["html"]).groups())
        return x + self.drawing["box"]["x"], y + self.drawing["box"]["y"], width, height

    def top(self, name):
        x, y, width, _ = self.box(name)
        return x + width / 2, y

    def text_in(self, name):
        x, y, width, height = self.box(name)
        x, y = x - self.drawing["box"]["x"], y - self.drawing["box"]["y"]
        texts = re.findall(r'<text x="(.*?)" y="(.*?)".*?>(.*?)</text>', self.drawing["html"])
        return " ".join(
            html.unescape(re.sub("<.*?>", "", text))
            for left, base, text in texts
            if x < float(left) < x + width and y < float(base) < y + height
        )


@pytest.fixture
def layouts(monkeypatch):
    """The models that were laid out."""
    seen, lay_out = [], clickable.lay_out
    monkeypatch.setattr(clickable, "lay_out", lambda model: seen.append(model) or lay_out(model))
    return seen


@pytest.mark.parametrize("name", [MATMUL, "glsl-debug/matmul.comp.spv"])
def test_each_line_chooses_the_instruction_that_is_written_on_it(examples, layouts, name):
    module = examples[name]
    pane, opcodes = Pane(module), module.instructions.opcode
    lines = pane.names("line")[::5]
    for line in lines:
        pane.click(line)
        assert opcodes[pane.chosen[-1]] in pane.text_in(line).split()
        assert pane.mark == line
    pane.click(pane.names("block")[-1])
    assert opcodes[pane.chosen[-1]] == "OpLabel"
    assert len(pane.chosen) == len(lines) + 1 > 10
    assert len(layouts) == 1


def test_the_mark_moves_without_a_new_drawing(examples):
    pane = Pane(examples[MATMUL])
    drawing, line = pane.drawing, pane.names("line")[40]
    pane.show(int(line.split()[1]))
    assert pane.mark == line
    pane.show(0)
    assert (pane.mark, "in no block" in pane.widget._mark["note"]) == ("", True)
    assert pane.drawing is drawing


def test_a_construct_folds_and_unfolds_in_place(examples):
    pane = Pane(examples[MATMUL])
    frame, blocks = pane.names("frame")[0], {name: pane.top(name) for name in pane.names("block")}
    pane.click(frame)
    (stack,) = pane.names("stack")
    header = next(name for name in blocks if name not in pane.names("block"))
    assert pane.top(stack) == near(blocks[header])

    position = int(header.split()[1]) + 1
    pane.show(position)
    assert pane.mark == f"line {position}"
    pane.click(frame)
    pane.show(position)
    assert pane.mark == stack  # What the user folded stays so until the choice changes.
    before = pane.top(stack)
    pane.click(stack)
    assert pane.top(header) == near(before)
    assert len(pane.chosen) == 0


def test_what_is_unfolded_stays_in_another_colour_but_not_after_a_reset():
    pane = Pane(spvnb.assemble(chain(500)))
    subject, first = pane.drawing["subject"], pane.names("stack")
    pane.click(first[2])
    opened = pane.names("stack")
    pane.show(None, "uniformity")
    assert "uniform" in pane.text_in(opened[0])
    assert (pane.names("stack"), pane.drawing["subject"]) == (opened, subject)
    with pytest.raises(spvnb.SpirvError, match="uniformty"):
        pane.show(None, "uniformty")
    pane.click("reset")
    assert pane.names("stack") == first != opened
    pane.click(first[2], subject=subject)  # It was sent before the reset.
    pane.click("stack 1 2")
    assert pane.names("stack") == first


def test_a_long_block_opens_by_its_gaps_and_closes_again():
    pane = Pane(spvnb.assemble(long_block(5000)))
    usual = pane.names("line")
    pane.click(pane.names("gap")[0])
    assert len(pane.names("line")) == len(usual) + LINES_AT_ONCE
    pane.show(3000)
    assert pane.mark == "line 3000"
    hidden = [int(pane.text_in(gap).split()[1].replace(",", "")) for gap in pane.names("gap")]
    assert len(pane.names("line")) + sum(hidden) == 5001
    pane.click(pane.names("close")[0])
    assert (pane.names("line"), pane.mark) == (usual, pane.names("block")[0])


def test_code_shows_for_a_clicked_block_or_for_all():
    pane = Pane(spvnb.assemble(chain(500)))
    first, last = pane.names("block")
    pane.click(first)
    assert len(pane.names("line")) == 1
    before = pane.top(last)
    pane.click("code", central=last)
    assert (len(pane.names("line")), pane.top(last)) == (2, near(before))


def test_a_chosen_debug_instruction_is_listed(examples):
    module = examples["glsl-debug/matmul.comp.spv"]
    table = module.instructions.query("opcode == 'OpExtInst' and block.notna()", engine="python")
    pane = Pane(module)
    position = next(at for at in table.position if f"line {at}" not in pane.names("line"))
    pane.show(position)
    assert pane.mark == f"line {position}"


def tangle(size):
    draw = random.Random(0).randrange
    return jumping([[block + 1, draw(1, size), draw(1, size)] for block in range(size - 1)] + [[]])


@pytest.mark.parametrize(
    ("shape", "size"), [(chain, 3000), (switch, 2000), (nest, 300), (tangle, 400)]
)
def test_every_layout_stays_small_and_every_block_can_be_reached(shape, size, layouts):
    module, choices = spvnb.assemble(shape(size)), random.Random(1)
    pane, blocks = Pane(module), module.blocks.position.tolist()
    for position in (blocks[len(blocks) // 2], blocks[-1]):
        pane.show(position + 1)
        assert pane.mark == f"line {position + 1}"
        for kind in ("stack", "stack", "frame"):
            pane.click(choices.choice(pane.names(kind) or ["code"]))
    for model in layouts:
        assert len(model.nodes) <= MOST_BOXES
        assert len(model.edges) <= len(model.nodes) + MOST_SURPLUS_EDGES


def test_the_oldest_stacks_fold_again_and_no_block_is_lost():
    pane = Pane(spvnb.assemble(chain(1000)))
    oldest = pane.names("stack")[0]
    pane.click(oldest)
    for _ in range(12):
        pane.click(pane.names("stack")[-1])
    assert oldest in pane.names("stack")
    assert "folded again" in pane.drawing["html"]
    held = [int(re.search(r"(\d+) blocks", pane.text_in(each))[1]) for each in pane.names("stack")]
    assert sum(held) + len(pane.names("block")) == 1000


def test_the_still_picture_has_the_mark_and_needs_no_layout(examples, layouts):
    module = examples[MATMUL]
    position = int(module.instructions.query("opcode == 'OpStore'").position.iloc[0])
    still = Pane(module, position).widget.still()
    static = module.cfg(highlight_positions=[position])._repr_html_()

    def words(page):
        return sorted(re.sub("<.*?>|− ", "", each) for each in re.findall("<text.*?</text>", page))

    assert words(still) == words(static)
    assert still.count('fill="#fff1bf"') == static.count('fill="#fff1bf"') > 0
    assert len(layouts) == 1


def test_it_draws_without_graphviz(monkeypatch):
    monkeypatch.setenv("SPVNB_LAYOUT", "bundled")
    pane = Pane(spvnb.assemble(nest(30)))
    before = len(pane.names("block"))
    pane.click(pane.names("stack")[0])
    assert len(pane.names("block")) == before + 2  # A header and a merge block


def test_names_stay_text_and_an_empty_function_says_so():
    names = 'OpName %1 "<script>"\nOpName %10 "<script>"'
    pane = Pane(spvnb.assemble(function(["%10 = OpLabel", "OpReturn"], names)))
    assert "&lt;script&gt;" in pane.drawing["html"]
    assert "<script" not in pane.drawing["html"] + pane.widget.still()
    assert "no body" in Pane(spvnb.assemble(function([]))).drawing["html"]
