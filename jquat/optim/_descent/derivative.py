"""How a minimum moves with the constants of its problem: so that the gradient there stays zero."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.errors import explaining_custom_vjp
from jquat._base.dense import norm, or_one, pseudoinverse, triangular
from jquat._base.implicit import implicit
from jquat._base.invalid import derivable_if, nan_unless
from jquat._base.sharing import computing_once
from jquat._base.tracing import Traced
from jquat.optim._descent.problem import End, Problem, cost_of
from jquat.optim._status import Status

_NOISE = 2  # in eps, beside the largest curvature
_SECOND = "so a solution has no derivative. For diffrax, use adjoint=diffrax.DirectAdjoint()"


def differentiable(posed: Callable[..., Problem], function: Traced, end: End) -> Any:
    """Return the state and the cost of `end`, with their derivatives in the constants of `function`."""

    def conditions(found: Any, function: Traced, _: Any) -> tuple[Array, Array]:
        _, gradient, _, _, cost = _expansion(posed(function, found[0]), found[0])
        return gradient, cost

    def newton_step(found: Any, changes: tuple[Array, Array], function: Traced, _: Any) -> Any:
        basis, _, hessian, cutoff, _ = _expansion(problem := posed(function, found[0]), found[0])
        inverse = pseudoinverse(hessian, cutoff)
        return problem.chart.change(found[0], -basis @ (inverse @ changes[0])), changes[1]

    solved = implicit(lambda _, found: found, conditions, newton_step)
    return derivable_if(
        end.status == Status.CONVERGED,
        lambda function: nan_unless(jnp.isfinite(end.cost), solved(function, (end.x, end.cost))),
        function,
    )


def _expansion(problem: Problem, x: Any) -> tuple[Array, Array, Array, Array, Array]:
    """Return a basis in which the Hessian is well conditioned, and the gradient and the Hessian in that basis.

    Then comes the relative curvature below which a direction is free, as in a redundant chain, and last the cost.
    """
    chart, (_, value, slope) = problem.chart, problem.linearised(x)
    weights = value if value.ndim else 1
    with explaining_custom_vjp(_SECOND):
        hessian = jax.hessian(lambda delta: jnp.sum(weights * problem.value_at(x, delta)))
        curvature = computing_once(hessian)(problem.zero(x))
    gradient, jacobian = (value @ slope, slope) if value.ndim else (slope, jnp.zeros_like(slope)[None])

    columns, fixed, bent = jax.lax.stop_gradient((norm(jacobian), jacobian, curvature))
    sizes = chart.shared(jnp.hypot(columns, jnp.sqrt(jnp.abs(jnp.diagonal(bent)))))
    real = sizes > jnp.where(chart.is_angle, _NOISE * problem.eps * jnp.where(chart.is_angle, sizes, 0).max(), 0)
    basis = jnp.diag(jnp.where(real, 1 / or_one(sizes), 0))
    if value.ndim:  # Forming JᵀJ would square the condition number. So the basis comes from J, and multiplies it first.
        _, singular, axes = jnp.linalg.svd(triangular(jnp.vstack([fixed @ basis, 0 * basis])))
        sizes = jnp.sqrt(singular**2 + jnp.abs(basis @ bent @ basis).max())
        basis = basis @ axes.T @ jnp.diag(jnp.where(sizes > _NOISE * problem.eps * sizes.max(), 1 / or_one(sizes), 0))
    whitened = jacobian @ basis
    # What is left of the gradient gives a free turn a false curvature, of about its square.
    turning = jnp.where(jnp.outer(chart.is_angle, chart.is_angle), jnp.abs(bent), 0).max()
    torque = norm(jnp.where(chart.is_angle, jax.lax.stop_gradient(gradient), 0))
    ratio = jnp.where(turning > 0, torque / or_one(turning), 0)
    cutoff = _NOISE * problem.eps + jnp.minimum(2 * ratio, 0.1) ** 2
    hessian = whitened.T @ whitened + basis.T @ curvature @ basis
    return basis, value @ whitened if value.ndim else gradient @ basis, hessian, cutoff, cost_of(value)
