"""Linear systems that are tridiagonal in 3×3 blocks, as a spline's are.

A series of blocks is one array, `(3, 3, ..., N)`. That keeps the program small, and vectorises along the series.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._base.matrices import Matrix
from jquat._base.sequences import shifted
from jquat._base.vectors import Vector, total


class Tridiagonal(NamedTuple):
    """Row n holds the blocks that multiply x[n - 1], x[n] and x[n + 1]. Those that reach past an end are zero."""

    lower: Array
    diagonal: Array
    upper: Array


def stacked(m: Matrix) -> Array:
    """Return a series of matrices as one array."""
    return jnp.moveaxis(m.array(), (-2, -1), (0, 1))


def solve_tridiagonal(m: Tridiagonal, b: Vector, reach: int) -> Vector:
    """Return the x with m x = b, leaving out the influence of rows more than `reach` apart."""
    column = jnp.moveaxis(b.array(), -1, 0)[:, None]
    x = jax.lax.custom_linear_solve(
        lambda x: _matvec(m, x),
        column,
        lambda _, b: _reduce(m, b, reach),
        lambda _, b: _reduce(_transposed(m), b, reach),
    )
    return Vector(*x[:, 0])


def _reduce(m: Tridiagonal, b: Array, reach: int) -> Array:
    """Solve by parallel cyclic reduction: each round doubles the distance between the rows that are coupled."""

    def eliminate(level: Array, rows: tuple[Array, Array]) -> tuple[Array, Array]:
        diagonal, rest = rows
        rest = _matmul(_inverse(diagonal), rest)
        twice, count = jnp.concatenate([rest, rest], -1), rest.shape[-1]
        before, after = (
            jax.lax.dynamic_slice_in_dim(twice, start, count, -1) for start in (count - 2**level, 2**level)
        )
        before, after = _matmul(rest[:, :3], before), _matmul(rest[:, 3:6], after)
        rest = jnp.where(column < 3, -before, jnp.where(column < 6, -after, rest - before - after))
        return jnp.subtract(identity, before[:, 3:6] + after[:, :3]), rest

    rounds = min(2 * b.shape[-1] - 1, reach).bit_length()
    identity, column = (
        x.reshape(*x.shape, *[1] * (b.ndim - 2)) for x in (np.eye(3, dtype=b.dtype), np.arange(7)[None])
    )
    diagonal, *rest = (x + jnp.zeros_like(b + m.diagonal[:, :1]) for x in (m.diagonal, m.lower, m.upper, b))
    return jax.lax.fori_loop(0, rounds, eliminate, (diagonal, jnp.concatenate(rest, 1)))[1][:, 6:]


def _matvec(m: Tridiagonal, x: Array) -> Array:
    return total(_matmul(block, shifted(x, shift)) for block, shift in zip(m, (-1, 0, 1), strict=True))


def _transposed(m: Tridiagonal) -> Tridiagonal:
    return Tridiagonal(*(x.swapaxes(0, 1) for x in (shifted(m.upper, -1), m.diagonal, shifted(m.lower, 1))))


def _matmul(a: Array, b: Array) -> Array:
    return total(a[:, k, None] * b[None, k] for k in range(3))


def _inverse(m: Array) -> Array:
    """Return each block's inverse, or zero for a singular one."""
    tiled = jnp.tile(m, (2, 2, *[1] * (m.ndim - 2)))

    def minor(i: int, j: int) -> Array:
        return tiled[i : i + 3, j : j + 3]

    cofactors = minor(1, 1) * minor(2, 2) - minor(1, 2) * minor(2, 1)
    determinant = total(m[:1, k : k + 1] * cofactors[:1, k : k + 1] for k in range(3))
    return cofactors.swapaxes(0, 1) / jnp.where(determinant == 0, jnp.inf, determinant)
