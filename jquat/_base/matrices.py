"""Small matrices, held as a `Vector` of rows."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.vectors import Vector, cross, dot, total


def transpose(m: Vector) -> Vector:
    return Vector(*(Vector(*column) for column in zip(*m, strict=True)))


def times(m: Vector, v: Vector) -> Vector:
    """Return the matrix `m` times the vector `v`."""
    return Vector(*(dot(row, v) for row in m))


def product(a: Vector, b: Vector) -> Vector:
    return Vector(*(times(transpose(b), row) for row in a))


def outer(a: Vector, b: Vector) -> Vector:
    return Vector(*(b * part for part in a))


def entries(m: Vector) -> Vector:
    """Return the entries, row by row."""
    return Vector(*(entry for row in m for entry in row))


def trace(m: Vector) -> Array:
    return total(row[i] for i, row in enumerate(m))


def plus_identity(m: Vector, multiple: Any) -> Vector:
    return Vector(*(Vector(*row[:i], row[i] + multiple, *row[i + 1 :]) for i, row in enumerate(m)))


def determinant(m: Vector) -> Array:
    return dot(m[0], cross(m[1], m[2]))


def solve(m: Vector, b: Vector) -> Vector:
    """Return the x with m x = b, for a 3×3 matrix that is far from singular."""
    x, y, z = m
    return (b[0] * cross(y, z) + b[1] * cross(z, x) + b[2] * cross(x, y)) / determinant(m)


def solve_symmetric(m: Vector, b: Vector) -> tuple[Vector, Array]:
    """Return an x with m x = b for a symmetric 3×3 `m`, and whether `m` is positive definite.

    This is LDLᵀ. A pivot that vanishes is left out, so a singular system still has a finite answer.
    """
    size = jax.lax.stop_gradient(jnp.abs(trace(m)))
    m, b = (x / jnp.where(size > 0, size, 1) for x in (m, b))  # so that no derivative overflows
    least = 8 * jnp.finfo(size.dtype).eps

    def inverse(pivot: Array) -> Array:
        return jnp.where(pivot > least, 1 / jnp.where(pivot > least, pivot, 1), 0)

    (xx, _, _), (yx, yy, _), (zx, zy, zz) = m
    dx = inverse(xx)
    lyx, lzx = yx * dx, zx * dx
    dy = inverse(yy - lyx * yx)
    lzy = (zy - lzx * yx) * dy
    dz = inverse(zz - lzx * zx - lzy * (zy - lzx * yx))
    by = b[1] - lyx * b[0]
    z = (b[2] - lzx * b[0] - lzy * by) * dz
    y = by * dy - lzy * z
    return Vector(b[0] * dx - lyx * y - lzx * z, y, z), (dx > 0) & (dy > 0) & (dz > 0)
