"""The leading eigenvector of a symmetric 4×4 matrix, by squaring it until only v vᵀ is left."""

import jax.numpy as jnp
from jax import Array

from jquat._base.iteration import repeat
from jquat._base.matrices import Matrix, trace
from jquat._base.reciprocals import rough_inverse
from jquat._base.vectors import Number, Vector, dot
from jquat._rotation.matrix import largest_row

_UPPER = [(i, j) for i in range(4) for j in range(i, 4)]


def leading_eigenvector(m: Matrix) -> Vector:
    """Return the vector, at any length. Its eigenvalue must have the largest magnitude, and the trace be positive.

    Each squaring resolves one more bit of the gap between the eigenvalues. Their number is fixed, because a test for
    convergence would need communication between devices.
    """

    def square_eight_times(_: Array, triangle: Array) -> Array:
        return _triangle(_sixteenth_power(_sixteenth_power(_from_triangle(triangle))))

    rounds = -(-jnp.finfo(m[0][0].dtype).nmant // 8)
    return largest_row(_from_triangle(repeat(rounds, square_eight_times, _triangle(m)))).stored()


def _sixteenth_power(m: Matrix) -> Matrix:
    """Return m¹⁶, scaled to stay in range."""
    square = _squared(m, rough_inverse(trace(m) ** 2))
    return _squared(_squared(_squared(square)))


def _squared(m: Matrix, scale: Number = 1) -> Matrix:
    return _symmetric(Vector(*(dot(m[i], m[j]) * scale for i, j in _UPPER)))


def _triangle(m: Matrix) -> Array:
    return Vector(*(m[i][j] for i, j in _UPPER)).array()


def _from_triangle(triangle: Array) -> Matrix:
    return _symmetric(Vector.of(triangle))


def _symmetric(upper: Vector) -> Matrix:
    return Matrix(*(Vector(*(upper[_UPPER.index((min(i, j), max(i, j)))] for j in range(4))) for i in range(4)))
