"""Rotation matrices."""

import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Mat3, Quat
from jquat._base.invalid import nan_unless
from jquat._base.length import unit
from jquat._base.matrices import determinant, outer, plus_identity, transpose
from jquat._base.vectors import Vector, dot, every, where
from jquat._rotation.algebra import upper

_TOLERANCE = 0.1  # on the entries of MᵀM - I: a rotation typed to two decimals is well inside


@public
def to_matrix(q: Quat) -> Mat3:
    """Return the matrix R with R v = rotate(q, v). `(..., 4) -> (..., 3, 3)`.

    Examples:
        >>> jq.to_matrix([1, 1, 1, 1])
        Array([[0., 0., 1.],
               [1., 0., 0.],
               [0., 1., 0.]], dtype=float32)
    """
    q = unit(q)
    return plus_identity(departure(outer(q, q)), 1)


def departure(products: Vector) -> Vector:
    """Return R - I from the entries of q qᵀ, in which it is linear."""
    (_, wx, wy, wz), (_, xx, xy, xz), (_, _, yy, yz), (_, _, _, zz) = products
    return 2 * Vector(
        Vector(-yy - zz, xy - wz, xz + wy),
        Vector(xy + wz, -xx - zz, yz - wx),
        Vector(xz - wy, yz + wx, -xx - yy),
    )


@public
def from_matrix(m: Mat3) -> Quat:
    """Return the q with to_matrix(q) = m and w ≥ 0, by Shepperd's method. `(..., 3, 3) -> (..., 4)`.

    A reflection, or a matrix with an entry of MᵀM - I beyond 0.1, gives NaN.

    Examples:
        >>> jq.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
        Array([0.5, 0.5, 0.5, 0.5], dtype=float32)
    """
    return nan_unless(_is_rotation(m), upper(largest_row(quaternion_products(m))))


def quaternion_products(m: Vector) -> Vector:
    """Return the entries of 4 q qᵀ, which are linear in those of q's rotation matrix `m`."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = m
    return Vector(
        Vector(1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        Vector(zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        Vector(xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        Vector(yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )


def largest_row(products: Vector) -> Vector:
    """Return the row of q qᵀ with the largest diagonal entry: the multiple of q that is safest from zero."""
    best, pivot = products[0], products[0][0]
    for i in range(1, len(products)):
        best, pivot = where(products[i][i] > pivot, products[i], best), jnp.maximum(products[i][i], pivot)
    return best


def _is_rotation(m: Vector) -> Array:
    x, y, z = transpose(m)
    errors = dot(x, x) - 1, dot(y, y) - 1, dot(z, z) - 1, dot(x, y), dot(y, z), dot(z, x)
    return every(jnp.abs(error) <= _TOLERANCE for error in errors) & (determinant(m) > 0)
