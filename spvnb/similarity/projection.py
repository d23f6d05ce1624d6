"""Two coordinates for each module: the principal components of its mix of instructions.

Shares are taken by their square roots, so that distance is Hellinger's (but for a factor) and a few
very common opcodes do not decide everything. Nothing is random, and signs are fixed.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from spvnb.support.pandas_compat import STR

AXES = ["x", "y"]
MOST_FEATURES = 1024
"""Only damaged modules have so many opcodes, and the work grows with the cube of their number."""
_ROWS_AT_ONCE = 4096
_DECIMALS = 6
"""Rounding hides the last bits, in which linear algebra libraries differ."""


class Projection(NamedTuple):
    points: pd.DataFrame
    loadings: pd.DataFrame
    explained: tuple[float, float]


def project(shares: pd.DataFrame) -> Projection:
    """`shares` has a row for each module, and a column for each instruction."""
    if shares.shape[1] > MOST_FEATURES:
        shares = shares[shares.sum().nlargest(MOST_FEATURES).index]
    values, width = shares.to_numpy(), shares.shape[1]
    chunks = np.split(values, range(_ROWS_AT_ONCE, len(values), _ROWS_AT_ONCE))
    sums, products = np.zeros(width), np.zeros((width, width))
    for chunk in chunks:
        roots = np.sqrt(chunk, dtype=np.float64)
        sums += roots.sum(axis=0)
        products += roots.T @ roots
    count = max(len(values), 1)
    mean = sums / count
    variances, vectors = np.linalg.eigh(products / count - np.outer(mean, mean))

    axes, explained = np.zeros((width, 2)), [0.0, 0.0]
    for axis in range(min(2, int((variances > 1e-12).sum()))):
        vector = vectors[:, -1 - axis]
        axes[:, axis] = vector * np.sign(vector[np.abs(vector).round(_DECIMALS).argmax()])
        explained[axis] = round(float(variances[-1 - axis] / variances.sum()), _DECIMALS)
    points = np.concatenate([(np.sqrt(chunk, dtype=np.float64) - mean) @ axes for chunk in chunks])
    names = pd.Index(
        [str(name).partition(":")[2] for name in shares], dtype=STR, name="instruction"
    )
    return Projection(
        pd.DataFrame(points.round(_DECIMALS) + 0.0, shares.index, AXES),
        pd.DataFrame(axes.round(_DECIMALS) + 0.0, names, AXES),
        (explained[0], explained[1]),
    )
