"""Linear systems that are tridiagonal in 3×3 blocks, as a spline's are.

A series of blocks is one array, `(3, 3, ..., N)`. That keeps the program small, and vectorises along the series.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.vectors import Vector, total


class Tridiagonal(NamedTuple):
    """Row n holds the blocks that multiply x[n - 1], x[n] and x[n + 1]. Those that reach past an end are zero."""

    lower: Array
    diagonal: Array
    upper: Array


def stacked(m: Vector) -> Array:
    """Return a series of matrices as one array."""
    flat = jnp.stack(jnp.broadcast_arrays(*jax.tree.leaves(m)))
    return flat.reshape(3, 3, *flat.shape[1:])


def solve_tridiagonal(m: Tridiagonal, b: Vector) -> Vector:
    """Return the x with m x = b. Each row's influence must about halve, or fall faster, from row to row."""
    column = jnp.stack(jnp.broadcast_arrays(*b))[:, None]
    x = jax.lax.custom_linear_solve(
        lambda x: _times(m, x), column, lambda _, b: _reduce(m, b), lambda _, b: _reduce(_transposed(m), b)
    )
    return Vector(*x[:, 0])


def _reduce(m: Tridiagonal, b: Array) -> Array:
    """Solve by parallel cyclic reduction: each round doubles the distance between the rows that are coupled."""

    def eliminate(level: Array, rows: tuple[Array, ...]) -> tuple[Array, ...]:
        lower, diagonal, upper, b = rows
        inverse = _inverse(diagonal)
        lower, upper, b = (_product(inverse, x) for x in (lower, upper, b))
        before, after = ([jnp.roll(x, sign * 2**level, -1) for x in (lower, upper, b)] for sign in (1, -1))
        return (
            -_product(lower, before[0]),
            identity - _product(lower, before[1]) - _product(upper, after[0]),
            -_product(upper, after[1]),
            b - _product(lower, before[2]) - _product(upper, after[2]),
        )

    # Rows further apart than a number has bits are coupled by less than rounding.
    rounds = min(b.shape[-1] - 1, jnp.finfo(b.dtype).nmant).bit_length()
    identity = jnp.eye(3, dtype=b.dtype).reshape(3, 3, *[1] * (b.ndim - 2))
    zero = jnp.zeros_like(b + m.diagonal[:, :1])
    _, diagonal, _, b = jax.lax.fori_loop(0, rounds, eliminate, tuple(x + zero for x in (*m, b)))
    return _product(_inverse(diagonal), b)


def _times(m: Tridiagonal, x: Array) -> Array:
    return total(_product(block, jnp.roll(x, shift, -1)) for block, shift in zip(m, (1, 0, -1), strict=True))


def _transposed(m: Tridiagonal) -> Tridiagonal:
    return Tridiagonal(*(x.swapaxes(0, 1) for x in (jnp.roll(m.upper, 1, -1), m.diagonal, jnp.roll(m.lower, -1, -1))))


def _product(a: Array, b: Array) -> Array:
    return total(a[:, k, None] * b[None, k] for k in range(3))


def _inverse(m: Array) -> Array:
    """Return each block's inverse, or zero for a singular one."""

    def minor(i: int, j: int) -> Array:
        return jnp.roll(m, (-i, -j), (0, 1))

    cofactors = minor(1, 1) * minor(2, 2) - minor(1, 2) * minor(2, 1)
    determinant = total(m[:1, k : k + 1] * cofactors[:1, k : k + 1] for k in range(3))
    return cofactors.swapaxes(0, 1) / jnp.where(determinant == 0, jnp.inf, determinant)
