"""Running an optimistix solver on a state, in tangent coordinates that move with it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optimistix as optx
from jax import Array

from jquat._groups.kinds import each
from jquat.optim._problem import Problem
from jquat.optim._scaling import UNSCALED, scaling_at

_LARGEST_TURN = 1.5  # radians about any one axis, before the coordinates are centred again
_TOLERANCE = 8  # in eps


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
        final, aux, stats = self.solver.postprocess(fn, y, aux, args, options, state[0], *rest)
        return jnp.where(state[2], y, final), aux, stats


class _InterruptedMinimiser(_Interrupted, optx.AbstractMinimiser): ...  # type: ignore[misc]


class _InterruptedLeastSquares(_Interrupted, optx.AbstractLeastSquaresSolver): ...  # type: ignore[misc]


class _Progress(NamedTuple):
    x: Any
    steps: Array
    running: Array
    settled: Array  # the last run ended by the solver's own test


def closure_converted(function: Callable[[Any], Array], x: Any) -> tuple[Callable[[Any, Any], Array], Any]:
    """Return `function` with a second argument for the arrays that it closes over, and those arrays."""
    constants, static = eqx.partition(eqx.filter_closure_convert(function, x), eqx.is_array)
    return lambda x, constants: eqx.combine(constants, static)(x), constants


def iterate(problem: Problem, x0: Any, constants: Any, solver: Any, max_steps: int) -> tuple[Any, Array, Array]:
    """Return the state that `solver` reaches, its steps, and whether it converged.

    The solver starts again from where it is each time that it has turned far. A default solver also does so when it
    stops, with a fresh scaling, and has converged only if that gains nothing: small steps alone may mean a bad scaling.
    """
    eps = max(float(jnp.finfo(leaf.dtype).eps) for leaf in jax.tree.leaves(x0))
    is_default, is_angle = solver is None, problem.is_angle(x0)
    if is_default:
        tolerance = _TOLERANCE * eps
        solver = (optx.LevenbergMarquardt if problem.squares else optx.LBFGS)(tolerance, tolerance)
    interrupted: Any = _InterruptedMinimiser if isinstance(solver, optx.AbstractMinimiser) else _InterruptedLeastSquares
    # How many trials a fresh run needs to show that it can move. A line search only halves its step at each.
    patience = 6 if problem.squares else jnp.finfo(problem.zero.dtype).nmant

    def run(before: _Progress) -> _Progress:
        scaling = scaling_at(problem, before.x, constants) if is_default else UNSCALED
        start = jnp.asarray(scaling.offset + problem.zero, float)  # optimistix's step sizes have JAX's default dtype

        def as_delta(y: Array) -> Array:
            return scaling.unit * (y - start).astype(problem.zero.dtype)

        def has_moved(y: Array) -> Array:
            return (jnp.abs(y - start) > 4 * _TOLERANCE * eps * jnp.abs(start)).any()

        def stop(y: Array, taken: Array) -> Array:
            far = (jnp.abs(is_angle * as_delta(y)) > _LARGEST_TURN).any()
            return far | (before.steps + taken >= max_steps) | (before.settled & (taken >= patience) & ~has_moved(y))

        def objective(y: Array, _: None) -> Array:
            return (problem.objective(as_delta(y), before.x, constants) / scaling.size * scaling.gain).astype(y.dtype)

        solve: Any = optx.least_squares if problem.squares else optx.minimise
        solution = solve(objective, interrupted(solver, stop), start, max_steps=None, throw=False)
        _, taken, stopped = solution.state
        x, succeeded = problem.moved(before.x, as_delta(solution.value)), solution.result == optx.RESULTS.successful
        if not is_default:
            return _Progress(x, before.steps + taken, succeeded & stopped, succeeded & ~stopped)
        old, new = (problem.cost(problem.zero, state, constants) for state in (before.x, x))
        confirmed = before.settled & ~(has_moved(solution.value) & (old - new > _TOLERANCE * eps * jnp.abs(old)))
        return _Progress(x, before.steps + taken, succeeded & ~confirmed, confirmed | (succeeded & ~stopped))

    start = _Progress(
        each("normalize", problem.groups, x0), jnp.zeros((), jnp.int32), jnp.array(True), jnp.array(False)
    )
    end = jax.lax.while_loop(lambda now: now.running & (now.steps < max_steps), run, start)
    return end.x, end.steps, end.settled & ~end.running
