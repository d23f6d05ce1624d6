"""`Picture`: a fragment shader, run for every pixel."""

from __future__ import annotations

import base64
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from spvnb.analysis.reflect.objects import ResourceKey
from spvnb.api.results.run import Run
from spvnb.support.errors import NotFoundError, SpirvError
from spvnb.support.formats import Writers
from spvnb.views.core.html import printable
from spvnb.views.core.saving import Savable
from spvnb.views.pages.picture import PictureView, png

if TYPE_CHECKING:
    from spvnb.widgets.stepper import Stepper


class Picture(Savable):
    """What `module.render` gives: a fragment shader's output for every pixel.

    Pixel (0, 0) is at the top left. End a cell with the picture to see it, and click a pixel to
    step through that pixel's trace. `np.asarray(picture)` is `picture.array`. `save` writes `.png`
    and `.svg` at the true size, with discarded pixels transparent, and `.html`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/color.frag.spv"]
    >>> picture = module.render(4, 2, {"vertexColor": [1, 0.5, 0]})
    >>> picture.array.shape, picture.array[0, 0].tolist()
    ((2, 4, 4), [1.0, 0.5, 0.0, 1.0])
    """

    def __init__(self, run: Run, width: int, height: int, output: ResourceKey | None) -> None:
        self._run, self._width, self._height = run, width, height
        variables = run._execution.program.variables
        key = variables.first_output().id if output is None else output
        variable, member = variables.find(key)
        self._name, self._output = run._execution.program.batch.names[0], member or variable.name
        if variable.scope != "invocation":
            cause = f"all pixels share {self._output}, so it makes no picture"
            raise SpirvError(cause, source=self._name)
        values = run.outputs[key]
        self._array: NDArray[Any] = values.reshape(height, width, *values.shape[1:])

    @property
    def run(self) -> Run:
        """The run of all pixels, whose invocations go row by row."""
        return self._run

    @property
    def array(self) -> NDArray[Any]:
        """The output as the shader wrote it, with the axes `(height, width)` first."""
        return self._array

    def trace(self, x: int, y: int) -> pd.DataFrame:
        """List every step that one pixel took.

        Parameters
        ----------
        x, y : int
            Its column and row, from 0 at the top left.

        Returns
        -------
        pandas.DataFrame
            One row per step, as from `Run.trace`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/if.frag.spv"]
        >>> picture = module.render(2, 1, {"x": [[-1, 9]]})
        >>> picture.trace(1, 0)[["opcode", "value"]].dropna()
                           opcode value
        step
        1                  OpLoad   9.0
        2       OpFOrdGreaterThan  True
        4     OpBranchConditional  True
        6                  OpLoad   9.0
        7               OpExtInst   3.0
        8                 OpStore   3.0
        """
        return self._run.trace(self._invocation(x, y))

    def explore(self, x: int | None = None, y: int | None = None) -> Stepper:
        """Open a widget that steps forward and back through a pixel's trace.

        Parameters
        ----------
        x, y : int, optional
            Its column and row, from 0 at the top left. By default they are the middle ones.

        Returns
        -------
        Stepper
            End a cell with it to see it.

        Examples
        --------
        >>> picture = spvnb.examples()["teaching/color.frag.spv"].render(4, 4)
        >>> picture.explore(x=1, y=2).invocation
        9
        """
        from spvnb.widgets.stepper import Stepper

        x, y = self._width // 2 if x is None else x, self._height // 2 if y is None else y
        return Stepper(self._run._execution, self._invocation(x, y))

    def _writers(self) -> Writers:
        return {"png": self._png, "svg": self._svg, **super()._writers()}

    def _png(self) -> bytes:
        if self._view.colours is None:
            raise SpirvError(self._view.caption, source=self._name)
        return png(self._view.colours)

    def _svg(self) -> str:
        size = f'width="{self._width}" height="{self._height}"'
        data = f"data:image/png;base64,{base64.b64encode(self._png()).decode()}"
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
            f'viewBox="0 0 {self._width} {self._height}">'
            f'<image {size} style="image-rendering:pixelated" href="{data}"/></svg>\n'
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self._array, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<spvnb.Picture of {self._name!r}: {printable(self._view.caption)}>"

    def _repr_html_(self) -> str:
        return self._view.html()

    def _repr_png_(self) -> bytes | None:
        return self._view.shown[0] if self._view.shown else None

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Each display is a widget of its own, so a click in one cell leaves the others alone."""
        from spvnb.widgets.live_picture import LivePicture

        bundle = LivePicture(self._view, self._run._execution)._repr_mimebundle_()
        if data := self._repr_png_():
            bundle["image/png"] = base64.b64encode(data).decode()
        return bundle | {"text/plain": repr(self)}

    def _ipython_display_(self) -> None:
        from spvnb.widgets.controls import display

        display(self._repr_mimebundle_())

    @cached_property
    def _view(self) -> PictureView:
        found = self._run.problems[["position", "invocation", "message"]]
        problems = [
            f"At pixel ({invocation % self._width}, {invocation // self._width}), "
            f"instruction {position} {message}."
            for position, invocation, message in found.itertuples(index=False)
        ]
        discarded = self._run.discarded.reshape(self._height, self._width)
        return PictureView(self._name, self._output, self._array, discarded, problems)

    def _invocation(self, x: int, y: int) -> int:
        is_whole = isinstance(x, Integral) and isinstance(y, Integral)
        if not (is_whole and 0 <= x < self._width and 0 <= y < self._height):
            cause = f"a picture of {self._width} by {self._height} has no pixel ({x!r}, {y!r})"
            raise NotFoundError(cause, source=self._name)
        return int(y * self._width + x)
