"""Reaches an explorer's controls as a user does: by what they are labelled."""

import html
import re

import ipywidgets
import pytest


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
        return "".join(each.value for each in self.all(ipywidgets.HTML, key and self[key]))

    def text(self, key=None):
        markup = re.sub(r"<style>.*?</style>", "", self.html(key), flags=re.DOTALL)
        return " ".join(html.unescape(re.sub(r"""<("[^"]*"|[^>"])*>""", "", markup)).split())

    def click(self, key, report):
        self[key].children[-1].value = report

    def upload(self, files):
        button = self["Upload"]
        if ipywidgets.__version__.startswith("7."):
            sent = {
                "metadata": [{"name": name} for name in files],
                "data": [*map(memoryview, files.values())],
            }
            button.set_state(sent | {"_counter": button._counter + len(files)})
            return
        entries = [
            {
                "name": name,
                "type": "",
                "size": len(data),
                "last_modified": 0,
                "content": memoryview(data),
            }
            for name, data in files.items()
        ]
        button.set_state({"value": entries})


@pytest.fixture
def screen_of():
    yield Screen
    ipywidgets.Widget.close_all()
