"""The examples in the README and the manual run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples_in(page):
    text = page.read_text(encoding="utf-8")
    # Blank lines in front give tracebacks the page's own line numbers.
    return ["\n" * text.count("\n", 0, hit.start(1)) + hit[1] for hit in EXAMPLE.finditer(text)]


@pytest.mark.parametrize("page", [*filter(examples_in, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples_in(page):
        exec(compile(example, str(page), "exec"), names)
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
