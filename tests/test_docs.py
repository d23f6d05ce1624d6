"""The examples in the README and the manual run, and their links lead somewhere."""

import re

import pytest
from helpers.compilers import need_slang
from helpers.manual import PAGES, copy_inputs, examples_in
from matplotlib import pyplot


@pytest.mark.parametrize(
    ("page", "program"),
    sorted({(page, example.program) for page in PAGES for example in examples_in(page)}),
    ids=lambda value: getattr(value, "name", value) or "bare",
)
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"(?:\]\(|src=\")(?!https?:|#)([^)#\"]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
