"""The pages of the manual, with their examples and the pictures that those give."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(
    r"(?<!<!-- not run -->\n)^(?:<!-- needs (?P<tool>\S+) -->\n)?```python\n(?P<code>.*?)^```"
    r"(?:\s+(?:<!-- picture (?P<size>[^>]*) -->\s+)?!\[[^]]*\]\((?P<picture>pictures/[^)]+)\))?",
    re.DOTALL | re.MULTILINE,
)


@dataclass
class Example:
    code: str
    program: str
    """The outside program that it needs, or "" for none."""
    picture: Path | None
    size: dict[str, int]


def examples_in(page):
    text = page.read_text(encoding="utf-8")
    return [
        Example(
            # Blank lines in front give tracebacks the page's own line numbers.
            code="\n" * text.count("\n", 0, hit.start("code")) + hit["code"],
            program=hit["tool"] or "",
            picture=page.parent / hit["picture"] if hit["picture"] else None,
            size={key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", hit["size"] or "")},
        )
        for hit in EXAMPLE.finditer(text)
    ]


def copy_inputs(folder):
    """Put the files that the examples name into the folder in which they are to run."""
    (folder / "corpora").mkdir(exist_ok=True)
    shutil.copy(ROOT / "corpora/game.foz", folder / "corpora")
    shutil.copytree(ROOT / "corpora/flawed", folder / "corpora/flawed", dirs_exist_ok=True)
