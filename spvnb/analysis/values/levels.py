"""How widely a value is the same. Each level promises less than the one before it."""

import numpy as np
from numpy.typing import NDArray

from spvnb.support.arrays import Rows

Levels = NDArray[np.int8]

LEVELS = ("constant", "uniform", "workgroup", "subgroup", "quad", "divergent")
CONSTANT, UNIFORM, WORKGROUP, SUBGROUP, QUAD, DIVERGENT = range(len(LEVELS))


def coded(values: Rows, levels: dict[int, int]) -> Levels:
    """The level that each value is listed with, or else `DIVERGENT`."""
    found = np.full(len(values), DIVERGENT, np.int8)
    for value, level in levels.items():
        found[values == value] = level
    return found
