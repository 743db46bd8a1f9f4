"""The rotation R that maximises tr(RᵀM): the one solver behind nearest rotations, means and Wahba's problem."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.length import has_reciprocal
from jquat._base.matrices import entries, plus_identity, product, solve_symmetric, trace, transpose
from jquat._base.recomputing import kept
from jquat._base.vectors import Vector, dot, largest
from jquat._rotation.algebra import upper
from jquat._rotation.matrix import largest_row, quaternion_products, to_matrix
from jquat._tangent.difference import derivative
from jquat._tangent.jacobians import vee

_UPPER = [(i, j) for i in range(4) for j in range(i, 4)]


def best_rotation(m: Vector) -> tuple[Vector, Array]:
    """Return the quaternion, with w ≥ 0, for `m` of any size, and whether `m` is far enough from 0 and inf.

    In a tie it is one of the best, and its gradient leaves out the directions that the tie leaves free.
    """
    size = largest(m)
    return _solved(m / jnp.where(size == 0, 1, size)), has_reciprocal(size)


@jax.custom_jvp
def _solved(m: Vector) -> Vector:
    # tr(RᵀM) is a quadratic form in q, so q is its leading eigenvector. The shift makes it lead in size too,
    # and each squaring then doubles the leader's lead, until any lead above rounding is complete.
    shift = 0.75 * jnp.sqrt(jnp.maximum(dot(entries(m), entries(m)), 1))
    form = plus_identity(quaternion_products(m), shift - 1)
    rounds = jnp.finfo(shift.dtype).nmant // 2
    triangle = _packed([form[i][j] for i, j in _UPPER])
    return upper(largest_row(_symmetric(jax.lax.fori_loop(0, rounds, _fourth_power, triangle))))


def _fourth_power(_: Array, packed: list[Array]) -> list[Array]:
    form = _symmetric(packed)
    return _squared(_symmetric(_squared(form, 1 / trace(form) ** 2)))


def _squared(form: Vector, scale: Any = 1) -> list[Array]:
    return _packed([dot(form[i], form[j]) * scale for i, j in _UPPER])


def _packed(triangle: list[Array]) -> list[Array]:
    """Return a symmetric matrix's ten entries in arrays narrow enough to vectorise."""
    return [Vector(*part).array() for part in (triangle[:4], triangle[4:8], triangle[8:])]


def _symmetric(packed: list[Array]) -> Vector:
    entry = dict(zip(_UPPER, (x for part in packed for x in Vector.of(part)), strict=True))
    return Vector(*(Vector(*(entry[min(i, j), max(i, j)] for j in range(4))) for i in range(4)))


@_solved.defjvp
def _solved_jvp(primals: tuple[Vector], tangents: tuple[Vector]) -> tuple[Vector, Vector]:
    # At the optimum S = RᵀM is symmetric. Keeping it so is regular even where eigenvalues repeat.
    q = kept(_solved(*primals))
    back = transpose(to_matrix(q))
    s = product(back, *primals)
    turn, _ = solve_symmetric(plus_identity(-s, trace(s)), 2 * vee(product(back, *tangents)).stored())
    return q, derivative(q, turn)
