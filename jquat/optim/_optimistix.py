"""Running an optimistix solver on a state, in tangent coordinates that move with it."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import optimistix as optx
from jax import Array
from jax.flatten_util import ravel_pytree

from jquat._base.implicit import implicit
from jquat._base.invalid import gradient_only_where
from jquat._groups.kinds import each

_LARGEST_TURN = 1.5  # radians about any one axis, before the coordinates are centred again
_TOLERANCE = 8  # in eps
_GAIN = 30.0  # Levenberg-Marquardt starts with a damping of 1, which should be small beside JᵀJ


class _Interrupted(eqx.Module):
    """A solver that also stops when `stop(y, steps)` says so."""

    solver: Any
    stop: Callable[[Array, Array], Array]
    rtol = property(lambda self: self.solver.rtol)
    atol = property(lambda self: self.solver.atol)
    norm = property(lambda self: self.solver.norm)

    def init(self, *args: Any) -> Any:
        return self.solver.init(*args), jnp.zeros((), jnp.int32), jnp.array(False)

    def step(self, fn: Any, y: Array, args: Any, options: Any, state: Any, tags: Any) -> Any:
        y, inner, aux = self.solver.step(fn, y, args, options, state[0], tags)
        return y, (inner, state[1] + 1, self.stop(y, state[1] + 1)), aux

    def terminate(self, fn: Any, y: Array, args: Any, options: Any, state: Any, tags: Any) -> Any:
        finished, result = self.solver.terminate(fn, y, args, options, state[0], tags)
        return finished | state[2], result

    def postprocess(self, fn: Any, y: Array, aux: Any, args: Any, options: Any, state: Any, *rest: Any) -> Any:
        return self.solver.postprocess(fn, y, aux, args, options, state[0], *rest)


class _InterruptedMinimiser(_Interrupted, optx.AbstractMinimiser): ...  # type: ignore[misc]


class _InterruptedLeastSquares(_Interrupted, optx.AbstractLeastSquaresSolver): ...  # type: ignore[misc]


def solve(
    function: Callable[[Any], Array], x0: Any, groups: Any, solver: Any, max_steps: int, *, squares: bool
) -> tuple[Any, Array, Array, Array]:
    """Minimise `function`, or half its sum of `squares`. Return x, the cost, the steps and whether it converged."""
    zero, unravel = ravel_pytree(each("zero", groups, x0))
    # What `function` closes over becomes explicit, so that its derivative can bypass the iterations.
    constants, static = eqx.partition(eqx.filter_closure_convert(function, x0), eqx.is_array)

    def objective(delta: Array, x: Any, constants: Any) -> Array:
        return eqx.combine(constants, static)(each("plus", groups, x, unravel(delta))).astype(zero.dtype)

    def cost(delta: Array, x: Any, constants: Any) -> Array:
        value = objective(delta, x, constants)
        return jnp.sum(value * value) / 2 if squares else value

    def gradient(x: Any, constants: Any, _: Any) -> Array:
        return jax.grad(cost)(zero, x, constants)

    def newton_step(x: Any, residual: Array, constants: Any, _: Any) -> Any:
        step = -_pseudo_solve(jax.hessian(cost)(zero, x, constants), residual)
        return each("plus_jacobian", groups, x, unravel(step))

    fixed = jax.lax.stop_gradient(constants)
    x, steps, converged = _iterate(
        lambda delta, x: objective(delta, x, fixed), jax.lax.stop_gradient(x0), groups, solver, max_steps, squares
    )
    valid = jnp.isfinite(cost(zero, x, fixed))
    constants = gradient_only_where(valid, constants)
    x = implicit(lambda _, x: x, gradient, newton_step)(constants, x)
    return x, cost(zero, x, constants), steps, converged & valid


def _iterate(
    objective: Callable[[Array, Any], Array], x0: Any, groups: Any, solver: Any, max_steps: int, squares: bool
) -> tuple[Any, Array, Array]:
    """Run `solver`, and start it again from where it is each time that it has turned far."""
    zero, unravel = ravel_pytree(each("zero", groups, x0))
    is_angle = ravel_pytree(each("angle_mask", groups, x0))[0]
    is_default = solver is None
    if is_default:
        tolerance = _TOLERANCE * float(jnp.finfo(zero.dtype).eps)
        solver = (optx.LevenbergMarquardt if squares else optx.LBFGS)(tolerance, tolerance)
    interrupted: Any = _InterruptedMinimiser if isinstance(solver, optx.AbstractMinimiser) else _InterruptedLeastSquares

    def as_delta(y: Array) -> Array:
        # The solver sees y = 1 + δ. At a minimum a line search shrinks its step until y no longer changes, which
        # from y = 0 would take hundreds of steps. y has JAX's default dtype, as optimistix's own step sizes have.
        return (y - 1).astype(zero.dtype)

    def run(state: Any) -> Any:
        x, steps, *_ = state
        scale = _scale(lambda delta: objective(delta, x), zero, squares) if is_default else 1

        def stop(y: Array, taken: Array) -> Array:
            return (jnp.abs(is_angle * as_delta(y)) > _LARGEST_TURN).any() | (steps + taken >= max_steps)

        solution: Any = (optx.least_squares if squares else optx.minimise)(
            lambda y, _: (scale * objective(as_delta(y), x)).astype(y.dtype),
            interrupted(solver, stop),
            jnp.ones(zero.shape),
            max_steps=None,
            throw=False,
        )
        _, taken, stopped = solution.state
        succeeded = solution.result == optx.RESULTS.successful
        x = each("plus", groups, x, unravel(as_delta(solution.value)))
        return x, steps + taken, succeeded & stopped, succeeded & ~stopped

    start = each("normalize", groups, x0), jnp.zeros((), jnp.int32), jnp.array(True), jnp.array(False)
    x, steps, _, converged = jax.lax.while_loop(lambda state: state[2] & (state[1] < max_steps), run, start)
    return x, steps, converged


def _scale(objective: Callable[[Array], Array], zero: Array, squares: bool) -> Array:
    """Return a factor that makes the first step and the tolerances independent of the objective's units."""
    value, linear = jax.linearize(objective, zero)
    (gradient,) = jax.linear_transpose(linear, zero)(value if squares else jnp.ones_like(value))
    size = jnp.abs(gradient).max()
    size = jnp.abs(linear(gradient / jnp.where(size > 0, size, 1))).max() / _GAIN if squares else size
    return 1 / jnp.where(size > 0, size, 1)


def _pseudo_solve(hessian: Array, b: Array) -> Array:
    """Solve, leaving out the directions that the cost leaves free, as a redundant chain's does."""
    diagonal = jax.lax.stop_gradient(jnp.abs(jnp.diagonal(hessian)))
    limits = jnp.finfo(diagonal.dtype)
    scale = jax.lax.rsqrt(jnp.maximum(diagonal, limits.eps * diagonal.max() + limits.tiny))
    with jax.default_matmul_precision("highest"):
        return scale * (jnp.linalg.pinv(hessian * jnp.outer(scale, scale), hermitian=True) @ (scale * b))
