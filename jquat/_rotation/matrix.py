"""Rotation matrices."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.length import unit
from jquat._base.matrices import Matrix, determinant, outer, plus_identity, transpose
from jquat._base.vectors import Vector, dot, every, sign_of, where

_TOLERANCE = 0.1  # on the entries of MᵀM - I: a rotation typed to two decimals is well inside


def to_matrix(q: Vector) -> Matrix:
    q = unit(q)
    return plus_identity(matrix_minus_identity(outer(q, q)), 1)


def matrix_minus_identity(products: Matrix) -> Matrix:
    """Return R - I from the entries of q qᵀ, in which it is linear."""
    (_, wx, wy, wz), (_, xx, xy, xz), (_, _, yy, yz), (_, _, _, zz) = products
    return 2 * Matrix(
        Vector(-yy - zz, xy - wz, xz + wy),
        Vector(xy + wz, -xx - zz, yz - wx),
        Vector(xz - wy, yz + wx, -xx - yy),
    )


def from_matrix(m: Matrix) -> Vector:
    row = largest_row(quaternion_products(m))
    return sign_of(row[0]) * _inverse_root(jnp.where(_is_rotation(m), dot(row, row), -1)) * row


@jax.custom_jvp
def _inverse_root(square: Array) -> Array:
    """Return `rsqrt` from 3 to 20, by Newton's method. XLA would give `rsqrt` a second pass over the matrices."""
    root = 0.55 - 0.018 * square
    for _ in range(5 if square.dtype == jnp.float32 else 6):
        root += root * (0.5 - 0.5 * square * root * root)
    return nan_unless(square > 0, root)


@_inverse_root.defjvp
def _inverse_root_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    root = jax.lax.rsqrt(*primals)  # which the backward pass reads many times, so there its own pass is a gain
    return root, -0.5 * root * (root * (root * tangents[0]))


def quaternion_products(m: Matrix) -> Matrix:
    """Return the entries of 4 q qᵀ, which are linear in those of q's rotation matrix `m`."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = m
    return Matrix(
        Vector(1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        Vector(zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        Vector(xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        Vector(yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )


def largest_row(products: Matrix) -> Vector:
    """Return the row of q qᵀ with the largest diagonal entry: the multiple of q that is safest from zero."""
    best, pivot = products[0], products[0][0]
    for i in range(1, len(products)):
        best, pivot = where(products[i][i] > pivot, products[i], best), jnp.maximum(products[i][i], pivot)
    return best


def _is_rotation(m: Matrix) -> Array:
    x, y, z = transpose(m)
    errors = dot(x, x) - 1, dot(y, y) - 1, dot(z, z) - 1, dot(x, y), dot(y, z), dot(z, x)
    return every(jnp.abs(error) <= _TOLERANCE for error in errors) & (determinant(m) > 0)
