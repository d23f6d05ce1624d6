"""`Explorer`: a corpus to filter and a module to look into, with the selection open to Python."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Generic, Self, cast

import ipywidgets
import numpy as np
from markupsafe import Markup

from spvnb.support.errors import SpirvError, SpirvWarning
from spvnb.views.core.html import cut, plural, render
from spvnb.widgets import controls
from spvnb.widgets.chooser import BARS, Chooser
from spvnb.widgets.corpus_index import CorpusIndex
from spvnb.widgets.protocols import CorpusT, ModuleT
from spvnb.widgets.viewer import Viewer

_UNCHANGED: Any = ...


class Explorer(controls.Live, Generic[CorpusT, ModuleT]):
    """What `corpus.explore()` and `module.explore()` give. End a cell with it to use it.

    `corpus`, `module`, `position` and `view` hold what is selected. Set one and the widget follows.
    """

    def __init__(self, corpus: CorpusT, load: Callable[[Mapping[str, bytes]], CorpusT]) -> None:
        self._load = load
        self._selected: CorpusT | None = None
        self._observers: list[Callable[[Any], object]] = []
        self._chooser = Chooser(self._filter, self._pick)
        self._viewer = Viewer(self._notify)
        self._title = controls.styled(ipywidgets.HTML(), "title")
        self._message = ipywidgets.HTML()
        self._back = controls.button("Back", "Leave the uploaded files", self._leave_upload)
        tooltip = "Explore files from your computer: binaries, assembly, archives, C headers"
        self._upload = controls.upload(tooltip, self._receive)
        heading = controls.row("heading", self._title, self._back, self._upload)
        self._assemble(heading, self._message, self._chooser.widget, self._viewer.widget)
        self.corpus = corpus

    @property
    def corpus(self) -> CorpusT:
        """The modules that pass the filters. Set it to explore another corpus, unfiltered."""
        if self._selected is None:
            is_whole = len(self._chooser.matches) == len(self._whole)
            matches = self._chooser.matches.tolist()
            self._selected = self._whole if is_whole else self._whole._take(matches)
        return self._selected

    @corpus.setter
    def corpus(self, corpus: CorpusT) -> None:
        if not hasattr(corpus, "_take"):
            raise TypeError(f"an explorer takes a Corpus, not a {type(corpus).__name__}")
        self._home = corpus
        self._open(corpus)

    @property
    def module(self) -> ModuleT | None:
        """The module on show; None if no module passes the filters. Set a name or any `Module`."""
        return cast("ModuleT | None", self._viewer.module)

    @module.setter
    def module(self, module: ModuleT | str) -> None:
        if isinstance(module, str):
            self._pick(self._whole._index_of(module))
        elif hasattr(module, "_batch"):
            self._show(self._place_of(module), module)
        else:
            raise TypeError(f"a module is given as a name or a Module, not as {module!r}")

    @property
    def position(self) -> int | None:
        """The chosen instruction of `module`, as in `module.instructions`; or None."""
        return self._viewer.position

    @position.setter
    def position(self, position: int | None) -> None:
        self._viewer.choose(position)

    @property
    def view(self) -> str:
        """The open tab: "summary", "listing", "words", "graph", "reflection" or "instruction"."""
        return self._viewer.view

    @view.setter
    def view(self, view: str) -> None:
        self._viewer.open(view)

    @property
    def filters(self) -> dict[str, str]:
        """The filters in force, as `filter` takes them."""
        return dict(self._chooser.filters)

    def filter(
        self,
        *,
        name: str | None = _UNCHANGED,
        stage: str | None = _UNCHANGED,
        generator: str | None = _UNCHANGED,
        capability: str | None = _UNCHANGED,
        opcode: str | None = _UNCHANGED,
    ) -> Self:
        """Set the filters that are given, and return this explorer. None removes a filter.

        A module passes if its name holds every word of `name`, in either case, and it has the
        stage, generator, capability and opcode. A value that no module has is an error.
        """
        given = {
            "name": name,
            "stage": stage,
            "generator": generator,
            "capability": capability,
            "opcode": opcode,
        }
        changes = {key: value for key, value in given.items() if value is not _UNCHANGED}
        for key, value in changes.items():
            if not isinstance(value, str | None):
                raise TypeError(f"{key} is a string or None, not {value!r}")
        self._filter(changes)
        return self

    def observe(self, callback: Callable[[Self], object]) -> None:
        """Call `callback(explorer)` whenever the filters, module, position or view are set."""
        self._observers.append(callback)

    def __repr__(self) -> str:
        facts = [self._chooser.tally(), *(f"{key}={v!r}" for key, v in self.filters.items())]
        if self.module is not None:
            facts.append(f"{self.view} of {self.module.name!r}")
        if self.position is not None:
            facts.append(f"position {self.position}")
        return f"<spvnb.Explorer: {', '.join(facts)}>"

    def _repr_html_(self) -> str:
        chooser = self._chooser
        names = [chooser.index.names[at] for at in chooser.matches[:BARS].tolist()]
        return render(
            "explorer",
            title="Explorer",
            facts=self._facts(),
            filters=self.filters,
            names=names if len(self._whole) > 1 else None,
            chosen=self.module and self.module.name,
            columns=[chooser.caption(len(names)), chooser.bars()],
            position=self.position,
            line=self._viewer.line(),
            view=Markup(self._viewer.html),
        )

    def _facts(self) -> str:
        instructions = plural(int(self._chooser.histogram["count"].sum()), "instruction")
        return f"{self._chooser.tally()} · {instructions}"

    def _notify(self) -> None:
        for callback in self._observers:
            callback(self)

    def _place_of(self, module: ModuleT) -> int | None:
        try:
            place = self._whole._index_of(module.name)
        except SpirvError:
            return None
        return place if self._whole._module_at(place) == module else None

    def _open(self, corpus: CorpusT) -> None:
        self._chooser.open(CorpusIndex(corpus._contents))
        self._whole = corpus
        self._place: int | None = None
        controls.set_visible(self._back, corpus is not self._home)
        self._say("")
        self._follow_filters()

    def _filter(self, changes: Mapping[str, str | None]) -> None:
        self._chooser.filter(changes)
        self._follow_filters()

    def _follow_filters(self) -> None:
        """The module on show stays for as long as it passes."""
        self._selected = None
        self._title.value = controls.part("title", title="Explorer", facts=self._facts())
        matches = self._chooser.matches
        if self._place is not None and np.isin(self._place, matches):
            self._chooser.list_around(self._place)
            self._notify()
        elif len(matches):
            self._pick(int(matches[0]))
        else:
            self._show(None, None)

    def _pick(self, place: int) -> None:
        self._show(place, self._whole._module_at(place))

    def _show(self, place: int | None, module: ModuleT | None) -> None:
        self._place = place
        self._chooser.list_around(place)
        self._viewer.show(module)
        self._notify()

    def _say(self, text: str, tone: str = "") -> None:
        self._message.value = controls.part("message", text=cut(text, 1000), tone=tone)
        controls.set_visible(self._message, bool(text))

    def _leave_upload(self) -> None:
        self._open(self._home)

    def _receive(self, files: Mapping[str, bytes]) -> None:
        """Files that hold no module leave the explorer as it was."""
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", SpirvWarning)
                corpus = self._load(files)
        except SpirvError as error:
            self._say(str(error), "bad")
            return
        notes = "\n".join(str(each.message) for each in caught if each.category is SpirvWarning)
        if len(corpus):
            self._open(corpus)
            self._say(notes, "warn")
        else:
            failures = corpus._contents.errors[:3]
            causes = list(map(str, failures))
            self._say("\n".join(causes) or notes, "bad")
