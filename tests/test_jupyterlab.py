"""A notebook in real JupyterLab and Chromium, used with the mouse."""

import re

import pytest
from helpers.twins import TWINS
from lab import expect

import spvnb

BLUR = "glsl/blur.frag.spv"
PRICED = "$x^2$ <b>.spv"
CELLS = [
    f"""import spvnb
from IPython.display import HTML
examples = spvnb.examples()
blur = examples[{BLUR!r}]
twins = spvnb.assemble({TWINS!r})
priced = spvnb.load({{{PRICED!r}: blur.to_bytes()}})""",
    "explorer = spvnb.concat([examples, priced]).explore()\nexplorer",
    "blur.disassemble()",
    f"priced[{PRICED!r}]",
    "HTML('$y^2$')",
    "stepper = examples['teaching-opt/phi.frag.spv'].run({'x': [-3, 1]}).explore()\nstepper",
    """inputs = {'frame': {'resolution': [24, 16], 'time': 1}}
picture = examples['glsl/raymarch.frag.spv'].render(24, 16, inputs)
picture""",
]
EXPLORER, LISTING, CARD, FORMULA, STEPPER, PICTURE = range(1, 7)
NARROW = """view => {
    const fits = box => box.scrollWidth <= box.clientWidth + 1;
    const problems = [view, view.closest('.jp-OutputArea-output')].filter(box => !fits(box));
    problems.push(...[...view.querySelectorAll('.sv-explorer-tabs button')].filter(b => !fits(b)));
    const found = problems.map(box => `overflows: ${box.className} ${box.innerText.slice(0, 20)}`);
    const texts = document.createTreeWalker(view, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const range = new Range(), text = texts.currentNode.data.trim();
        range.selectNodeContents(texts.currentNode);
        const lines = new Set([...range.getClientRects()].map(box => box.top)).size;
        if (lines > 2 && text.length < 8 * lines) found.push(`squeezed: ${text}`);
    }
    return found;
}"""
CONTENTS = {
    "Summary": ".sv-explorer-view .sv-figures",
    "Listing": "pre[aria-current=true]",
    "Words": ".sv-words-marked",
    "Graph": ".sv-graph .sv-node",
    "Reflection": ".sv-reflection-block",
    "Instruction": ".sv-parts",
    "Lint": ".sv-inspector-finding",
    "Cost": ".sv-inspector-figure",
    "Uniformity": ".sv-inspector-cause",
    "Step": ".sv-stepper",
}


@pytest.fixture(scope="module")
def lab(server, browser):
    notebook = server.open(browser, CELLS, height=1400)
    notebook.run_all()
    yield notebook
    assert notebook.faults() == []


@pytest.fixture
def explorer(lab, request):
    """The widget, unfiltered, listing the blur shader. It is ready once it has shown a new name."""
    name, output = request.node.name, lab.output(EXPLORER)
    module = f"spvnb.load({{{name!r}: blur.to_bytes()}})[0]"
    assign(lab, corpus="examples", module=module, view="'summary'")
    expect(output.locator(".sv-explorer-view .sv-title")).to_contain_text(name)
    open_tab(output, "Listing", "pre[data-position]")
    return output


def assign(lab, **expressions):
    calls = [f"setattr(explorer, {name!r}, {value})" for name, value in expressions.items()]
    lab.evaluate(f"[{', '.join(calls)}]")


def press(explorer, label):
    explorer.get_by_role("button", name=label, exact=True).click()


def open_tab(explorer, name, content=None):
    press(explorer, name)
    expect(explorer.locator(content or CONTENTS[name]).first).to_be_visible()


def expect_in_sight(row):
    """Within its pane. The notebook is scrolled to the explorer first, but the pane is not."""
    row.page.locator(".sv-explorer-viewer").evaluate("viewer => viewer.scrollIntoView()")
    expect(row).to_be_in_viewport(ratio=0.9)


def test_dollar_signs_in_a_name_are_not_mathematics(lab):
    assign(lab, corpus="spvnb.concat([examples, priced])", view="'summary'")
    expect(lab.output(FORMULA).locator("mjx-container")).to_have_count(1)  # typesetting has run
    expect(lab.output(CARD).locator(".sv-title strong")).to_have_text(PRICED)
    expect(lab.output(EXPLORER).locator(".sv-explorer-view .sv-title strong")).to_have_text(PRICED)
    expect(lab.output(EXPLORER).locator("[role=option]").first).to_have_text(PRICED)
    assert lab.page.locator(".spvnb mjx-container").count() == 0


def test_a_filter_changes_the_modules_the_histogram_and_python(lab, explorer, examples):
    compute = examples.select(examples.modules["stages"] == "GLCompute")
    commonest = compute.stats.opcodes().iloc[0]
    explorer.get_by_label("Stage").select_option("GLCompute")
    expect(explorer.locator(".sv-explorer-title")).to_contain_text(f"{len(compute)} of")
    names = explorer.locator("[role=option]")
    expect(names).to_have_text(list(compute.modules.index)[:24])  # Twelve are out of sight.
    cells = explorer.locator(".sv-explorer-bars tr").first.locator("td")
    expect(cells.first).to_have_text(commonest["opcode"])
    expect(cells.last).to_have_text(f"{commonest['count']:,}")
    assert lab.evaluate("len(explorer.corpus)") == str(len(compute))

    open_tab(explorer, "Summary")
    names.nth(2).click()
    expect(explorer.locator(".sv-explorer-view .sv-title")).to_contain_text(compute[2].name)
    cells.first.click()
    expect(explorer.get_by_label("Opcode", exact=True)).to_have_value(commonest["opcode"])


def test_a_link_in_a_static_listing_leads_to_the_definition_of_an_id(lab):
    listing = lab.output(LISTING).locator(".sv-listing")
    definition = listing.locator("a[id]", has_text=re.compile("^%float$"))
    use = listing.locator("a[href]", has_text=re.compile("^%float$")).last
    use.scroll_into_view_if_needed()
    expect(definition).not_to_be_in_viewport()
    use.click()
    expect(definition).to_be_in_viewport()
    expect(definition).to_have_class(re.compile("sv-pin"))


def test_a_followed_id_is_chosen_in_words_and_back_returns(lab, explorer, examples):
    use = examples[BLUR].explain("OpImageSampleImplicitLod").position
    assign(lab, position=use)
    explorer.locator(f"pre[data-position='{use}'] a", has_text="%v4float").click()
    open_tab(explorer, "Words")
    marked = explorer.locator(".sv-words-marked")
    expect(marked).to_contain_text("%v4float = OpTypeVector")
    expect_in_sight(marked)
    assert lab.evaluate("explorer.position") == str(examples[BLUR].definition("v4float").position)

    press(explorer, "↩ Back")
    expect(marked).to_contain_text("OpImageSampleImplicitLod")
    expect_in_sight(marked)
    open_tab(explorer, "Listing")
    expect(explorer.locator(CONTENTS["Listing"])).to_have_attribute("data-position", str(use))


def test_a_row_stays_under_the_pointer_and_takes_keys(lab, explorer):
    assign(lab, position=120)
    open_tab(explorer, "Words")
    report = explorer.locator(".sv-words-marked + tr + tr").get_attribute("data-report")
    row = explorer.locator(f"[data-report='{report}']")
    expect_in_sight(row)
    before = row.bounding_box()["y"]
    row.click()
    expect(row).to_have_class("sv-words-marked")
    assert row.bounding_box()["y"] == pytest.approx(before, abs=1)
    lab.page.keyboard.press("ArrowDown")
    lab.page.keyboard.press("Enter")
    expect(explorer.locator(f"[data-report='{report}'] + tr")).to_have_class("sv-words-marked")
    assert lab.evaluate("explorer.position") == "123"


def test_reflection_opens_the_fold_of_a_marked_row_and_clicks_by_id(lab, explorer):
    twins = spvnb.assemble(TWINS)
    first, second = twins.reflect().resources["id"]
    assign(lab, module="twins", view="'reflection'")
    rows = [explorer.locator(f"[data-report='id {variable}']") for variable in (first, second)]
    expect(rows[0]).to_be_visible()
    expect(rows[1]).to_be_hidden()
    assign(lab, position=twins.accesses["position"][1])
    expect(rows[1]).to_be_visible()
    for variable, row in zip((first, second), rows, strict=True):
        row.click()
        expect(row).to_have_attribute("data-marked", "")
        expect(explorer.locator(".sv-explorer-line")).to_contain_text("OpVariable")
        assert lab.evaluate("explorer.position") == str(twins.definition(variable).position)


def test_back_from_an_upload_finds_all_as_it_was(lab, explorer, examples):
    def upload(name, data):
        with lab.page.expect_file_chooser() as chooser:
            explorer.get_by_role("button", name="Upload").click()
        chooser.value.set_files({"name": name, "mimeType": "", "buffer": data})

    line, title = explorer.locator(".sv-explorer-line"), explorer.locator(".sv-explorer-title")
    explorer.get_by_label("Stage").select_option("Vertex")
    expect(title).to_contain_text(" of ")
    explorer.locator("[role=option]").nth(2).click()
    assign(lab, position=30)
    open_tab(explorer, "Cost")
    earlier = line.inner_text()
    explorer.locator(".sv-inspector-row").first.click()
    expect(explorer.locator("[data-marked]")).to_be_visible()
    state, chosen = lab.evaluate("explorer.__repr__()"), line.inner_text()

    data = examples[BLUR].to_bytes()
    upload("cut.spv", data[:42])
    expect(explorer.get_by_role("alert").filter(has_text="cut.spv")).to_be_visible()
    upload("mine.spv", data)
    expect(title).to_contain_text("1 module")
    open_tab(explorer, "Summary")
    expect(explorer.locator(".sv-explorer-view .sv-title")).to_contain_text("mine.spv")

    press(explorer, "Back")
    expect(explorer.get_by_label("Stage")).to_have_value("Vertex")
    expect(explorer.locator(".sv-inspector [data-marked]")).to_be_visible()
    expect(line).to_have_text(chosen, use_inner_text=True)
    assert lab.evaluate("explorer.__repr__()") == state
    press(explorer, "↩ Back")
    expect(line).to_have_text(earlier, use_inner_text=True)


def test_stepping_in_the_explorer_moves_the_chosen_instruction(lab, explorer, examples):
    trace = examples[BLUR].run(seed=1).trace()
    step = trace.index[trace["opcode"] == "OpImageSampleImplicitLod"][0]
    assign(lab, position=trace["position"][step])
    open_tab(explorer, "Step")
    current = explorer.locator(".sv-stepper-listing .sv-stepper-now")
    expect(current).to_contain_text("OpImageSampleImplicitLod")
    press(explorer, "Step →")
    after = str(trace["position"][step + 1])
    expect(current).to_have_attribute("data-report", after)
    open_tab(explorer, "Listing")
    expect(explorer.locator(CONTENTS["Listing"])).to_have_attribute("data-position", after)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_tab_fits_a_narrow_window(lab, explorer, flawed, tmp_path, theme):
    water, page = flawed["water.frag.spv"], lab.page
    module = f"spvnb.load({{'water.frag.spv': {water.to_bytes()}}})[0]"
    assign(lab, module=module, position=water.lint()["position"][0])
    size = page.viewport_size
    lab.set_theme(theme)
    page.set_viewport_size(size | {"width": 900})
    lab.command("filebrowser:activate")
    try:
        expect(page.locator("#filebrowser")).to_be_visible()
        viewer = explorer.locator(".sv-explorer-viewer")
        expect(viewer).to_have_css("color-scheme", theme)
        for name in CONTENTS:
            open_tab(explorer, name)
            viewer.screenshot(path=tmp_path / f"{name}.png")
            assert viewer.evaluate(NARROW) == [], name
        assert viewer.bounding_box()["width"] < 600
    finally:
        lab.command("application:toggle-left-area")
        page.set_viewport_size(size)


def test_a_run_is_stepped_forward_and_back(lab):
    stepper = lab.output(STEPPER)
    current = stepper.locator(".sv-stepper-listing .sv-stepper-now")
    chosen = stepper.locator(".sv-stepper-operands .sv-stepper-now")

    def press(button, instruction):
        stepper.get_by_role("button", name=button).click()
        expect(current).to_contain_text(instruction)

    press("Step →", "OpLoad %float %x")
    expect(current).to_contain_text("-3.0")
    press("End", "OpReturn")
    press("← Back", "OpStore %result")
    press("← Back", "OpPhi %float")
    expect(chosen).to_have_text("%30 9.0 came from %27")
    assert lab.evaluate("stepper.step") == "13"

    stepper.get_by_label("Invocation").fill("1")
    stepper.get_by_label("Invocation").press("Enter")
    expect(stepper.locator(".sv-title")).to_contain_text("invocation 1")
    stepper.locator(".sv-stepper-listing > div", has_text="OpPhi %bool").click()
    expect(chosen).to_have_text("%19 true came from %14")


def test_a_click_on_a_pixel_opens_its_trace(lab):
    picture = lab.output(PICTURE)
    image = picture.locator(".sv-picture img")
    for x, y in ((17, 11), (0, 15)):
        scale = image.bounding_box()["width"] / 24
        image.click(position={"x": (x + 0.9) * scale, "y": (y + 0.1) * scale})
        steps = int(lab.evaluate(f"len(picture.trace({x}, {y}))"))
        title = picture.locator(".sv-explorer-title")
        expect(title).to_contain_text(f"pixel ({x}, {y}): {steps:,} steps")
    picture.get_by_role("button", name="End").click()
    expect(picture.locator(".sv-stepper-result")).to_have_text("the invocation ends here")
    final = picture.locator(".sv-picture-chosen code").inner_text()
    expect(picture.locator(".sv-stepper-variables")).to_contain_text(final)
