"""Products of vectors and matrices, and geometry. GLSL's functions of vectors take scalars too."""

from typing import Any

import numpy as np

from spvnb.ir.semantics.makers import GLSL, OPENCL, plain, total
from spvnb.ir.semantics.values import Array

_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def _dot(a: Array, b: Array) -> Any:
    return total(a * b) if a.ndim > 1 else a * b


def _length(v: Array) -> Any:
    return np.sqrt(total(v * v)) if v.ndim > 1 else np.abs(v)


def _cross(a: Array, b: Array) -> Any:
    return a.take(_NEXT, 0) * b.take(_PREVIOUS, 0) - b.take(_NEXT, 0) * a.take(_PREVIOUS, 0)


def _cross_of_three_or_four(a: Array, b: Array) -> Array:
    product = _cross(a, b)
    return np.concatenate([product, np.zeros_like(product[: len(a) - 3])])


def _refract(incident: Array, normal: Array, eta: Array) -> Array:
    cosine, eta = _dot(normal, incident), eta.astype(incident.dtype, copy=False)
    k = 1 - eta * eta * (1 - cosine * cosine)
    return np.where(k < 0, 0, eta * incident - (eta * cosine + np.sqrt(k)) * normal)


def _cofactors(matrix: Array, columns: int) -> Array:
    """Those of the first few columns. Further axes count as lanes, so all minors go at once."""
    size = len(matrix)
    kept = np.arange(size - 1)[:, None]
    others = kept + (kept >= np.arange(size))
    cofactors = _determinant(matrix[others[:, None, :columns, None], others[None, :, None, :]])
    cofactors[1::2] *= -1
    cofactors[:, 1::2] *= -1
    return cofactors


def _determinant(matrix: Array) -> Array:
    if len(matrix) == 1:
        return np.array(matrix[0, 0])
    return total(matrix[0] * _cofactors(matrix, 1)[0])


def _inverse(matrix: Array) -> Any:
    cofactors = _cofactors(matrix, len(matrix))
    return cofactors.swapaxes(0, 1) / total(matrix[0] * cofactors[0])


OPERATIONS = {
    **plain(
        "Op",
        Dot=_dot,
        VectorTimesScalar=np.multiply,
        MatrixTimesScalar=np.multiply,
        MatrixTimesVector=lambda m, v: total(m * v[:, None]),
        VectorTimesMatrix=lambda v, m: total((m * v).swapaxes(0, 1)),
        MatrixTimesMatrix=lambda a, b: total(a[:, None] * b.swapaxes(0, 1)[:, :, None]),
        OuterProduct=lambda a, b: a * b[:, None],
        Transpose=lambda m: m.swapaxes(0, 1),
    ),
    **plain(
        GLSL,
        Determinant=_determinant,
        MatrixInverse=_inverse,
        Length=_length,
        Distance=lambda a, b: _length(a - b),
        Normalize=lambda v: v / _length(v),
        Cross=_cross,
        FaceForward=lambda n, incident, reference: np.where(_dot(reference, incident) < 0, n, -n),
        Reflect=lambda incident, normal: incident - 2 * _dot(normal, incident) * normal,
        Refract=_refract,
    ),
    **plain(OPENCL, cross=_cross_of_three_or_four),
}
