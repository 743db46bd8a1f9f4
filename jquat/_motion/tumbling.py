"""A rigid body's step without torque: the implicit midpoint rule, with an exact turn.

The body turns by Exp(h w), where w is the mean of the rates before and after. Its momentum turns back by the
same rotation, so the world momentum is kept. That turn is about w, so the energy is kept too.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.matrices import determinant, product, solve, times
from jquat._base.recomputing import kept
from jquat._base.vectors import Vector, cross, dot
from jquat._rotation.rotvec import from_rotvec
from jquat._tangent.jacobians import hat, right_jacobian

_LARGEST_TURN = 1.0  # radians per step


def half_change(omega: Vector, inertia: Vector, h: Array) -> tuple[Vector, Array]:
    """Return half of the step's change in `omega`, and whether the step is small enough to trust."""
    change = _solved(omega, inertia, h)
    fixed = jax.lax.stop_gradient((change, omega, inertia, h))
    return change, _is_trusted(*fixed)


@jax.custom_jvp
def _solved(omega: Vector, inertia: Vector, h: Array) -> Vector:
    def newton(_: Array, packed: Array) -> Array:
        change = Vector.of(packed)
        return (change - solve(_slope(change, omega, inertia, h), _residual(change, omega, inertia, h))).array()

    guess = solve(inertia, cross(times(inertia, omega), omega)) * (h / 2)
    return Vector.of(jax.lax.fori_loop(0, 3 if h.dtype == jnp.float32 else 5, newton, guess.array()))


@_solved.defjvp
def _solved_jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Vector, Vector]:
    # The solution moves so that the residual stays zero.
    change = kept(_solved(*primals))
    _, dresidual = jax.jvp(partial(_residual, change), primals, tangents)
    return change, -solve(_slope(change, *primals), dresidual.stored()).stored()


def _momentum_change(change: Vector, omega: Vector, inertia: Vector, h: Array) -> Vector:
    """Return Exp(-h w) m - m for the body momentum m, without the subtraction and its rounding."""
    turn = from_rotvec(h * (omega + change))
    across = 2 * cross(turn[1:], times(inertia, omega))
    return (cross(turn[1:], across) - turn[0] * across).stored()


def _residual(change: Vector, omega: Vector, inertia: Vector, h: Array) -> Vector:
    return times(inertia, change) - _momentum_change(change, omega, inertia, h) / 2


def _slope(change: Vector, omega: Vector, inertia: Vector, h: Array) -> Vector:
    """Return the derivative of the residual in `change`."""
    momentum = times(inertia, omega) + _momentum_change(change, omega, inertia, h)
    return inertia - product(hat(momentum * (h / 2)), right_jacobian(h * (omega + change)))


def _is_trusted(change: Vector, omega: Vector, inertia: Vector, h: Array) -> Array:
    before, after, residual = h * omega, h * (omega + 2 * change), h * _residual(change, omega, inertia, h)
    turn_sq = jnp.maximum(dot(before, before), dot(after, after))
    eps = jnp.finfo(h.dtype).eps
    converged = dot(residual, residual) <= (64 * eps) ** 2 * turn_sq
    # This ratio is about 1 + (h ν / 2)², for the rate ν at which the axis wobbles.
    wobble = determinant(_slope(change, omega, inertia, h)) / determinant(inertia)
    return (turn_sq <= (_LARGEST_TURN * (1 + 8 * eps)) ** 2) & converged & (jnp.abs(wobble - 0.75) < 0.5)
