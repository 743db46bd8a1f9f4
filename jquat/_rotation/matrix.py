"""Rotation matrices."""

import jax.numpy as jnp
from jax import Array

from jquat._base.boundary import public
from jquat._base.invalid import nan_unless
from jquat._base.length import inverse_length, unit
from jquat._base.types import Mat3, Quat
from jquat._base.vectors import Vector, cross, dot, every, sign_of, where

_TOLERANCE = 0.1  # on the entries of MᵀM - I: a rotation typed to two decimals is well inside


@public
def to_matrix(q: Quat) -> Mat3:
    """Return the matrix R with R v = rotate(q, v). `(..., 4) -> (..., 3, 3)`.

    >>> jq.to_matrix([1, 1, 1, 1])
    Array([[0., 0., 1.],
           [1., 0., 0.],
           [0., 1., 0.]], dtype=float32)
    """
    w, x, y, z = unit(q)
    return Vector(
        Vector(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        Vector(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        Vector(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


@public
def from_matrix(m: Mat3) -> Quat:
    """Return the q with to_matrix(q) = m and w ≥ 0, by Shepperd's method. `(..., 3, 3) -> (..., 4)`.

    A reflection, or a matrix with an entry of MᵀM - I beyond 0.1, gives NaN.

    >>> jq.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    Array([0.5, 0.5, 0.5, 0.5], dtype=float32)
    """
    q = largest_row(outer_product(m))
    return nan_unless(_is_rotation(m), sign_of(q[0]) * inverse_length(q)) * q


def outer_product(m: Vector) -> Vector:
    """Return the entries of 4 q qᵀ, which are linear in those of q's rotation matrix `m`."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = m
    return Vector(
        Vector(1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        Vector(zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        Vector(xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        Vector(yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )


def largest_row(outer: Vector) -> Vector:
    """Return the row of q qᵀ with the largest diagonal entry: the multiple of q that is safest from zero."""
    best, pivot = outer[0], outer[0][0]
    for i in range(1, len(outer)):
        best, pivot = where(outer[i][i] > pivot, outer[i], best), jnp.maximum(outer[i][i], pivot)
    return best


def _is_rotation(m: Vector) -> Array:
    x, y, z = (Vector(*column) for column in zip(*m, strict=True))
    errors = dot(x, x) - 1, dot(y, y) - 1, dot(z, z) - 1, dot(x, y), dot(y, z), dot(z, x)
    return every(jnp.abs(error) <= _TOLERANCE for error in errors) & (dot(cross(x, y), z) > 0)
