"""Widgets whose browser side is plain JavaScript in `static/`, with no build step."""

from functools import cache
from importlib import resources

import anywidget


@cache
def script(*names: str) -> str:
    """The files `static/NAME.js` as one ES module, for a widget's `_esm`.

    anywidget loads a module from memory, where it can import nothing. So the files share one scope,
    and the last holds the default export.
    """
    folder = resources.files("spvnb.widgets") / "static"
    return "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in names)


class Scripted(anywidget.AnyWidget):
    """Its script calls a method `on_NAME(**arguments)` by sending `{event: "NAME", ...arguments}`.

    A message can arrive after the widget has moved on to another module, so a method must ignore
    arguments that no longer mean anything.

    anywidget stops passing messages to a widget whose script has not loaded within two seconds.
    Loading takes no time, but waits while the page draws other widgets. So make such a widget
    before the controls around it, and not until it is needed.
    """

    def __init__(self, **traits: object) -> None:
        super().__init__(**traits)
        self.on_msg(self._receive)

    def _receive(self, _: object, message: dict[str, object], buffers: list[memoryview]) -> None:
        arguments = dict(message) | ({"buffers": buffers} if buffers else {})
        getattr(self, f"on_{arguments.pop('event')}")(**arguments)
