"""Every live widget in a page that nbconvert made, in Chromium with no network."""

import nbformat
import pytest
from browser import show
from nbclient import NotebookClient
from nbconvert import HTMLExporter

SETUP = """import spvnb
frame = {'frame': {'resolution': [4, 4], 'time': 1}}
examples = spvnb.examples()
blur = examples['glsl/blur.frag.spv']
named = spvnb.load({'</script><b>&amp;.spv': blur.to_bytes(), 'other.spv': blur.to_bytes()})"""
TITLES = {
    "named.explore()": "Explorer",
    "display(blur.explore(view='listing'))": "Explorer",
    "blur.explore_markov()": "Markov explorer",
    "blur.passes().explore()": "spirv-opt",
    "examples['teaching-opt/phi.frag.spv'].run({'x': [-3, 1]}).explore()": "invocation 0",
    "examples['glsl/raymarch.frag.spv'].render(4, 4, frame)": "raymarch",
}


@pytest.fixture(scope="module")
def executed(need):
    need("spirv-opt")
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, [SETUP, *TITLES])])
    return NotebookClient(notebook, kernel_name="python3", store_widget_state=True).execute()


@pytest.mark.parametrize("has_state", [True, False])
def test_each_shows_its_still_picture_once(executed, browser, has_state):
    assert executed.metadata.widgets
    notebook = nbformat.from_dict(executed | ({} if has_state else {"metadata": {}}))
    page = show(browser, HTMLExporter().from_notebook_node(notebook)[0])
    outputs = page.locator(".jp-OutputArea").all()
    for output, title in zip(outputs, TITLES.values(), strict=True):
        assert title in output.locator(".sv-title").first.inner_text()
        assert output.locator(".jp-RenderedHTMLCommon > .spvnb:visible").count() == 1
    assert outputs[0].get_by_text("</script><b>&amp;.spv").first.is_visible()
