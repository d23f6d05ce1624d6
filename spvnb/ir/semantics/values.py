"""Values as NumPy arrays whose last axis runs over invocations, which are called *lanes*.

That axis has an entry for each lane, or a single one that all lanes share. Before it, a vector has
an axis of components, a matrix one of columns and one of rows, and an array one of elements. A
struct is a tuple, and an array of structs is a tuple of arrays. Nobody writes to a value.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Value = Array | tuple["Value", ...]
Lanes = NDArray[np.intp]
"""The numbers of the lanes that are active, in ascending order."""


class Numeric(NamedTuple):
    """The type of a value that is one array. An integer's dtype has the sign of its SPIR-V type."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...] = ()
    """Without the axis of lanes."""


ValueType = Numeric | tuple["ValueType", ...]
