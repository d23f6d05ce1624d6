"""`MarkovExplorer`: what comes before and after an opcode. Each gap is counted once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets
import pandas as pd

from spvnb.grammar import Grammar
from spvnb.stats.instructions import Transitions
from spvnb.views.core.html import plural
from spvnb.widgets import controls
from spvnb.widgets.html_pane import HtmlPane

_BARS = 10
_SLIDER_END = 16


class MarkovExplorer(controls.Live):
    """What `explore_markov()` gives. End a cell with it to use it.

    `opcode` and `gap` hold what is selected. Set one and the widget follows.

    Examples
    --------
    >>> explorer = spvnb.examples().explore_markov("OpLabel")
    >>> explorer.opcode = "OpSelectionMerge"
    >>> explorer.after["opcode"][0]
    'OpBranchConditional'
    """

    def __init__(
        self,
        transitions: Callable[[int], pd.DataFrame],
        opcodes: list[str],
        grammar: Grammar,
        opcode: str | None,
        gap: int,
    ) -> None:
        """`opcodes` are those that occur, commonest first."""
        self._count, self._opcodes, self._grammar = transitions, opcodes, grammar
        self._tables: dict[int, pd.DataFrame] = {}
        self._opcode = opcodes[0] if opcodes else None
        self._gap = 0
        self._bars = controls.styled(HtmlPane(self._bar_clicked), "neighbours")
        self._inputs = controls.Inputs()
        choices = ipywidgets.Dropdown(description="Opcode", options=sorted(opcodes))
        slider = ipywidgets.IntSlider(description="Gap", continuous_update=False)
        self._choices = self._inputs.watch(choices, partial(setattr, self, "opcode"))
        self._slider = self._inputs.watch(slider, partial(setattr, self, "gap"))
        self._title = controls.styled(ipywidgets.HTML(), "title")
        pair = controls.row("settings", choices, slider)
        self._assemble(controls.row("heading", self._title, pair), self._bars)
        self.gap = gap
        if opcode is not None:
            self.opcode = opcode

    @property
    def opcode(self) -> str | None:
        """The opcode in the middle, such as "OpLoad"; None if there are no instructions.

        Set it to any opcode that occurs, as a click on a bar does.
        """
        return self._opcode

    @opcode.setter
    def opcode(self, opcode: str) -> None:
        controls.check_choice("opcode", opcode, self._opcodes)
        self._opcode = opcode
        self._refresh()

    @property
    def gap(self) -> int:
        """How many instructions are passed over on either side; 0 for direct neighbours.

        It can be set beyond the slider's end. The first use of each gap reads the corpus again.

        Examples
        --------
        >>> explorer = spvnb.examples().explore_markov("OpSelectionMerge")
        >>> explorer.gap = 1  # passes over the branch
        >>> explorer.after["opcode"][0]
        'OpLabel'
        """
        return self._gap

    @gap.setter
    def gap(self, gap: int) -> None:
        self._gap = int(Transitions(gap=gap).gap)
        self._refresh()

    @property
    def before(self) -> pd.DataFrame:
        """What precedes `opcode` at this `gap`, commonest first. The widget draws the first ten.

        Returns
        -------
        pandas.DataFrame
            A row for each `opcode`, with the `count` of such pairs, their `share` of this table's
            pairs, and the number of `modules` that have one.

        Examples
        --------
        >>> spvnb.examples().explore_markov("OpFunctionEnd").before["opcode"][0]
        'OpReturn'
        """
        return self._neighbours("next_opcode", "opcode")

    @property
    def after(self) -> pd.DataFrame:
        """What follows `opcode` at this `gap`, commonest first.

        Returns
        -------
        pandas.DataFrame
            The columns of `before`.

        Examples
        --------
        >>> spvnb.examples().explore_markov("OpLoopMerge").after["opcode"][0]
        'OpBranch'
        """
        return self._neighbours("opcode", "next_opcode")

    def __repr__(self) -> str:
        sides = {"before": self.before, "after": self.after}
        facts = [f"{plural(len(table), 'opcode')} {side} it" for side, table in sides.items()]
        return f"<spvnb.MarkovExplorer of {self.opcode}, gap {self.gap}: {', '.join(facts)}>"

    def _repr_html_(self) -> str:
        return controls.still("Markov explorer", self._facts(), self._both_sides())

    def _neighbours(self, own: str, other: str) -> pd.DataFrame:
        if self._gap not in self._tables:
            self._tables[self._gap] = self._count(self._gap)
        table = self._tables[self._gap]
        rows = table[table[own] == self._opcode].reset_index(drop=True)
        return pd.DataFrame(
            {
                "opcode": rows[other].cat.remove_unused_categories(),
                "count": rows["count"],
                "share": rows["count"] / rows["count"].sum(),
                "modules": rows["modules"],
            }
        )

    def _facts(self) -> str:
        return f"{plural(self._gap, 'instruction')} between" if self._gap else "direct neighbours"

    def _side(self, table: pd.DataFrame) -> dict[str, Any]:
        specs = self._grammar.core.by_name
        rows = table.head(_BARS).to_dict("records")
        for each in rows:
            each["opclass"] = specs[each["opcode"]].opclass if each["opcode"] in specs else ""
        return {"rows": rows, "total": len(table)}

    def _both_sides(self) -> str:
        before, after = self._side(self.before), self._side(self.after)
        return controls.part(
            "neighbours", opcode=self._opcode, gap=self._gap, before=before, after=after
        )

    def _bar_clicked(self, opcode: str) -> None:
        if opcode in self._opcodes:
            self.opcode = opcode

    def _refresh(self) -> None:
        with self._inputs.ignored():
            self._choices.value = self._opcode
            self._slider.max = max(_SLIDER_END, self._gap)
            self._slider.value = self._gap
        self._title.value = controls.part("title", title="Markov explorer", facts=self._facts())
        self._bars.value = self._both_sides()
