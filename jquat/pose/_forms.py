"""The other forms that a pose can take."""

import jax.numpy as jnp

from jquat._base.invalid import nan_unless
from jquat._base.matrices import Matrix, block, matmul
from jquat._base.vectors import Vector, basis, every, finite
from jquat._rotation import matrix
from jquat._tangent.jacobians import hat

_LAST_ROW_TOLERANCE = 1e-4  # allows for rounding, and catches a transposed matrix


def to_matrix(p: Vector) -> Matrix:
    return Matrix(*(Vector(*row, x) for row, x in zip(matrix.to_matrix(p[3:]), p[:3], strict=True)), basis(4, 3))


def from_matrix(m: Matrix) -> Vector:
    position, q = Vector(*(row[3] for row in m[:3])), matrix.from_matrix(block(m, 0, 0))
    rigid = every(jnp.abs(error) <= _LAST_ROW_TOLERANCE for error in m[3] - basis(4, 3))
    return nan_unless(rigid & finite(position) & finite(q[:1]), Vector(*position, *q))


def adjoint(p: Vector) -> Matrix:
    r = matrix.to_matrix(p[3:])
    top = (Vector(*a, *b) for a, b in zip(r, matmul(hat(p[:3]), r), strict=True))
    return Matrix(*top, *(Vector(0.0, 0.0, 0.0, *row) for row in r))
