"""The linear-quadratic problem, by Riccati's recursion.

A step's variables are w = (u, x, 1), and the last state's are (x, 1). With that 1, one symmetric matrix holds a cost's
Hessian and gradient, and one matrix holds the dynamics and their offset. So a step is two products and an elimination.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._base.dense import apply, small_product
from jquat._base.iteration import varying_like

_UNROLLED = 8  # pivots


class Quadratic(NamedTuple):
    """Minimise Σ ½ wᵀ costs[t] w + ½ wᵀ final w, where the next (x, 1) is dynamics[t] w."""

    costs: Array  # (T, m + n + 1, m + n + 1)
    dynamics: Array  # (T, n + 1, m + n + 1)
    final: Array  # (n + 1, n + 1)


class Policy(NamedTuple):
    gains: Array  # (T, m, n + 1): the best u is gains[t] @ (x, 1)
    values: Array  # (T, n + 1, n + 1): the cost to go from the next state, as a quadratic form
    start: Array  # (n + 1,): the best first (x, 1)
    convex: Array  # whether every pivot was positive, so that this is a minimum


def backward(problem: Quadratic, free: np.ndarray, damping: Array, start_damping: Array) -> Policy:
    """Return the best policy, with the first x at zero but where it is `free`. The dampings are added to diagonals."""
    m, extra = problem.costs.shape[1] - len(problem.final), jnp.diag(jnp.pad(damping, (0, 1)))
    is_constant = np.diag(np.arange(len(problem.final)) == len(free))  # which nothing needs, and which could overflow

    def recede(value: Array, step: tuple[Array, Array]) -> tuple[Array, Any]:
        cost, dynamics = step
        q = _eliminated(cost + extra + small_product(dynamics.T, small_product(value, dynamics)), m)
        return jnp.where(is_constant, 0, q[m:, m:] + q[m:, m:].T) / 2, (-q[:m, m:], value)

    last = varying_like(problem.final + extra[m:, m:], problem.costs)
    first, (gains, values) = jax.lax.scan(recede, last, (problem.costs, problem.dynamics), reverse=True)
    # The first state's free numbers are the inputs of one more step.
    kept = np.flatnonzero(np.append(free, True))
    q = _eliminated((first + jnp.diag(jnp.pad(start_damping, (0, 1))))[kept][:, kept], len(kept) - 1)
    start = apply(jnp.eye(len(first), dtype=first.dtype)[:, kept], jnp.where(kept < len(free), -q[:, -1], 1))
    return Policy(gains, values, start, jnp.isfinite(gains[0].sum() + start.sum()))


def forward(problem: Quadratic, policy: Policy) -> tuple[Array, Array, Array]:
    """Return the best states `(T + 1, n)` and inputs, and the multipliers of the dynamics."""
    m = policy.gains.shape[1]
    closed = problem.dynamics[:, :, m:] + small_product(problem.dynamics[:, :, :m], policy.gains)
    _, later = jax.lax.scan(lambda x, matrix: (apply(matrix, x),) * 2, policy.start, closed)
    states = jnp.concatenate([policy.start[None], later])
    return states[:, :-1], apply(policy.gains, states[:-1]), apply(policy.values, later)[:, :-1]


def _eliminated(q: Array, count: int) -> Array:
    """Return `q` after Gauss-Jordan elimination of its first `count` variables, or NaN if a pivot is not positive."""

    def eliminate(j: Array | int, q: Array) -> Array:
        row = q[j][None] / jnp.where(q[j, j] > 0, q[j, j], jnp.nan)
        return jnp.where(jnp.arange(len(q))[:, None] == j, row, q - q[:, j][:, None] * row)

    if count > _UNROLLED:
        return jax.lax.fori_loop(0, count, eliminate, q)
    for j in range(count):
        q = eliminate(j, q)
    return q
