"""The Python side of the listing pane, spoken to as its script speaks."""

import html
import re

import ipywidgets
import pytest

import spvnb
from spvnb.views.pages import listing_margins as margins
from spvnb.widgets.listing_pane import ListingPane
from spvnb.widgets.pages import PAGE

PBR = "glsl/pbr.frag.spv"


def plain(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


class Browser:
    def __init__(self):
        self.calls, self.answers = [], []
        self.pane = ListingPane(lambda *call: self.calls.append(call), print)
        self.pane.send = self.answers.append

    def say(self, event, **details):
        message = {"event": event, "module": self.pane._outline["serial"]} | details
        self.pane._receive(None, message, [])

    def show(self, module, margin=None):
        """The HTML of every line, fetched as pages."""
        self.pane.show(module._batch, None, margin)
        pages = list(range(len(module.instructions) // PAGE + 2))
        self.pane.on_fetch(self.pane._lines["serial"], pages)
        self.html = "".join(self.answers[-1]["pages"].values())
        return re.findall(r"<pre data-position.*?</pre>", self.html, flags=re.DOTALL)

    def margins(self, module, margin):
        """By position, the text before the code and after it."""
        parts = r'sv-pane-margin">(.*?)<span class="sv-pane-code">.*<b>(.*)'
        found = [re.search(parts, line, re.DOTALL) for line in self.show(module, margin)]
        return [(plain(each[1]).strip(), plain(each[2])) for each in found]

    def search(self, query):
        self.say("search", query=query)
        return self.pane.found.positions.tolist()


@pytest.fixture
def user():
    yield Browser()
    ipywidgets.Widget.close_all()


def spelt_lines(module):
    return [line.strip() for line in str(module.disassemble(header=False)).splitlines()]


@pytest.mark.parametrize("name", [PBR, "slang/blur.frag.spv"])
def test_the_pages_hold_the_disassembly_under_the_static_headings(user, examples, name):
    module = examples[name]
    lines = [plain(line.partition("</u>")[2]) for line in user.show(module)]
    assert len(lines) > 2 * PAGE
    for line, whole in zip(lines, spelt_lines(module), strict=True):
        assert line == whole or "…" in line
    headings = dict(re.findall(r'<header data-section="(\d+)">(.*?)</header>', user.html))
    static = module.disassemble(limit=None)._repr_html_()
    assert list(headings.values()) == re.findall(r"<summary>(.*?)</summary>", static)
    assert len(headings) == len(user.pane._outline["starts"])


def test_each_id_leads_to_its_definition(user, examples):
    module = examples[PBR]
    user.show(module)
    links = set(re.findall(r'data-id="(\d+)" data-definition="(\d+)"', user.html))
    defining = module.instructions.dropna(subset="result_id")[["result_id", "position"]]
    assert links == {(str(id), str(position)) for id, position in defining.to_numpy()}


def test_search_finds_text_in_any_case_and_ids_exactly(user, examples):
    module = examples[PBR]
    lines = spelt_lines(module)
    user.pane.show(module._batch, None)
    for query in ["opload %V3", "%floa", '"main"', ".", "= OpF", "[", "%1x"]:
        assert user.search(query) == [n for n, s in enumerate(lines) if query.lower() in s.lower()]
    naming = [n for n, line in enumerate(lines) if "%float" in line.split()]
    number = module.instructions["result_id"][lines.index("%float = OpTypeFloat 32")]
    assert user.search(" %float ") == user.search(f"%{number}") == naming
    assert user.pane.found.title == f"{len(naming)} lines with the id %float"
    for query in ["", "%99999", "%" + "9" * 5000, "\ud800", "%\x00"]:
        assert user.search(query) == []


def test_steps_go_round_the_uses_and_say_where_they_came_from(user, examples):
    module = examples[PBR]
    table = module.uses("%main")
    uses = sorted(set(table["position"]))
    user.pane.show(module._batch, None)
    user.say("uses", id=int(module.entry_points["function"].iloc[0]))
    assert user.pane.found.title == f"{len(table)} uses of %main"
    for forward in [True] * (len(uses) + 1) + [False]:
        user.say("step", forward=forward)
    visited = [*uses, uses[0], uses[-1]]
    assert user.calls == list(zip(visited, [None, *visited], strict=False))
    assert user.pane._choice["match"] == len(uses) - 1


def test_showing_the_same_again_sends_nothing(user, examples):
    batch, changes = examples[PBR]._batch, []
    user.pane.show(batch, 7, margins.cost_margin(batch))
    user.search("OpLoad")
    user.pane.observe(changes.append)
    user.pane.show(batch, 7, margins.cost_margin(batch))
    assert changes == []


def test_messages_about_an_earlier_module_are_dropped(user, examples):
    user.pane.show(examples[PBR]._batch, None)
    module, lines = user.pane._outline["serial"], user.pane._lines["serial"]
    user.pane.show(spvnb.assemble("OpNop")._batch, None)
    user.say("choose", module=module, position=0, came_from=None, request="a")
    user.say("choose", position=1, came_from=None, request="b")
    user.say("search", module=module, query="Op")
    user.pane.on_fetch(lines, [0])
    assert (user.calls, user.answers, user.pane.found.title) == ([], [], "")
    assert user.pane._choice["request"] == "b"


def test_a_state_comes_back_whole(user, examples):
    batch = examples[PBR]._batch
    user.pane.show(batch, 300, margins.lint_margin(batch))
    user.search("OpDot")
    user.say("scroll", scroll=[250.5, 10, 300])
    user.pane.numeric_ids = True
    state = user.pane.state
    user.pane.show(spvnb.read(batch.to_bytes(0)[:20])._batch, None)
    user.pane.numeric_ids = False
    assert (user.pane.state.scroll, user.pane.found.title) == (None, "")
    user.pane.restore(state)
    user.pane.show(batch, 300, margins.lint_margin(batch))
    assert user.pane.state == state
    assert user.pane._results["query"] == "OpDot"


def test_lint_marks_each_finding_and_its_cause(user, flawed):
    for module in flawed:
        findings, shown = module.lint(), user.margins(module, margins.lint_margin(module._batch))
        marked = {position for position, (before, _) in enumerate(shown) if before}
        assert marked == {*findings["position"], *findings["cause"].dropna()}
        for position, rule in findings[["position", "rule"]].to_numpy():
            assert rule in shown[position][1]


def test_costs_add_up_to_the_entry_point(user, examples):
    module = examples["glsl/raymarch.frag.spv"]
    shown = user.margins(module, margins.cost_margin(module._batch))
    total = sum(int(before.replace(",", "") or 0) for before, _ in shown)
    assert total == module.costs["weighted_operations"].item() > 0


def test_levels_are_those_of_the_static_listing_across_pages(user, examples):
    module = examples["glsl/raymarch.frag.spv"]
    static = str(module.disassemble(header=False, uniformity=True)).splitlines()
    shown = user.margins(module, margins.uniformity_margin(module._batch))
    for (value, after), line in zip(shown, static, strict=True):
        remarks = re.findall(r"(?:control|branch): \w+(?: runs)?", after)
        assert ", ".join(filter(None, [value, *remarks])) == line.partition(" ; ")[2]


def test_a_run_gives_its_counts(user, examples):
    module = examples["glsl/reduce.comp.spv"]
    executed = module.run(seed=1).instructions
    shown = user.margins(module, margins.run_margin(executed))
    counts = {position: before for position, (before, _) in enumerate(shown) if before}
    assert counts == {at: f"{n:,}" for at, n in executed[["position", "count"]].to_numpy()}
    assert any("% active" in after for _, after in shown)


def test_a_module_without_code_has_empty_margins(user):
    module = spvnb.assemble('OpCapability Shader\nOpName %9 "undefined"')
    for build in (margins.lint_margin, margins.cost_margin, margins.uniformity_margin):
        assert [before for before, _ in user.margins(module, build(module._batch))] == ["", ""]
    assert user.search("%9") == [1]


def test_a_static_excerpt_says_where_an_id_is_defined(examples):
    module = examples[PBR]
    position = spelt_lines(module).index("%float = OpTypeFloat 32")
    tip = f'title="Result Type: f32 · defined at position {position}">%float<'
    assert tip in module.disassemble()["main"]._repr_html_()
    assert "defined at" not in module.disassemble(limit=None)._repr_html_()


def test_the_advice_under_a_cut_listing_works_there(examples):
    nameless = "%1 = OpTypeVoid\n%2 = OpTypeFunction %1\n%3 = OpFunction %1 None %2\nOpFunctionEnd"
    cases = {
        examples[PBR]: ["listing['main']"],
        spvnb.assemble(nameless): ["listing.function(3)"],
        spvnb.assemble("OpNop\nOpNop\nOpNop"): [],
    }
    for module, expected in cases.items():
        listing = module.disassemble(limit=2)
        advice = re.search(r"Take a part with (.*?),", plain(listing._repr_html_()))[1]
        assert advice.split(" or ") == [*expected, "listing[start:stop]"]
        for code in expected:
            assert "OpFunctionEnd" in str(eval(code, {"listing": listing}))
