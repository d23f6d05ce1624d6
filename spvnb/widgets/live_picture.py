"""A picture in which a click on a pixel opens a stepper below it."""

from spvnb.execution.running import Execution
from spvnb.views.pages.picture import PictureView
from spvnb.widgets import controls
from spvnb.widgets.html_pane import HtmlPane
from spvnb.widgets.stepper import Stepper


class LivePicture(controls.Live):
    def __init__(self, view: PictureView, execution: Execution) -> None:
        self._view, self._execution = view, execution
        self._stepper: Stepper | None = None
        self._pane = controls.styled(HtmlPane(self._clicked), "picture")
        self._assemble(self._pane)
        self._mark(None)

    def _repr_html_(self) -> str:
        return self._view.html()

    def _mark(self, invocation: int | None) -> None:
        width = self._view.width
        chosen = None if invocation is None else (invocation % width, invocation // width)
        self._pane.value = self._view.html(chosen, is_live=True)

    def _clicked(self, report: str) -> None:
        x, _, y = report.partition(" ")
        width, height = self._view.width, self._view.height
        if not (x.isdecimal() and y.isdecimal() and int(x) < width and int(y) < height):
            return
        invocation = int(y) * width + int(x)
        if self._stepper is None:
            self._stepper = Stepper(self._execution, invocation, self._mark)
            self._root.children += (self._stepper.widget,)
        else:
            self._stepper.invocation = invocation
