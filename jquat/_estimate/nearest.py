"""The rotation nearest to a matrix."""

from functools import reduce

import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import invalidated
from jquat._base.matrices import Matrix, Unpacked, transpose
from jquat._base.vectors import Vector, largest, where
from jquat._estimate.solver import best_rotation


def nearest_rotation(m: Matrix) -> Vector:
    # The solver keeps the digits of two small columns beside a large last one. So bring `m` to that form.
    row_rest, column_rest = _rests(m), _rests(transpose(m))
    by_rows = reduce(jnp.minimum, row_rest) < reduce(jnp.minimum, column_rest)
    m, (x, y, z) = where(by_rows, transpose(m), m), where(by_rows, row_rest, column_rest)
    x_leads, y_leads = (x < z) & (x <= y), (y < z) & (y < x)

    def cycled(v: Unpacked, forward: Array, back: Array) -> Unpacked:
        return where(forward, type(v)(*v[1:], *v[:1]), where(back, type(v)(*v[2:], *v[:2]), v))

    # Renaming the axes, of the rows and the columns alike, renames those of q.
    q, solvable = best_rotation(cycled(Matrix(*(cycled(row, x_leads, y_leads) for row in m)), x_leads, y_leads))
    axis = cycled(q[1:], y_leads, x_leads)
    return invalidated(solvable, Vector(q[0], *where(by_rows, -axis, axis)), m)


def _rests(m: Matrix) -> Vector:
    """Return, for each row, the largest magnitude outside it."""
    sizes = [largest(row) for row in m]
    return Vector(*(jnp.maximum(sizes[i - 1], sizes[i - 2]) for i in range(3)))
