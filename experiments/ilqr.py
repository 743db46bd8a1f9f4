"""Iterative LQR on a manifold, with limits on the inputs.

Each iteration linearises the dynamics and the residuals in the tangent space along the present trajectory, solves
that linear-quadratic problem backwards in time, and tries its answer at several step lengths.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

import jquat as jq

STEP_LENGTHS = 1.0, 0.5, 0.25, 0.1, 0.03, 0.01
TOLERANCE = 1e-4  # of the cost: a smaller gain ends the iteration
LEAST_DAMPING, MOST_DAMPING = 1e-4, 1e6
ACTIVE_SET_ROUNDS = 3


class Problem(NamedTuple):
    """Minimise the sum of ½ |residual(x, u, goal)|² over the steps. At the last state, u is the last input."""

    dynamics: Callable[[Array, Array], Array]
    residual: Callable[[Array, Array, Any], Array]
    kind: Any  # of the state, as in `jquat.manifold`
    lowest: float  # input
    highest: float


class Iterate(NamedTuple):
    states: Array  # (T + 1, ...)
    inputs: Array  # (T, m)
    cost: Array
    damping: Array
    iterations: Array
    done: Array


def start(problem: Problem, x0: Array, inputs: Array, goals: Any) -> Iterate:
    """Return the trajectory of the first guess. `goals` has one entry for each of the T + 1 states."""
    _, states = jax.lax.scan(lambda x, u: (problem.dynamics(x, u), x), x0, _padded(inputs))
    return Iterate(states, inputs, _cost(problem, states, inputs, goals), *map(jnp.array, (1.0, 0, False)))


def improve(problem: Problem, now: Iterate, goals: Any) -> Iterate:
    """Return the next iterate, or the same one if it is done."""
    offsets, gains = _backward_pass(problem, now, goals)
    trials = jax.vmap(lambda length: _forward_pass(problem, now, length * offsets, gains))(jnp.array(STEP_LENGTHS))
    costs = jax.vmap(lambda states, inputs: _cost(problem, states, inputs, goals))(*trials)
    best = jnp.argmin(jnp.where(jnp.isnan(costs), jnp.inf, costs))
    better = costs[best] < now.cost

    # A full step shows that the model is good, and a short or a failed one that it needs more damping.
    damping = jnp.maximum(now.damping * jnp.where(better, jnp.where(best < 2, 0.25, 2), 10), LEAST_DAMPING)
    done = (jnp.abs(now.cost - costs[0]) <= TOLERANCE * now.cost + 1e-9) & (now.damping <= 1) | (damping > MOST_DAMPING)
    kept = _choose(better, (trials[0][best], trials[1][best], costs[best]), now[:3])
    return _choose(now.done, now, Iterate(*kept, damping, now.iterations + 1, done))  # type: ignore[call-arg]


def _backward_pass(problem: Problem, now: Iterate, goals: Any) -> tuple[Array, Array]:
    """Return k and K for each step, such that the input should change by k + K minus(x, the present x)."""
    kinds, inputs = (problem.kind, "vector"), _padded(now.inputs)
    A, B = jax.vmap(jq.manifold.jacobian(problem.dynamics, kinds, problem.kind, (0, 1)))(now.states[:-1], now.inputs)
    r = jax.vmap(problem.residual)(now.states, inputs, goals)
    Rx, Ru = jax.vmap(jq.manifold.jacobian(problem.residual, kinds, argnums=(0, 1)))(now.states, inputs, goals)

    def recede(value: tuple[Array, Array], step: tuple[Array, ...]) -> tuple[Any, Any]:
        (Vx, Vxx), (u, A, B, r, Rx, Ru) = value, step
        Qx, Qu = Rx.T @ r + A.T @ Vx, Ru.T @ r + B.T @ Vx
        Qxx, Qux, Quu = Rx.T @ Rx + A.T @ Vxx @ A, Ru.T @ Rx + B.T @ Vxx @ A, Ru.T @ Ru + B.T @ Vxx @ B
        k, K = _limited_newton(Quu + now.damping * jnp.eye(len(u)), Qu, Qux, problem.lowest - u, problem.highest - u)
        Vx = Qx + K.T @ (Quu @ k + Qu) + Qux.T @ k
        Vxx = Qxx + K.T @ (Quu @ K + Qux) + Qux.T @ K
        return (Vx, (Vxx + Vxx.T) / 2), (k, K)

    last = Rx[-1].T @ r[-1], Rx[-1].T @ Rx[-1]
    return jax.lax.scan(recede, last, (now.inputs, A, B, r[:-1], Rx[:-1], Ru[:-1]), reverse=True)[1]


def _limited_newton(Quu: Array, Qu: Array, Qux: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Minimise the quadratic model within the limits. An input that presses on its limit gets no feedback."""
    k = jnp.zeros_like(Qu)
    for _ in range(ACTIVE_SET_ROUNDS):
        gradient = Qu + Quu @ k
        free = ~(((k <= low) & (gradient > 0)) | ((k >= high) & (gradient < 0)))
        reduced = jnp.where(free[:, None] & free, Quu, jnp.eye(len(k)))
        steps = -jnp.linalg.solve(reduced, free[:, None] * jnp.column_stack([gradient, Qux]))
        k = jnp.clip(k + steps[:, 0], low, high)
    return k, steps[:, 1:]


def _forward_pass(problem: Problem, now: Iterate, offsets: Array, gains: Array) -> tuple[Array, Array]:
    def advance(x: Array, step: tuple[Array, ...]) -> tuple[Array, Any]:
        reference, u, k, K = step
        u = jnp.clip(u + k + K @ jq.manifold.minus(x, reference, problem.kind), problem.lowest, problem.highest)
        return problem.dynamics(x, u), (x, u)

    last, (states, inputs) = jax.lax.scan(advance, now.states[0], (now.states[:-1], now.inputs, offsets, gains))
    return jnp.concatenate([states, last[None]]), inputs


def _cost(problem: Problem, states: Array, inputs: Array, goals: Any) -> Array:
    return jnp.sum(jax.vmap(problem.residual)(states, _padded(inputs), goals) ** 2) / 2


def _padded(inputs: Array) -> Array:
    return jnp.concatenate([inputs, inputs[-1:]])


def _choose(condition: Array, a: Any, b: Any) -> Any:
    return jax.tree.map(lambda x, y: jnp.where(condition, x, y), a, b)
