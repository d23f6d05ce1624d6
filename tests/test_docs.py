"""The examples in the README and the manual run, and their links lead somewhere."""

import re

import pytest
from helpers.compilers import need_slang
from helpers.manual import PAGES, ROOT, copy_inputs, examples_in
from helpers.public import front_page
from matplotlib import pyplot


@pytest.mark.parametrize(
    ("page", "program"),
    sorted({(page, example.program) for page in PAGES for example in examples_in(page)}),
    ids=lambda value: getattr(value, "name", value) or "bare",
)
@pytest.mark.filterwarnings("error::spvnb.SpirvWarning")
def test_examples_run(page, program, need, tmp_path, monkeypatch):
    if program == "slangpy":
        need_slang()
    elif program:
        need(program)
    copy_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples_in(page):
        if example.program in ("", program):
            exec(compile(example.code, str(page), "exec"), names)
    pyplot.close("all")
    assert "spvnb" in names, "a page's examples must stand on their own"


def without_examples(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", without_examples(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"`.*?`", "", without_examples(page), flags=re.DOTALL)
    broken = []
    for link in re.findall(r"(?:\]\(|src=\")(?!https?:)([^)\"]+)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def test_each_picture_is_drawn_from_one_example():
    drawn = [example.picture for page in PAGES for example in examples_in(page) if example.picture]
    assert sorted(drawn) == sorted(ROOT.glob("docs/pictures/*"))


def test_the_index_lists_every_page_and_notebook():
    index = ROOT / "docs/index.md"
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", index.read_text(encoding="utf-8"), re.MULTILINE)
    wanted = {*PAGES[1:], *ROOT.glob("notebooks/*.ipynb")} - {index}
    assert wanted - {(index.parent / link).resolve() for link in listed} == set()


def test_the_reference_lists_every_public_name():
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^\| `(\w+)` \|", text, re.MULTILINE)) == sorted(front_page())
