"""What a fragment shader wrote, as colours, as PNG and as HTML with a caption."""

import base64
import io
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spvnb.views.core.html import cut, plural, render
from spvnb.views.core.short_values import short_value

_ENLARGED, _LARGEST = 384, 1024
"""Of the longer side: a picture is enlarged up to the first, and thinned out to the second."""
_SQUARE, _SQUARE_GREYS = 8, (150, 200)
_NAN = (1, 0, 1, 1)
_MOST_PROBLEMS = 3
_CHANNELS = {1: [0, 0, 0], 2: [0, 1], 3: [0, 1, 2], 4: [0, 1, 2]}


class PictureView:
    def __init__(
        self,
        name: str,
        output: str,
        values: NDArray[Any],
        discarded: NDArray[np.bool_],
        problems: Sequence[str],
    ) -> None:
        """`values` and `discarded` have the axes (height, width) first."""
        self.name, self._output, self._values, self._discarded = name, output, values, discarded
        self.height, self.width = discarded.shape
        self._problems = problems
        self.notes: list[str] = []
        """How values became colours, where that is not plain."""
        self.colours: NDArray[np.uint8] | None = None
        """With four channels. None if the output is no number or vector of up to four."""
        if values.dtype.names or values.ndim > 3 or values[0, 0].size not in _CHANNELS:
            self.notes.append("only 1 to 4 numbers make a color; .array has the values")
        else:
            self.colours = self._coloured(values.reshape(self.height, self.width, -1))

    def _coloured(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        count, is_kept = values.shape[2], ~self._discarded
        channels, colours = _CHANNELS[count], np.zeros((self.height, self.width, 4))
        colours[..., : len(channels)], colours[..., 3] = values[..., channels], 1
        if count < 3:
            self.notes.append("shown as gray" if count == 1 else "shown as red and green")
        if values.dtype.kind in "iu":
            kept = values[is_kept][:, channels]
            low, high = int(kept.min(initial=0)), int(kept.max(initial=1))
            colours[..., : len(channels)] -= low
            colours[..., :3] /= high - low
            self.notes.append(f"integers from {low:,} (dark) to {high:,} (bright)")
        elif count == 4 and (values[is_kept, 3] > 0).any():
            colours[..., 3] = values[..., 3]
        elif count == 4 and is_kept.any():
            self.notes.append("alpha is nowhere above 0, so it is ignored")
        if ((colours < 0) | (colours > 1))[is_kept].any():
            self.notes.append("values are clamped to between 0 and 1")
        colours[is_nan := (values != values).any(axis=2)] = _NAN
        colours[self._discarded] = 0
        for marked, words in ((is_nan & is_kept, "with NaN, in magenta"), (~is_kept, "discarded")):
            if marked.any():
                self.notes.append(f"{plural(int(marked.sum()), 'pixel')} {words}")
        return np.asarray(np.rint(colours.clip(0, 1) * 255), np.uint8)

    @property
    def caption(self) -> str:
        problems = [plural(len(self._problems), "problem")] if self._problems else []
        return "; ".join([self._size, *self.notes, *problems])

    @property
    def _size(self) -> str:
        return f"{cut(self._output, 60)}, {self.width:,} × {self.height:,} pixels"

    @cached_property
    def shown(self) -> tuple[bytes, int] | None:
        """A PNG at a size that suits a notebook, on a chequerboard, and its width."""
        if self.colours is None:
            return None
        longer = max(self.width, self.height)
        stride, scale = -(-longer // _LARGEST), max(_ENLARGED // longer, 1)
        colours = self.colours[::stride, ::stride].repeat(scale, 0).repeat(scale, 1)
        squares = (np.indices(colours.shape[:2]) // _SQUARE).sum(axis=0) % 2
        alpha, ground = colours[..., 3:] / 255, np.take(_SQUARE_GREYS, squares)[..., None]
        blended = np.rint(colours[..., :3] * alpha + ground * (1 - alpha)).astype(np.uint8)
        return png(blended), blended.shape[1]

    def html(self, chosen: tuple[int, int] | None = None, *, is_live: bool = False) -> str:
        """`chosen` is the column and row of a pixel to mark."""
        data, shown_width = self.shown or (b"", 0)
        value = ""
        if chosen:
            pixel = chosen[::-1]
            value = "discarded" if self._discarded[pixel] else short_value(self._values[pixel])
        return render(
            "picture",
            view=self,
            size=self._size,
            image=base64.b64encode(data).decode(),
            shown_width=shown_width,
            problems=self._problems,
            most_problems=_MOST_PROBLEMS,
            is_live=is_live,
            chosen=chosen,
            value=value,
        )


def png(colours: NDArray[np.uint8]) -> bytes:
    from matplotlib.image import imsave

    # Without matplotlib's version in them, the bytes stay the same when it is upgraded.
    metadata: dict[str, Any] = {"Software": None}
    imsave(file := io.BytesIO(), colours, format="png", origin="upper", metadata=metadata)
    return file.getvalue()
