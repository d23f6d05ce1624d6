"""`Picture`: a fragment shader, run for every pixel."""

from numbers import Integral
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.reflect.objects import ResourceKey
from spvnb.api.results.run import Run
from spvnb.support.errors import NotFoundError


class Picture:
    """What `module.render` gives. Pixel (0, 0) is at the top left."""

    def __init__(self, run: Run, width: int, height: int, output: ResourceKey | None) -> None:
        self._run, self._width, self._height = run, width, height
        variables = run._execution.program.variables
        self._output = variables.first_output().id if output is None else output
        values = run.outputs[self._output]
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
        """One row for each step of a pixel, as from `Run.trace`.

        Parameters
        ----------
        x, y
            Its column and row.

        Examples
        --------
        >>> picture = spvnb.examples()["glsl/raymarch.frag.spv"].render(4, 4, seed=1)
        >>> picture.trace(1, 2).opcode.iloc[-1]
        'OpReturn'
        """
        return self._run.trace(self._invocation(x, y))

    def _invocation(self, x: int, y: int) -> int:
        is_whole = isinstance(x, Integral) and isinstance(y, Integral)
        if not (is_whole and 0 <= x < self._width and 0 <= y < self._height):
            cause = f"a picture of {self._width} by {self._height} has no pixel ({x!r}, {y!r})"
            raise NotFoundError(cause, source=self._run._module._batch.names[0])
        return int(y * self._width + x)
