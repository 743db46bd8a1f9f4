"""The other forms that a pose can take."""

import jax.numpy as jnp

from jquat._base.invalid import nan_unless
from jquat._base.length import unit
from jquat._base.matrices import Matrix, block
from jquat._base.vectors import Vector, basis, every, finite
from jquat._rotation import matrix, storage
from jquat._tangent import difference

_LAST_ROW_TOLERANCE = 1e-4  # allows for rounding, and catches a transposed matrix


def to_matrix(p: Vector) -> Matrix:
    return Matrix(*(Vector(*row, x) for row, x in zip(matrix.to_matrix(p[3:]), p[:3], strict=True)), basis(4, 3))


def from_matrix(m: Matrix) -> Vector:
    position, q = Vector(*(row[3] for row in m[:3])), matrix.from_matrix(block(m, 0, 0))
    rigid = every(jnp.abs(error) <= _LAST_ROW_TOLERANCE for error in m[3] - basis(4, 3))
    return nan_unless(rigid & finite(position) & finite(q[:1]), Vector(*position, *q))


def from_xyzw(p: Vector) -> Vector:
    return Vector(*p[:3], *storage.from_xyzw(p[3:]))


def to_xyzw(p: Vector) -> Vector:
    return Vector(*p[:3], *storage.to_xyzw(p[3:]))


def from_dual_quat(d: Vector) -> Vector:
    # The dual part is what dq/dt would be if the position were a world-frame rate.
    return nan_unless(finite(d[4:]), Vector(*difference.angular_rate(d[:4], d[4:], frame="world"), *unit(d[:4])))


def to_dual_quat(p: Vector) -> Vector:
    q = unit(p[3:])
    return Vector(*q, *difference.derivative(q, p[:3], frame="world"))
