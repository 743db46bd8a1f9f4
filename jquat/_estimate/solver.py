"""The rotation R that maximises tr(RᵀM): the one solver behind nearest rotations, means and Wahba's problem."""

from functools import reduce

import jax
import jax.numpy as jnp
from jax import Array
from jax.ad_checkpoint import checkpoint_name

from jquat._base.iteration import SOLUTION
from jquat._base.matrices import entries, plus_identity, product, solve_symmetric, trace, transpose
from jquat._base.packing import alike
from jquat._base.vectors import Vector, dot
from jquat._rotation.algebra import upper
from jquat._rotation.matrix import largest_row, outer_product, to_matrix
from jquat._tangent.difference import derivative
from jquat._tangent.jacobians import vee

_UPPER = [(i, j) for i in range(4) for j in range(i, 4)]


def best_rotation(m: Vector) -> tuple[Vector, Array]:
    """Return the quaternion, with w ≥ 0, for `m` of any size, and whether `m` is other than zero.

    In a tie it is one of the best, and its gradient leaves out the directions that the tie leaves free.
    """
    size = reduce(jnp.maximum, entries(jax.lax.stop_gradient(m)).map(jnp.abs))
    nonzero = size >= jnp.finfo(size.dtype).tiny
    return _solved(m / jnp.where(size == 0, 1, size)), nonzero


@jax.custom_jvp
def _solved(m: Vector) -> Vector:
    # tr(RᵀM) is a quadratic form in q, so q is its leading eigenvector. The shift makes the form positive,
    # and each squaring then doubles the leader's lead, until any lead above rounding is complete.
    shift = jnp.sqrt(3 * dot(entries(m), entries(m)) + 0.25)
    form = plus_identity(outer_product(m), shift - 1)
    rounds = jnp.finfo(shift.dtype).nmant
    power = jax.lax.fori_loop(0, rounds, lambda _, part: _squared(part), list(alike([form[i][j] for i, j in _UPPER])))
    return upper(largest_row(_symmetric(power)))


def _squared(triangle: list[Array]) -> list[Array]:
    form = _symmetric(triangle)
    scale = 1 / trace(form) ** 2
    return [dot(form[i], form[j]) * scale for i, j in _UPPER]


def _symmetric(triangle: list[Array]) -> Vector:
    entry = dict(zip(_UPPER, triangle, strict=True))
    return Vector(*(Vector(*(entry[min(i, j), max(i, j)] for j in range(4))) for i in range(4)))


@_solved.defjvp
def _solved_jvp(primals: tuple[Vector], tangents: tuple[Vector]) -> tuple[Vector, Vector]:
    # At the optimum S = RᵀM is symmetric. Keeping it so is regular even where eigenvalues repeat.
    q = Vector.of(checkpoint_name(_solved(*primals).array(), SOLUTION))
    back = transpose(to_matrix(q))
    s = product(back, *primals)
    turn, _ = solve_symmetric(plus_identity(-s, trace(s)), 2 * vee(product(back, *tangents)))
    return q, derivative(q, turn)
