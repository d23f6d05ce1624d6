"""`Explorer`: a corpus to filter and a module to look into, with the selection open to Python."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, Self, cast

import ipywidgets
import numpy as np
from markupsafe import Markup

from spvnb.support.errors import SpirvError, SpirvWarning
from spvnb.views.core.html import plural, render
from spvnb.widgets import controls
from spvnb.widgets.chooser import BARS, Chooser
from spvnb.widgets.corpus_index import CorpusIndex
from spvnb.widgets.protocols import CorpusT, ModuleT, RunLike
from spvnb.widgets.upload import Upload
from spvnb.widgets.viewer import Viewer, Visit

_UNCHANGED: Any = ...


class _Home(NamedTuple):
    """How the explorer was before an upload."""

    corpus: Any
    corpus_index: CorpusIndex
    filters: dict[str, str]
    place: int | None
    visit: Visit | None
    view: str


class Explorer(controls.Live, Generic[CorpusT, ModuleT]):
    """What `corpus.explore()` and `module.explore()` give. End a cell with it to use it.

    `corpus`, `module`, `position` and `view` hold what is selected. Set one and the widget follows.

    Examples
    --------
    >>> explorer = spvnb.examples().explore()
    >>> explorer.module = "glsl/blur.frag.spv"
    >>> explorer.view, explorer.position = "cost", 120
    >>> explorer
    <spvnb.Explorer: ... modules, cost of 'glsl/blur.frag.spv', position 120>
    """

    def __init__(self, corpus: CorpusT, load: Callable[[Mapping[str, bytes]], CorpusT]) -> None:
        self._load = load
        self._home: _Home | None = None
        self._selected: CorpusT | None = None
        self._observers: list[Callable[[Any], object]] = []
        tooltip = "Explore files from your computer: binaries, assembly, archives, C headers"
        upload = Upload(tooltip, self._receive)
        self._chooser = Chooser(self._filter, self._pick)
        self._viewer = Viewer(self._notify)
        self._title = controls.styled(ipywidgets.HTML(), "title")
        self._message = ipywidgets.HTML()
        self._back = controls.button(
            "Back", "Leave the uploaded files, and find all as it was", self._leave_upload
        )
        heading = controls.row("heading", self._title, self._back, upload)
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
        self._home = None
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
        """The open tab.

        It is "summary", "listing", "words", "graph", "reflection", "instruction", "lint", "cost",
        "uniformity" or "step".
        """
        return self._viewer.view

    @view.setter
    def view(self, view: str) -> None:
        self._viewer.open(view)

    @property
    def run(self) -> Any:
        """Your own `Run` for the tab Step, or None while that uses seeded inputs.

        Setting one shows its module in that tab. It is cleared when the module changes.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/call.frag.spv"]
        >>> explorer = module.explore()
        >>> explorer.run = module.run({"point": [3, 4]})
        >>> explorer.view
        'step'
        """
        return self._viewer.visit and self._viewer.visit.runs.own

    @run.setter
    def run(self, run: RunLike | None) -> None:
        if run is not None and not hasattr(run, "_execution"):
            raise TypeError(f"run is what module.run gives, or None, not a {type(run).__name__}")
        if run is not None and run._module != self.module:
            self._show(self._place_of(run._module), run._module, run)
        else:
            self._viewer.use_run(run)
        if run is not None:
            self.view = "step"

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
        """Set the filters that are given, and leave the others. None removes a filter.

        Parameters
        ----------
        name : str or None, optional
            A module passes if its name holds every word of this, in either case.
        stage, generator, capability, opcode : str or None, optional
            What a module must have, spelt as in the explorer's lists. A value that no module has
            is an error, and then no filter changes.

        Returns
        -------
        Explorer
            This one, so that the call can end a cell.

        Examples
        --------
        >>> explorer = spvnb.examples().explore().filter(name="blur opt", opcode="OpPhi")
        >>> list(explorer.corpus.modules.index)
        ['glsl-opt/blur.frag.spv', 'hlsl-opt/blur.frag.spv']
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
        """Call a function whenever the filters, module, position or view are set.

        Parameters
        ----------
        callback : callable
            It is given this explorer, after a change by the user or from Python.

        Examples
        --------
        >>> explorer = spvnb.examples()["glsl/blur.frag.spv"].explore()
        >>> explorer.observe(lambda changed: print(changed.position))
        >>> explorer.position = 12
        12
        """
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
            view=Markup(self._viewer.still()),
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
        controls.set_visible(self._back, self._home is not None)
        self._say("")
        self._follow_filters()

    def _filter(self, changes: Mapping[str, str | None]) -> None:
        self._chooser.filter(changes)
        self._follow_filters()

    def _count_matches(self) -> None:
        self._selected = None
        self._title.value = controls.part("title", title="Explorer", facts=self._facts())

    def _follow_filters(self) -> None:
        """The module on show stays for as long as it passes."""
        self._count_matches()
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

    def _show(self, place: int | None, module: ModuleT | None, run: RunLike | None = None) -> None:
        self._place = place
        self._chooser.list_around(place)
        self._viewer.show(module, run)
        self._notify()

    def _say(self, text: str, tone: str = "") -> None:
        controls.say(self._message, text, tone)

    def _leave_upload(self) -> None:
        if (home := self._home) is None:  # A second click came before the button was hidden.
            return
        self._home, self._whole, self._place = None, home.corpus, home.place
        self._chooser.open(home.corpus_index)
        self._chooser.filter(home.filters)
        self._chooser.list_around(home.place)
        self._viewer.resume(home.visit, home.view)
        controls.set_visible(self._back, False)
        self._say("")
        self._count_matches()
        self._notify()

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
            if self._home is None:
                chosen = self._place, self._viewer.suspend(), self.view
                self._home = _Home(self._whole, self._chooser.index, self.filters, *chosen)
            self._open(corpus)
            self._say(notes, "warn")
        else:
            failures = corpus._contents.errors[:3]
            causes = list(map(str, failures))
            self._say("\n".join(causes) or notes, "bad")
