"""The Karcher mean: the attitude from which the samples' rotation vectors sum to zero."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.iteration import converge
from jquat._base.matrices import solve_symmetric, transpose
from jquat._base.sequences import take
from jquat._base.vectors import Vector, dot
from jquat._rotation.algebra import upper
from jquat._tangent.difference import derivative, minus, plus
from jquat._tangent.jacobians import left_jacobian_inv


@jax.custom_jvp
def karcher_mean(q: Vector, shares: Array, start: Vector) -> Vector:
    """Descend from `start`. The samples run along the last axis, and their `shares` sum to 1."""

    def descend(center: Vector) -> tuple[Vector, Array]:
        pull = _pull(q, shares, center)
        return plus(center, pull), jnp.sqrt(dot(pull, pull))

    return upper(take(converge(descend, take(start, None)), 0))


@karcher_mean.defjvp
def _karcher_mean_jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Vector, Vector]:
    # The mean moves so that the pull stays zero.
    q, shares, _ = primals
    mean = karcher_mean(*primals)
    center = take(mean, None)
    _, dpull = jax.jvp(lambda q, shares: _pull(q, shares, center), (q, shares), tangents[:2])
    stiffness = _weighted(left_jacobian_inv(minus(q, center)), shares)
    turn, _ = solve_symmetric((stiffness + transpose(stiffness)) / 2, dpull)
    return mean, derivative(mean, take(turn, 0))


def _pull(q: Vector, shares: Array, center: Vector) -> Vector:
    return _weighted(minus(q, center), shares)


def _weighted(terms: Vector, shares: Array) -> Vector:
    return terms.map(lambda part: (shares * part).sum(-1, keepdims=True))
