"""A MkDocs hook that reads the navigation from docs/index.md, so the pages are listed only there.

Each `##` heading is a tab, each `###` heading a group in it, and each link that begins a table's
row a page. The other hooks name the pages that they add below one of those in `config.extra`.
"""

import re
from pathlib import Path

from mkdocs.plugins import event_priority

_LINE = re.compile(
    r"^(?:(?P<level>###?) (?P<heading>.*)|\| \[(?P<title>.*?)\]\((?P<link>.*?)\))", re.M
)


@event_priority(-100)
def on_files(files, config):
    tabs = tab = group = [{"Home": "index.md"}]
    for line in _LINE.finditer(Path(config.docs_dir, "index.md").read_text(encoding="utf-8")):
        if line["level"] == "##":
            tab = group = []
            tabs.append({line["heading"]: tab})
        elif line["level"]:
            group = []
            tab.append({line["heading"]: group})
        else:
            page = config.extra["site_path"]("docs/index.md", line["link"])
            group += [{line["title"]: page}, *config.extra["below"].get(page, [])]
    config.nav = tabs
