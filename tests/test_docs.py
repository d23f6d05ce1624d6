"""The examples in the README and the manual run, and their links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest
from helpers.compilers import need_slang
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(
    r"(?<!<!-- not run -->\n)^(?:<!-- needs (?P<tool>\S+) -->\n)?```python\n(?P<code>.*?)^```",
    re.DOTALL | re.MULTILINE,
)


def examples_in(page):
    """Each example, after the outside program that it needs or "" for none."""
    text = page.read_text(encoding="utf-8")
    # Blank lines in front give tracebacks the page's own line numbers.
    return [
        (hit["tool"] or "", "\n" * text.count("\n", 0, hit.start("code")) + hit["code"])
        for hit in EXAMPLE.finditer(text)
    ]


@pytest.mark.parametrize(
    ("page", "program"),
    [(page, program) for page in PAGES for program in dict(examples_in(page))],
    ids=lambda value: Path(value).name or "bare",
)
def test_examples_run(page, program, need, tmp_path, monkeypatch):
    if program == "slangpy":
        need_slang()
    elif program:
        need(program)
    (tmp_path / "corpora").mkdir()
    shutil.copy(ROOT / "corpora/game.foz", tmp_path / "corpora")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for needed, example in examples_in(page):
        if needed in ("", program):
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
