"""A MkDocs hook that writes the API reference: a page for each name in docs/reference.md."""

import inspect
import logging
import re
import sys
from pathlib import Path

from mkdocs.structure.files import File

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

from helpers.public import front_page, members_of

_INDEX = "reference.md"
_LINE = re.compile(r"^(?:## (?P<heading>.*)|\| `(?P<name>\w+)` \|)", re.M)


def _path(name):
    # `diff` and `Diff` must differ on a file system that ignores case.
    return f"reference/{'classes' if name[0].isupper() else 'functions'}/{name}.md"


def _page(name):
    thing = front_page()[name]
    lines = [f"::: {thing.__module__}.{thing.__name__}", "    options:", "      heading_level: 1"]
    if inspect.isclass(thing):
        lines.append(f"      members: {sorted(dict(members_of(thing)))}")
    return "\n".join(lines)


def on_files(files, config):
    groups = []
    for line in _LINE.finditer(files.get_file_from_path(_INDEX).content_string):
        if line["heading"]:
            groups.append({line["heading"]: (pages := [])})
        else:
            pages.append({line["name"]: _path(line["name"])})
            files.append(File.generated(config, _path(line["name"]), content=_page(line["name"])))
    config.extra.setdefault("below", {})[_INDEX] = groups


def on_page_content(html, page, **_):
    """mkdocstrings says nothing when it leaves a member out."""
    name = Path(page.file.src_uri).stem
    if page.file.src_uri == _path(name) and inspect.isclass(thing := front_page()[name]):
        for member, _ in members_of(thing):
            if f'.{name}.{member}"' not in html:
                logging.getLogger("mkdocs").warning("The reference lacks %s.%s", name, member)


def on_page_markdown(markdown, page, **_):
    def linked(line):
        return line[0] if line["heading"] else f"| [`{line['name']}`]({_path(line['name'])}) |"

    return _LINE.sub(linked, markdown) if page.file.src_uri == _INDEX else markdown
