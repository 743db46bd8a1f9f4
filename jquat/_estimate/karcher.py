"""The Karcher mean: the attitude from which the samples' rotation vectors sum to zero."""

import jax.numpy as jnp
from jax import Array

from jquat._base.implicit import implicit
from jquat._base.iteration import converge
from jquat._base.length import replace_invalid
from jquat._base.matrices import Unpacked, solve_symmetric, transpose
from jquat._base.sequences import take
from jquat._base.vectors import Vector, dot
from jquat._rotation.algebra import unit_with_positive_w
from jquat._rotation.rotvec import scaled_log
from jquat._tangent.difference import derivative, plus, relative
from jquat._tangent.jacobians import left_jacobian_inv


def karcher_mean(q: Vector, shares: Array, start: Vector) -> Vector:
    """Descend from `start`. The samples are valid and run along the last axis, and their `shares` sum to 1."""
    return implicit(_descend, _residual, _newton_step)(q, shares, start)


def _descend(q: Vector, shares: Array, start: Vector) -> Vector:
    def update(center: Vector) -> tuple[Vector, Array]:
        step = _residual(center, q, shares)
        return plus(center, step), jnp.sqrt(dot(step, step))

    return unit_with_positive_w(converge(update, start))


def _residual(center: Vector, q: Vector, shares: Array, *_: Vector) -> Vector:
    return _weighted(_offsets(center, q), shares)


def _newton_step(center: Vector, residual: Vector, q: Vector, shares: Array, _: Vector) -> Vector:
    jacobian = _weighted(left_jacobian_inv(_offsets(center, q)), shares)
    hessian = (jacobian + transpose(jacobian)) / 2
    return derivative(replace_invalid(center)[0], solve_symmetric(hessian, residual))


def _offsets(center: Vector, q: Vector) -> Vector:
    """Return `minus(q, center)`. A center that has not converged gets a stand-in, to keep NaN out of gradients."""
    return scaled_log(relative(q, take(replace_invalid(center)[0], None)))


def _weighted(terms: Unpacked, shares: Array) -> Unpacked:
    return terms.map(lambda part: (shares * part).sum(-1))
