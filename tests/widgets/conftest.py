"""Reaches an explorer's controls as a user does: by what they are labelled."""

import html
import json
import re

import ipywidgets
import pytest

from spvnb.widgets.html_pane import HtmlPane


def _descendants(widget):
    if widget.layout.display != "none":
        yield widget
        for child in getattr(widget, "children", ()):
            yield from _descendants(child)


class Screen:
    """What is visible of an explorer. Setting a control's value is what the browser does."""

    def __init__(self, explorer):
        self._root = explorer.widget

    def all(self, kind, inside=None):
        return [each for each in _descendants(inside or self._root) if isinstance(each, kind)]

    def __getitem__(self, key):
        """The one control with this description, or with the class `sv-explorer-KEY`."""
        (found,) = [
            each
            for each in _descendants(self._root)
            if getattr(each, "description", "") == key or f"sv-explorer-{key}" in each._dom_classes
        ]
        return found

    def html(self, key=None):
        panes = self.all((ipywidgets.HTML, HtmlPane), key and self[key])
        return "".join(each.value for each in panes)

    def text(self, key=None):
        markup = re.sub(r"<style>.*?</style>", "", self.html(key), flags=re.DOTALL)
        return " ".join(html.unescape(re.sub(r"""<("[^"]*"|[^>"])*>""", "", markup)).split())

    def click(self, key, report):
        self[key].on_click(report)

    def listed(self):
        """The names of modules, as the browser would fetch them."""
        pages = self["modules"]._pages.answer(range(100))["pages"]
        return [name for page in pages.values() for name in page]

    def chosen(self):
        row = self["modules"].chosen
        return None if row is None else self.listed()[row]

    def choose(self, name):
        self["modules"].on_choose(self["modules"].rows["serial"], self.listed().index(name))

    def upload(self, files):
        """In one piece, whatever the kernel asks for."""
        listing = json.dumps([(name, len(data)) for name, data in files.items()]).encode()
        contents = b"".join(files.values())
        self["Upload"].on_begin("key", len(listing), len(contents))
        self["Upload"].on_piece("key", 0, [memoryview(listing + contents)])


@pytest.fixture
def screen_of():
    yield Screen
    ipywidgets.Widget.close_all()
