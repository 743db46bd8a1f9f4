"""Small matrices, held as rows of components."""

from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.packing import pack
from jquat._base.reciprocals import fused_inverse
from jquat._base.vectors import Number, Parts, Vector, cross, dot, total


class Matrix(Parts[Vector]):
    """The rows of a matrix."""

    @staticmethod
    def of(array: Array) -> "Matrix":
        """Return the matrix along the last two axes of `array`."""
        *batch, rows, columns = array.shape
        flat = Vector.of(array.reshape(*batch, rows * columns))
        return Matrix(*(flat[i * columns : (i + 1) * columns] for i in range(rows)))

    def array(self) -> Array:
        flat = pack(entries(self).parts)
        return flat.reshape(*flat.shape[:-1], len(self), len(self[0]))


Unpacked = TypeVar("Unpacked", Vector, Matrix)


def block(m: Matrix, row: int, column: int) -> Matrix:
    """Return the 3×3 block that starts at `row` and `column`."""
    return Matrix(*(part[column : column + 3] for part in m[row : row + 3]))


def transpose(m: Matrix) -> Matrix:
    return Matrix(*(Vector(*column) for column in zip(*m.parts, strict=True)))


def matvec(m: Matrix, v: Vector) -> Vector:
    return Vector(*(dot(row, v) for row in m.parts))


def matmul(a: Matrix, b: Matrix) -> Matrix:
    return Matrix(*(matvec(transpose(b), row) for row in a.parts))


def outer(a: Vector, b: Vector) -> Matrix:
    return Matrix(*(b * part for part in a.parts))


def entries(m: Matrix) -> Vector:
    """Return the entries, row by row."""
    return Vector(*(entry for row in m for entry in row))


def diagonal(m: Matrix) -> Vector:
    return Vector(*(row[i] for i, row in enumerate(m)))


def trace(m: Matrix) -> Array:
    return total(diagonal(m))


def plus_identity(m: Matrix, multiple: Number) -> Matrix:
    return Matrix(*(Vector(*row[:i], row[i] + multiple, *row[i + 1 :]) for i, row in enumerate(m)))


def determinant(m: Matrix) -> Array:
    return dot(m[0], cross(m[1], m[2]))


def cofactors(m: Matrix) -> Matrix:
    """Return det(m) m⁻ᵀ for a 3×3 matrix, which may be singular."""
    x, y, z = m
    return Matrix(cross(y, z), cross(z, x), cross(x, y))


def solve(m: Matrix, b: Vector) -> Vector:
    """Return the x with m x = b, for a 3×3 matrix of moderate size that is far from singular."""
    return matvec(transpose(cofactors(m)), b) * fused_inverse(determinant(m))


def solve_symmetric(m: Matrix, b: Vector) -> Vector:
    """Return an x with m x = b for a symmetric 3×3 `m`.

    This is LDLᵀ. A pivot that vanishes is left out, so a singular system still has a finite answer.
    """
    size = jax.lax.stop_gradient(jnp.abs(trace(m)))
    size = jnp.where(size > 0, size, 1)
    m, b = m / size, b / size  # so that no derivative overflows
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
    return Vector(b[0] * dx - lyx * y - lzx * z, y, z)
