"""A MkDocs hook that brings into the site what the manual links to outside docs/.

Notebooks become pages, with their saved outputs. Links are written for the repository, where they
work on GitHub and in JupyterLab, and are turned here into links between the site's pages.
"""

import posixpath
import re
import sys
from pathlib import Path

import nbformat
from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from screenshot import output_html  # noqa: E402

_COURSE = "notebooks/course/README.md"
_LINK = re.compile(r"(?s:```.*?```)|(?<=\]\()(?P<path>(?![a-z]+:)[^)#\s]+)")
_origins = {}
"""The path in the repository of each page that is not in docs/."""
_outputs = []
"""Markdown would change the HTML of a cell's output, so a page holds only its number till then."""


def site_path(origin, link):
    """Where the site has what a link in the repository's file `origin` leads to."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(origin), link))
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return path if path.endswith(".md") else f"{path.removesuffix('.ipynb')}.md"


def _markdown(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return text
    if path.suffix != ".ipynb":
        return f"# {path.name}\n\n```\n{text}```\n"
    parts = []
    for cell in nbformat.reads(text, as_version=4).cells:
        is_code = cell.cell_type == "code"
        parts.append(f"```python\n{cell.source}\n```" if is_code else cell.source)
        for output in cell.get("outputs", []):
            parts.append(f'<div class="cell-output" data-search-exclude>{len(_outputs)}</div>')
            _outputs.append(output_html(output))
    return "\n\n".join(parts)


def on_files(files, config):
    _outputs.clear()
    waiting = [(f"docs/{page.src_uri}", page) for page in files.documentation_pages()]
    for origin, page in waiting:
        for link in filter(None, _LINK.findall(page.content_string)):
            path, source = site_path(origin, link), (ROOT / origin).parent / link
            is_outside = not source.resolve().is_relative_to(config.docs_dir)
            if is_outside and source.is_file() and not files.get_file_from_path(path):
                added = File.generated(config, path, content=_markdown(source))
                added.inclusion = added.inclusion.NOT_IN_NAV
                files.append(added)
                _origins[path] = source.resolve().relative_to(ROOT).as_posix()
                waiting.append((_origins[path], added))
    lessons = sorted(path for path in _origins if re.match(r"notebooks/course/\d", path))
    config.extra.setdefault("below", {})[_COURSE] = [{"Lessons": lessons}]
    config.extra["site_path"] = site_path


def on_page_markdown(markdown, page, **_):
    here = page.file.src_uri

    def moved(link):
        if not link["path"]:
            return link[0]
        target = site_path(_origins.get(here, f"docs/{here}"), link["path"])
        return posixpath.relpath(target, posixpath.dirname(here) or ".")

    return _LINK.sub(moved, markdown)


def on_page_content(html, **_):
    numbers = r'(?<=<div class="cell-output" data-search-exclude>)\d+'
    return re.sub(numbers, lambda number: _outputs[int(number[0])], html)
