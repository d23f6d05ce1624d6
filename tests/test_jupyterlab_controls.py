"""The explorers' controls in real JupyterLab and Chromium."""

import pytest
from lab import expect

CELLS = [
    "import spvnb\nexamples = spvnb.examples()",
    "markov = examples.explore_markov('OpAccessChain')\nmarkov",
]
MARKOV = 1


@pytest.fixture(scope="module")
def lab(server, browser):
    notebook = server.open(browser, CELLS)
    notebook.run_all()
    yield notebook
    kernels = len(server.ask("kernels"))
    notebook.page.close()
    assert len(server.ask("kernels")) == kernels - 1


def test_a_bar_leads_the_markov_explorer_to_its_opcode(lab):
    markov = lab.output(MARKOV)
    markov.locator(".sv-explorer-bars").last.get_by_text("OpLoad", exact=True).click()
    expect(markov.locator(".sv-explorer-path code")).to_have_text("OpLoad")
    assert lab.evaluate("markov.opcode") == "'OpLoad'"
