"""Directions as places on the faces of a cube, and how those faces join."""

import numpy as np

from spvnb.ir.semantics.values import Array

# For the faces +X, -X, +Y, -Y, +Z and -Z: which component of a direction runs along the face's
# width (s), along its height (t) and out of it (the major axis), and with which sign.
_COMPONENTS = np.array([[2, 2, 0, 0, 0, 0], [1, 1, 2, 2, 1, 1], [0, 0, 1, 1, 2, 2]])
_SIGNS = np.array([[-1, 1, 1, 1, 1, -1], [-1, -1, 1, -1, -1, -1], [1, -1, 1, -1, 1, -1]], np.int8)


def face_of(direction: Array) -> Array:
    """The face that each direction points at. In a tie, z wins over y, and y over x."""
    x, y, z = np.abs(direction)
    axis = np.where((z >= x) & (z >= y), 2, y >= x)
    return np.asarray(2 * axis + (np.take_along_axis(direction, axis[None], axis=0)[0] < 0))


def on_face(face: Array, vector: Array) -> Array:
    """A vector's components along s, t and the major axis of a face."""
    components = np.take_along_axis(vector, _COMPONENTS.take(face, axis=1), axis=0)
    return np.asarray(components * _SIGNS.take(face, axis=1))


def face_gradient(face: Array, direction: Array, gradient: Array) -> Array:
    """The derivative of the place on a face, from that of the direction, by the quotient rule."""
    value, change = on_face(face, direction), on_face(face, gradient)
    return np.asarray((change[:2] - value[:2] / value[2] * change[2]) / (2 * value[2]))


def across_edges(face: Array, x: Array, y: Array, size: Array) -> tuple[Array, Array]:
    """The face and place of texels that may lie one step beyond an edge of `face`."""
    face, x, y, size = np.broadcast_arrays(face, x, y, size)
    faces, places = face.copy(), np.stack([x, y])
    beyond = np.nonzero((x < 0) | (x >= size) | (y < 0) | (y >= size))
    face, x, y, size = face[beyond], x[beyond], y[beyond], size[beyond]
    # Measured in half texels from the cube's middle, the centre of every texel is a whole number.
    centre = _SIGNS[:, face] * [2 * x + 1 - size, 2 * y + 1 - size, size]
    direction = np.empty_like(centre)
    np.put_along_axis(direction, _COMPONENTS[:, face], centre, axis=0)
    faces[beyond] = face = face_of(direction)
    folded = np.clip((on_face(face, direction)[:2] + size - 1) // 2, 0, size - 1)
    places[0][beyond], places[1][beyond] = folded
    return faces, places
