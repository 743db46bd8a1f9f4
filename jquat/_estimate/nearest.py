"""The rotation nearest to a matrix."""

from functools import reduce

import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Mat3, Quat
from jquat._base.invalid import nan_unless
from jquat._base.matrices import transpose
from jquat._base.vectors import Vector, largest, where
from jquat._estimate.solver import best_rotation


@public
def nearest_rotation(m: Mat3) -> Quat:
    """Return the q that minimises ‖to_matrix(q) - m‖, with w ≥ 0. `(..., 3, 3) -> (..., 4)`.

    `m` may have either determinant, but not be zero. In a tie, such as a plain reflection, the result is
    one of the nearest and its gradient is finite.

    Examples:
        >>> jq.to_rotvec(jq.nearest_rotation([[1, 1, 0], [0, 1, 0], [0, 0, 1]]))
        Array([ 0.    ,  0.    , -0.4636], dtype=float32)
    """
    # The solver keeps the digits of two small columns beside a large last one. So bring `m` to that form.
    row_rest, column_rest = _rests(m), _rests(transpose(m))
    by_rows = reduce(jnp.minimum, row_rest) < reduce(jnp.minimum, column_rest)
    m, (x, y, z) = where(by_rows, transpose(m), m), where(by_rows, row_rest, column_rest)
    x_leads, y_leads = (x < z) & (x <= y), (y < z) & (y < x)

    def cycled(v: Vector, forward: Array, back: Array) -> Vector:
        return where(forward, Vector(v[1], v[2], v[0]), where(back, Vector(v[2], v[0], v[1]), v))

    # Renaming the axes, of the rows and the columns alike, renames those of q.
    q, solvable = best_rotation(cycled(Vector(*(cycled(row, x_leads, y_leads) for row in m)), x_leads, y_leads))
    axis = cycled(q[1:], y_leads, x_leads)
    return nan_unless(solvable, Vector(q[0], *where(by_rows, -axis, axis)))


def _rests(m: Vector) -> Vector:
    """Return, for each row, the largest magnitude outside it."""
    return Vector(*(largest(Vector(m[i - 1], m[i - 2])) for i in range(3)))
