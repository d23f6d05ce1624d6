"""The explorers' controls in real JupyterLab, in a narrow window with the file browser open."""

import numpy as np
import pytest
from browser import THEMES
from handmade import binary, op
from lab import expect

from spvnb.widgets.upload import MOST_BYTES

FOLDER = "steam/shadercache/1245620/fozpipelinesv6/steamapprun_pipeline_cache/shaders"
SMALL = binary(op("Nop"))
CELLS = [
    f"""import spvnb
examples = spvnb.examples()
many = spvnb.load({{f"{FOLDER}/{{n:04}}.spv": {SMALL!r} for n in range(3000)}})""",
    "explorer = many.explore()\nexplorer",
    "markov = examples.explore_markov('OpAccessChain')\nmarkov",
    "passes = examples['glsl/blur.frag.spv'].passes().explore()\npasses",
    "explorer",
]
EXPLORER, MARKOV, PASSES, AGAIN = range(1, 5)

# What reaches out of its explorer, and every title or label that is cut or takes over two lines.
CRAMPED = """(root, selector) => [...root.querySelectorAll(selector)].filter(element => {
    const inner = element.getBoundingClientRect(), outer = root.getBoundingClientRect();
    const isTall = element.matches('.sv-title') && inner.height > 50;
    return inner.width && (isTall || inner.right > outer.right
        || element.scrollWidth > element.clientWidth + 1 && !element.matches('select'));
}).map(element => element.textContent)"""
# Whether an element's text shows at its first and at its last character.
ENDS_SHOW = """row => {
    const texts = [row.querySelector('span').firstChild, row.querySelector('bdi').firstChild];
    return [[texts[0], 0], [texts[1], texts[1].length - 1]].every(([text, at]) => {
        const range = new Range();
        range.setStart(text, at), range.setEnd(text, at + 1);
        const inner = range.getBoundingClientRect(), outer = row.getBoundingClientRect();
        return inner.left >= outer.left && inner.right <= outer.right;
    });
}"""


@pytest.fixture(scope="module")
def lab(need, server, browser):
    need("spirv-opt")
    notebook = server.open(browser, CELLS, width=900)
    notebook.command("filebrowser:activate")
    notebook.run_all()
    yield notebook
    assert notebook.faults() == []
    kernels = len(server.ask("kernels"))
    notebook.page.close()
    assert len(server.ask("kernels")) == kernels - 1


@pytest.fixture
def explorer(lab):
    lab.evaluate("setattr(explorer, 'corpus', many)")
    output = lab.output(EXPLORER)
    expect(output.locator("[role=option][aria-selected=true]")).to_contain_text("0000.spv")
    return output


def expect_chosen(lab, explorer, number):
    name = f"{FOLDER}/{number:04}.spv"
    expect(explorer.locator("[role=option][aria-selected=true]")).to_have_text(name)
    expect(explorer.locator("[role=option][aria-selected=true]")).to_be_in_viewport(ratio=0.9)
    expect(explorer.locator(".sv-title strong", has_text=name)).to_be_attached()
    assert lab.evaluate("explorer.module.name") == repr(name)


def test_keys_move_the_choice_through_the_whole_list(lab, explorer):
    names = explorer.get_by_role("listbox", name="Modules")
    names.get_by_role("option").nth(2).click()
    for keys, number in [(["ArrowDown"], 3), (["ArrowDown"] * 20, 23), (["End", "ArrowUp"], 2998)]:
        for key in keys:
            lab.page.keyboard.press(key)
        expect_chosen(lab, explorer, number)
        expect(names).to_be_focused()
    lab.evaluate(f"setattr(explorer, 'module', '{FOLDER}/0700.spv')")
    expect_chosen(lab, explorer, 700)


def test_a_far_row_is_scrolled_to_and_shows_both_ends_of_its_name(lab, explorer):
    names = explorer.get_by_role("listbox", name="Modules")
    names.evaluate("list => list.scrollTop = list.scrollHeight / 2")
    row = names.get_by_role("option").filter(has_text="1505.spv")
    row.click()
    expect_chosen(lab, explorer, 1505)
    assert row.locator("bdi").evaluate("end => end.offsetWidth") > row.bounding_box()["width"]
    assert row.evaluate(ENDS_SHOW)

    other = lab.output(AGAIN).get_by_role("listbox", name="Modules")
    expect(other.locator("[aria-selected=true]")).to_contain_text("1505.spv")
    other.evaluate("list => list.scrollTop = list.scrollHeight")
    expect(other.get_by_role("option").last).to_contain_text("2999.spv")
    expect(row).to_be_visible()


@pytest.mark.parametrize(
    ("cell", "label", "shown"),
    [(MARKOV, "Opcode", ".sv-explorer-path"), (PASSES, "Step", ".sv-diff")],
)
def test_the_down_arrow_moves_a_menu_and_leaves_the_focus_there(lab, cell, label, shown):
    menu, view = lab.output(cell).get_by_label(label, exact=True), lab.output(cell).locator(shown)
    index, text = menu.evaluate("menu => menu.selectedIndex"), view.text_content()
    menu.press("ArrowDown")
    expect(view).not_to_have_text(text)
    expect(menu).to_have_js_property("selectedIndex", index + 1)
    expect(menu).to_be_focused()


def test_an_upload_loads_whatever_came_before(lab, explorer, tmp_path):
    def upload(name):
        with lab.page.expect_file_chooser() as chooser:
            explorer.get_by_role("button", name="Upload").click()
        chooser.value.set_files(tmp_path / name)

    noise = np.random.default_rng(0).integers(1 << 32, size=(48, 60_000)).tolist()
    large = binary(*(op("Constant", 1, 2 + at, *words) for at, words in enumerate(noise)))
    assert len(large) > 10 << 20
    (tmp_path / "large.spv").write_bytes(large)
    (tmp_path / "small.spv").write_bytes(SMALL)
    with (tmp_path / "huge.zip").open("wb") as sparse:
        sparse.truncate(MOST_BYTES + (1 << 20))

    upload("huge.zip")
    expect(explorer.get_by_role("alert")).to_contain_text("513.0 MiB, and an upload holds at most")
    for name in ("large.spv", "small.spv"):
        upload(name)
        expect(explorer.locator(".sv-title strong", has_text=name)).to_be_visible()
        expect(explorer.get_by_role("alert")).to_have_count(0)
        sent = f"__import__('pathlib').Path({str(tmp_path / name)!r}).read_bytes()"
        assert lab.evaluate(f"explorer.module.to_bytes() == {sent}") == "True"


def test_files_can_be_dropped_on_the_button(lab, explorer):
    dropped = lab.page.evaluate_handle(
        """bytes => {
            const data = new DataTransfer();
            const file = () => new File([new Uint8Array(bytes)], 'ä.spv');
            data.items.add(file()), data.items.add(file());
            return data;
        }""",
        list(SMALL),
    )
    explorer.get_by_role("button", name="Upload").dispatch_event("drop", {"dataTransfer": dropped})
    expect(explorer.locator("[role=listbox] [role=option]")).to_have_text(["2/ä.spv", "ä.spv"])


def test_a_bar_leads_the_markov_explorer_to_its_opcode(lab):
    markov = lab.output(MARKOV)
    lab.evaluate("setattr(markov, 'opcode', 'OpAccessChain')")
    expect(markov.locator(".sv-explorer-path code")).to_have_text("OpAccessChain")
    markov.locator(".sv-explorer-bars").last.get_by_text("OpLoad", exact=True).click()
    expect(markov.locator(".sv-explorer-path code")).to_have_text("OpLoad")
    assert lab.evaluate("markov.opcode") == "'OpLoad'"


@pytest.mark.parametrize("theme", THEMES)
def test_all_is_readable_in_a_narrow_window(lab, explorer, theme):
    lab.set_theme(theme)
    passes = lab.output(PASSES)
    lab.evaluate("setattr(passes, 'step', 'inline-entry-points-exhaustive')")
    passes.get_by_role("button", name="Diff").click()
    expect(passes.locator(".sv-diff")).to_be_visible()
    upper = ":is(.sv-explorer-heading, .sv-explorer-filters, .sv-explorer-columns)"
    for cell, part in ((EXPLORER, upper), (MARKOV, ""), (PASSES, "")):
        root = lab.output(cell).locator(".sv-explorer")
        expect(root).to_have_css("color-scheme", theme)
        assert root.bounding_box()["width"] < 600
        things = f"{part} :is(.sv-title, button, select, .widget-label, .sv-explorer-caption, td)"
        assert root.evaluate(CRAMPED, things) == []

    passes.get_by_role("button", name="Graph").click()
    drawings = passes.locator("svg.sv-drawing")
    expect(drawings).to_have_count(2)
    for drawing in drawings.all():
        assert drawing.bounding_box()["width"] > 0.8 * int(drawing.get_attribute("width"))
