"""Units for a default solver, whose first step, damping and tolerances assume numbers of about 1."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree

from jquat._base.vectors import Number
from jquat._groups.kinds import each
from jquat.optim._problem import Problem

_GAIN = 100.0  # Levenberg-Marquardt starts with a damping of 1, which should be small beside JᵀJ


class Scaling(NamedTuple):
    """The solver sees y = offset + δ / unit, and the objective as gain × its value / size.

    The offset gives y the state's own resolution. At a minimum, a solver shrinks its step until y no longer changes.
    """

    offset: Number
    unit: Number
    size: Number
    gain: float


UNSCALED = Scaling(0.0, 1.0, 1.0, 1.0)


def scaling_at(problem: Problem, x: Any, constants: Any) -> Scaling:
    is_angle = problem.is_angle(x)
    # For a plain number, this is its own magnitude.
    magnitude = jnp.abs(ravel_pytree(each("minus_jacobian", problem.groups, x, x))[0])
    if problem.squares:
        # As Marquardt did, measure each number by its column of the Jacobian.
        size = _or_one(jnp.linalg.norm(problem.objective(problem.zero, x, constants)))
        columns = jnp.linalg.norm(jax.jacfwd(problem.objective)(problem.zero, x, constants) / size, axis=0)
        return Scaling(1.0, jnp.where(is_angle, 1, jnp.maximum(1 / _or_one(columns), magnitude)), size, _GAIN)
    # L-BFGS ignores a step whose curvature is below eps, so its unit is very small.
    value, gradient = jax.value_and_grad(problem.objective)(problem.zero, x, constants)
    size, unit = _or_one(jnp.abs(gradient).max()), float(jnp.finfo(value.dtype).eps)
    resolution = jnp.where(is_angle, 1, jnp.maximum(magnitude, jnp.minimum(_or_one(jnp.abs(value) / size), 1)))
    return Scaling(resolution / unit, unit, size, unit**-2)


def _or_one(x: jax.Array) -> jax.Array:
    return jnp.where(x > 0, x, 1)
