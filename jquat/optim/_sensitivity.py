"""How a minimum moves with the constants of its problem: so that the gradient there stays zero."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.implicit import implicit
from jquat._groups.kinds import each
from jquat.optim._problem import Problem

_NOISE = 2  # in eps, beside the largest curvature


def differentiable(problem: Problem, minimum: Any, constants: Any) -> Any:
    """Return `minimum`, with its derivatives in `constants`."""

    def gradient(x: Any, constants: Any, _: Any) -> Array:
        with jax.default_matmul_precision("highest"):
            return _expansion(problem, x, constants)[1]

    def newton_step(x: Any, change: Array, constants: Any, _: Any) -> Any:
        with jax.default_matmul_precision("highest"):
            basis, _, hessian, cutoff = _expansion(problem, x, constants)
            inverse = jnp.linalg.pinv(hessian, rtol=cutoff, hermitian=True)
            return each("plus_jacobian", problem.groups, x, problem.unravel(-basis @ (inverse @ change)))

    return implicit(lambda _, x: x, gradient, newton_step)(constants, minimum)


def _expansion(problem: Problem, x: Any, constants: Any) -> tuple[Array, Array, Array, Array]:
    """Return a basis in which the Hessian is well conditioned, and the gradient and the Hessian in that basis.

    Last comes the relative curvature below which the cost leaves a direction free, as it does in a redundant chain.
    """
    objective, zero = partial(problem.objective, x=x, constants=constants), problem.zero
    is_angle = problem.is_angle(x)

    def scales_for(curvatures: Array) -> Array:
        # Angles share one unit. Plain numbers each have their own.
        return _inverse_roots(jnp.where(is_angle, (is_angle * curvatures).max(), curvatures))

    def cutoff(gradient: Array, curvature: Array) -> Array:
        # What is left of the gradient gives a free turn a false curvature, of about its square.
        ratio = jnp.linalg.norm(is_angle * gradient) * _inverse_roots(curvature[None])[0] ** 2
        return jax.lax.stop_gradient(_NOISE * jnp.finfo(zero.dtype).eps + jnp.minimum(2 * ratio, 0.1) ** 2)

    if not problem.squares:
        gradient, hessian = jax.grad(objective)(zero), jax.hessian(objective)(zero)
        diagonal = jnp.abs(jnp.diagonal(hessian))
        basis = jnp.diag(scales_for(diagonal))
        return basis, basis @ gradient, basis @ hessian @ basis, cutoff(gradient, (is_angle * diagonal).max())

    # Forming JᵀJ would square the condition number. So the basis comes from J, and J is multiplied by it first.
    residuals, jacobian = objective(zero), jax.jacfwd(objective)(zero)
    curvature = jax.hessian(lambda delta: residuals @ objective(delta))(zero)
    scales = jnp.diag(scales_for(jnp.sum(jacobian**2, 0) + jnp.abs(jnp.diagonal(curvature))))
    padded = jnp.vstack([jax.lax.stop_gradient(jacobian) @ scales, jnp.diag(zero)])  # to at least n rows
    _, singular, axes = jnp.linalg.svd(padded, full_matrices=False)
    basis = scales @ axes.T @ jnp.diag(_inverse_roots(singular**2 + jnp.abs(scales @ curvature @ scales).max()))
    whitened, turning = jacobian @ basis, jnp.abs(curvature * jnp.outer(is_angle, is_angle)).max()
    hessian = whitened.T @ whitened + basis.T @ curvature @ basis
    return basis, residuals @ whitened, hessian, cutoff(residuals @ jacobian, turning)


def _inverse_roots(curvatures: Array) -> Array:
    """Return 1 / √curvatures as constants, or 0 for those that are only rounding beside the largest."""
    curvatures = jax.lax.stop_gradient(curvatures)
    real = curvatures > (_NOISE * float(jnp.finfo(curvatures.dtype).eps)) ** 2 * curvatures.max()
    return jnp.where(real, jax.lax.rsqrt(jnp.where(real, curvatures, 1)), 0)
