"""How an image is filtered, and what lies beyond its edges."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from spvnb.ir.semantics.values import Array
from spvnb.support.arguments import check_choice
from spvnb.support.errors import SpirvError

COMPARISONS: dict[str, Callable[[Array, Array], Array]] = {
    "never": lambda reference, depth: np.zeros_like(reference < depth),
    "less": np.less,
    "equal": np.equal,
    "less_or_equal": np.less_equal,
    "greater": np.greater,
    "not_equal": np.not_equal,
    "greater_or_equal": np.greater_equal,
    "always": lambda reference, depth: np.ones_like(reference < depth),
}
_CHOICES = {
    "filter": ("linear", "nearest"),
    "address": ("repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border"),
    "mipmap": ("linear", "nearest"),
    "compare": tuple(COMPARISONS),
    "normalized": (True, False),
}
_ADDRESSING_MODES = {
    "None": "clamp_to_edge",  # The kernel promises to stay inside the image.
    "ClampToEdge": "clamp_to_edge",
    "Clamp": "clamp_to_border",
    "Repeat": "repeat",
    "RepeatMirrored": "mirrored_repeat",
}


@dataclass(frozen=True)
class Sampler:
    """How a running shader samples an image. The names are Vulkan's.

    Give it among the `inputs` of `Module.run` or `Module.render`: alone for a sampler, or as
    `(array, sampler)` for an image that has one.

    Parameters
    ----------
    filter : {"linear", "nearest"}, default "linear"
        "linear" blends the texels around a coordinate, and "nearest" takes the one that it lies in.
        An image of integers is always sampled with "nearest".
    address : str, default "repeat"
        What lies beyond the edges: "repeat", "mirrored_repeat", "clamp_to_edge" or
        "clamp_to_border". A cube ignores it, since its faces join.
    mipmap : {"linear", "nearest"}, default "linear"
        "linear" blends the two closest levels of a mip chain, and "nearest" takes one.
    compare : str, default "less_or_equal"
        When a depth comparison gives 1, with the shader's reference on the left: "never", "less",
        "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal" or "always".
    border : tuple of four floats, default (0, 0, 0, 0)
        The red, green, blue and alpha that "clamp_to_border" reads.
    normalized : bool, default True
        Whether coordinates run from 0 to 1 across the image. Otherwise they count texels.

    Examples
    --------
    >>> spvnb.Sampler("nearest", "clamp_to_border", border=(1, 0, 0, 1)).border
    (1.0, 0.0, 0.0, 1.0)
    """

    filter: str = "linear"
    address: str = "repeat"
    mipmap: str = "linear"
    compare: str = "less_or_equal"
    border: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    normalized: bool = True

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            check_choice(f"a sampler's {name}", getattr(self, name), choices)
        border: tuple[object, ...] = tuple(self.border) if np.iterable(self.border) else ()
        if len(border) != 4 or not all(isinstance(channel, Real) for channel in border):
            raise SpirvError(f"a sampler's border must be four numbers, not {self.border!r}")
        object.__setattr__(self, "border", tuple(map(float, self.border)))


def literal_sampler(addressing: str, normalized: int, filter: str) -> Sampler:
    """The sampler that an `OpConstantSampler` with these operands stands for."""
    address = _ADDRESSING_MODES.get(addressing, addressing)
    return Sampler(filter.lower(), address, normalized=bool(normalized))
