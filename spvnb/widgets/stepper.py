"""`Stepper`: the controls around `views/pages/stepper.py`, which draws a step."""

from collections.abc import Callable
from functools import partial
from numbers import Integral

import ipywidgets

from spvnb.execution.running import Execution
from spvnb.execution.stepping import Timeline
from spvnb.support.errors import NotFoundError
from spvnb.views.core import palette
from spvnb.views.core.html import cut, plural
from spvnb.views.graphs.way import WayGraphs
from spvnb.views.pages.stepper import describe_invocation, describe_step, step_html
from spvnb.widgets import controls
from spvnb.widgets.html_pane import HtmlPane

_MARKS = f'.sv-stepper-now, .sv-stepper-graph [fill="{palette.THEME["mark"].light}"]'


class Stepper(controls.Live):
    """What `run.explore()` and `picture.explore()` give. End a cell with it to use it.

    `step` and `invocation` hold what is in view. Set one and the widget follows.

    Examples
    --------
    >>> stepper = spvnb.examples()["teaching/call.frag.spv"].render(1, 1).explore()
    >>> stepper.next_line()
    >>> stepper.step
    3
    """

    def __init__(
        self,
        execution: Execution,
        invocation: int = 0,
        on_invocation: Callable[[int], None] | None = None,
        on_step: Callable[[int], object] | None = None,
    ) -> None:
        self._on_invocation, self._on_step = on_invocation, on_step
        self._pane = controls.styled(HtmlPane(self._clicked, _MARKS), "step")
        self._inputs = controls.Inputs()
        chooser = controls.styled(ipywidgets.BoundedIntText(description="Invocation"), "invocation")
        self._chooser = self._inputs.watch(chooser, partial(setattr, self, "invocation"))
        slider = ipywidgets.IntSlider(continuous_update=False)
        self._slider = self._inputs.watch(slider, partial(setattr, self, "step"))
        self._back = [
            controls.button("Start", "The first step", lambda: self._go(0)),
            controls.button("← Back", "The step before", lambda: self._go(self._step - 1)),
        ]
        self._line = controls.button("Line", "The next line of the source", self.next_line)
        self._on = [
            controls.button("Step →", "The next step", lambda: self._go(self._step + 1)),
            controls.button("Over", "The next step, without entering a call", self.step_over),
            controls.button("Out", "Back in the caller of this function", self.step_out),
            self._line,
            controls.button("End", "The last step", lambda: self._go(self._timeline.last)),
        ]
        self._title, self._message = controls.styled(ipywidgets.HTML(), "title"), ipywidgets.HTML()
        self._assemble(
            controls.row("heading", self._title, chooser),
            controls.row("moves", *self._back, *self._on, slider),
            self._message,
            self._pane,
        )
        self._say("")
        self._follow(execution, invocation)

    @property
    def invocation(self) -> int:
        """The number of the invocation that is followed. Setting it goes to its first step."""
        return self._timeline.invocation

    @invocation.setter
    def invocation(self, invocation: int) -> None:
        self._open(invocation)
        self._go(0)

    @property
    def step(self) -> int:
        """The step that was just taken, as in the index of `run.trace()`. -1 sets the last."""
        return self._step

    @step.setter
    def step(self, step: int) -> None:
        last = self._timeline.last
        if not isinstance(step, Integral) or not -last - 1 <= step <= last:
            cause = f"steps go from 0 to {last:,}, so there is no {step!r}"
            raise NotFoundError(cause, source=self._name)
        self._go(int(step) % (last + 1))

    def step_over(self) -> None:
        """Go to the next step, or past the callee if this step is a call.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/call.frag.spv"].run({"point": [3, 4]})
        >>> stepper = run.explore()
        >>> stepper.step = run.trace().query("opcode == 'OpFunctionCall'").index[0]
        >>> stepper.step_over()
        >>> stepper
        <spvnb.Stepper of ...: OpStore %result %48 → 5.0>
        """
        self._go(self._timeline.over(self._step))

    def step_out(self) -> None:
        """Go to the first step after this function has returned, or else to the end.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/call.frag.spv"].run({"point": [3, 4]})
        >>> stepper = run.explore()
        >>> stepper.step = run.trace().query("opcode == 'OpFAdd'").index[0]
        >>> stepper.step_out()
        >>> stepper
        <spvnb.Stepper of ...: OpStore %result %48 → 5.0>
        """
        self._go(self._timeline.out(self._step))

    def next_line(self) -> None:
        """Go to the next step that comes from another line of the source, or else to the end.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/call.frag.spv"].run()
        >>> stepper = run.explore()
        >>> stepper.next_line()
        >>> int(run.trace()["line"][stepper.step])
        15
        """
        self._go(self._timeline.next_line(self._step))

    def __repr__(self) -> str:
        place = f"{describe_invocation(self._timeline)}, step {self._step:,}"
        instruction = describe_step(self._timeline, self._step)
        return f"<spvnb.Stepper of {self._name!r}, {place}: {instruction}>"

    def _repr_html_(self) -> str:
        return controls.still(
            cut(self._name), f"{self._facts()}; at step {self._step:,}", self._html
        )

    def _facts(self) -> str:
        steps = plural(len(self._timeline.steps), "step")
        return f"{describe_invocation(self._timeline)}: {steps}"

    def _say(self, text: str) -> None:
        controls.say(self._message, text, "warn")

    def _follow(self, execution: Execution, invocation: int) -> None:
        """Show the first step, and do not call `on_step`."""
        batch, count = execution.program.batch, execution.launch.count
        self._execution, self._name, self._graphs = execution, batch.names[0], WayGraphs(batch)
        self._open(invocation)
        with self._inputs.ignored():
            self._chooser.max = count - 1
        controls.set_visible(self._chooser, count > 1)
        controls.set_visible(self._line, bool(self._timeline.locations.lines.any()))
        self._draw(0)

    def _seek(self, position: int) -> bool:
        """Show this instruction if the invocation executes it, and do not call `on_step`."""
        if self._timeline.steps[self._step].position == position:
            return True
        if (step := self._timeline.next_visit(self._step, position)) is not None:
            self._draw(step)
        return step is not None

    def _open(self, invocation: int) -> None:
        count = self._execution.launch.count
        if not isinstance(invocation, Integral) or not 0 <= invocation < count:
            cause = f"invocations go from 0 to {count - 1:,}, so there is no {invocation!r}"
            raise NotFoundError(cause, source=self._name)
        self._timeline: Timeline = Timeline(self._execution, int(invocation))
        if self._on_invocation:
            self._on_invocation(self.invocation)

    def _clicked(self, report: str) -> None:
        step = self._timeline.next_visit(self._step, int(report)) if report.isdecimal() else None
        if step is not None:
            self._go(step)

    def _go(self, step: int) -> None:
        self._draw(step)
        if self._on_step:
            self._on_step(self._timeline.steps[self._step].position)

    def _draw(self, step: int) -> None:
        last = self._timeline.last
        # A quick second click can arrive before the browser has disabled the button.
        self._step: int = min(max(step, 0), last)
        self._html = step_html(self._timeline, self._step, self._graphs)
        self._pane.value = self._html
        self._title.value = controls.part("title", title=cut(self._name), facts=self._facts())
        with self._inputs.ignored():
            self._chooser.value = self.invocation
            self._slider.max, self._slider.value = last, self._step
        for button in self._back:
            button.disabled = self._step == 0
        for button in self._on:
            button.disabled = self._step == last
