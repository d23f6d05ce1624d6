"""A notebook in real JupyterLab and Chromium, used with the mouse."""

import re

import pytest
from lab import expect

BLUR = "glsl/blur.frag.spv"
PRICED = "$x^2$ <b>.spv"
CELLS = [
    f"""import spvnb
from IPython.display import HTML
examples = spvnb.examples()
blur = examples[{BLUR!r}]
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


@pytest.fixture(scope="module")
def lab(server, browser):
    notebook = server.open(browser, CELLS)
    faults = []
    notebook.page.on("pageerror", faults.append)
    notebook.run_all()
    yield notebook
    in_handlers = re.compile(r"Element\.on\w+")  # of our views, that is
    assert [fault.stack for fault in faults if in_handlers.search(fault.stack or "")] == []


@pytest.fixture
def explorer(lab, request):
    """The widget, unfiltered, listing the blur shader under a name that shows when it is ready."""
    name = request.node.name
    module = f"spvnb.load({{{name!r}: blur.to_bytes()}})[0]"
    settings = f"[('corpus', examples), ('module', {module}), ('view', 'listing')]"
    lab.evaluate(f"[setattr(explorer, *setting) for setting in {settings}]")
    output = lab.output(EXPLORER)
    expect(output.locator(".sv-explorer-view .sv-title")).to_contain_text(name)
    expect(output.locator(".sv-listing")).to_be_visible()
    return output


def test_dollar_signs_in_a_name_are_not_mathematics(lab):
    lab.evaluate("setattr(explorer, 'corpus', spvnb.concat([examples, priced]))")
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
    expect(names).to_have_text(list(compute.modules.index)[:13])
    cells = explorer.locator(".sv-explorer-bars tr").first.locator("td")
    expect(cells.first).to_have_text(commonest["opcode"])
    expect(cells.last).to_have_text(f"{commonest['count']:,}")
    assert lab.evaluate("len(explorer.corpus)") == str(len(compute))

    names.nth(2).click()
    expect(explorer.locator(".sv-explorer-view .sv-title")).to_contain_text(compute[2].name)
    cells.first.click()
    expect(explorer.get_by_label("Opcode", exact=True)).to_have_value(commonest["opcode"])


@pytest.mark.parametrize("cell", [LISTING, EXPLORER])
def test_a_link_leads_to_the_definition_of_an_id(lab, explorer, cell):
    listing = lab.output(cell).locator(".sv-listing")
    definition = listing.locator("a[id]", has_text=re.compile("^%float$"))
    use = listing.locator("a[href]", has_text=re.compile("^%float$")).last
    use.scroll_into_view_if_needed()
    expect(definition).not_to_be_in_viewport()
    use.click()
    expect(definition).to_be_in_viewport()
    expect(definition).to_have_class(re.compile("sv-pin"))


def test_an_instruction_clicked_in_one_view_is_marked_in_the_others(lab, explorer, examples):
    instructions = examples[BLUR].instructions
    sample = instructions.query("opcode == 'OpImageSampleImplicitLod'").iloc[0]
    line = explorer.locator(".sv-explorer-line")

    def open_tab(name, content):
        explorer.get_by_role("button", name=name, exact=True).click()
        expect(explorer.locator(content)).to_be_visible()

    explorer.locator(".sv-listing b", has_text=sample["opcode"]).click()
    expect(explorer.locator(".sv-listing mark")).to_contain_text(sample["opcode"])
    assert lab.evaluate("explorer.position") == str(sample["position"])

    open_tab("Words", ".sv-words")
    marked = explorer.locator(".sv-words-marked")
    expect(marked).to_contain_text(sample["opcode"])
    expect(marked).to_be_in_viewport()
    explorer.locator(".sv-words-marked + tr").click()
    expect(marked).not_to_contain_text(sample["opcode"])
    assert lab.evaluate("explorer.position") == str(sample["position"] + 1)

    open_tab("Graph", ".sv-drawing")
    explorer.locator(".sv-node text", has_text="OpLoad %v2float %uv").click()
    expect(line).to_contain_text("OpLoad %v2float %uv")

    open_tab("Reflection", ".sv-explorer-marked")
    expect(explorer.locator(".sv-explorer-marked code").first).to_have_text("uv")
    explorer.locator("td code", has_text=re.compile("^source$")).click()
    expect(line).to_contain_text("%source = OpVariable")


def test_an_upload_opens_and_a_bad_one_is_explained(lab, explorer, examples):
    def upload(name, data):
        with lab.page.expect_file_chooser() as chooser:
            explorer.locator(".widget-upload").click()
        chooser.value.set_files({"name": name, "mimeType": "", "buffer": data})

    data = examples[BLUR].to_bytes()
    upload("cut.spv", data[:42])
    expect(explorer.get_by_role("alert")).to_contain_text("cut.spv")
    upload("mine.spv", data)
    expect(explorer.locator(".sv-explorer-view .sv-title")).to_contain_text("mine.spv")
    assert lab.evaluate("explorer.module == blur") == "True"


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
