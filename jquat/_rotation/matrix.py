"""Rotation matrices."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.length import unit
from jquat._base.matrices import Matrix, determinant, diagonal, matvec, outer, plus_identity, transpose
from jquat._base.reciprocals import fused_inverse_root
from jquat._base.rules import custom_jvp
from jquat._base.vectors import Part, Parts, Vector, basis, dot, every, sign_of, where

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


@custom_jvp
def from_matrix(m: Matrix) -> Vector:
    row = largest_row(quaternion_products(m))
    return (sign_of(row[0]) * nan_unless(_is_rotation(m), fused_inverse_root(dot(row, row))) * row).stored()


@from_matrix.defjvp
def _from_matrix_jvp(primals: tuple[Matrix], tangents: tuple[Matrix]) -> tuple[Vector, Vector]:
    # The row's scale, ±1 / |row|, is q's entry over the pivot. So the backward pass reads only q and the diagonal.
    q, pivots = from_matrix(*primals), diagonal(quaternion_products(*primals))
    choice = _at_largest(pivots, Matrix(*(basis(4, i) for i in range(4))))
    scale = 4 * dot(choice, q) * fused_inverse_root(4 * _at_largest(pivots, pivots)) ** 2  # 4 puts it in range
    change = matvec(jax.jvp(quaternion_products, primals, tangents)[1], (scale * choice).stored()).stored()
    return q, change - dot(q, change) * q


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
    return _at_largest(diagonal(products), products)


def _at_largest(sizes: Vector, options: Parts[Part]) -> Part:
    best, size = options[0], sizes[0]
    for i in range(1, len(sizes)):
        best, size = where(sizes[i] > size, options[i], best), jnp.maximum(sizes[i], size)
    return best


def _is_rotation(m: Matrix) -> Array:
    x, y, z = transpose(m)
    errors = dot(x, x) - 1, dot(y, y) - 1, dot(z, z) - 1, dot(x, y), dot(y, z), dot(z, x)
    return every(jnp.abs(error) <= _TOLERANCE for error in errors) & (determinant(m) > 0)
