"""The linear-quadratic problem, by Riccati's recursion.

Minimise Σ ½ wᵀ hessian[t] w + gradient[t] · w over each step's w = (u, x), where the next x is dynamics[t] w +
defects[t]. The matrices are factorised once, and each gradient then costs two cheap passes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._base.dense import apply, small_product, symmetric_part
from jquat._base.invalid import nan_unless
from jquat._base.iteration import if_any, short_scan
from jquat._base.packing import joined, store

_UNROLLED = 8  # pivots; more would compile slowly


class Factors(NamedTuple):
    gains: Array  # (T, m, n): the best u is gains[t] @ x, plus a term from the gradients
    inverses: Array  # (T, m, m): of the curvature in u, with the later inputs at their best
    start: Array  # (n, n): likewise for the free part of the first x
    values: Array  # (T, n, n): the Hessian of the cost to go from the next state
    closed: Array  # (T, n, n): the dynamics under the gains
    driven: Array  # (T, n, m): the inputs' part of the dynamics
    give: Array

    @property
    def is_convex(self) -> Array:
        """Return whether every pivot was positive, so that the solution is a minimum."""
        return jnp.isfinite(self.gains[0].sum() + self.start.sum())


def blank(gains: Array) -> Factors:
    horizon, m, n = gains.shape
    shapes = (horizon, m, m), (n, n), (horizon, n, n), (horizon, n, n), (horizon, n, m), (n,)
    return Factors(gains, *(jnp.zeros(shape, gains.dtype) for shape in shapes))


def factorise(hessian: Array, last: Array, dynamics: Array, free: np.ndarray, give: Array) -> Factors:
    """The first x is zero but where it is `free`. Each later one may miss its dynamics by `give` times its costate.

    The steps have a `hessian` each, and the last x has `last`.
    """
    m, n = hessian.shape[1] - len(free), len(free)

    def soften(j: Array, value: Array) -> Array:
        pivot = 1 + give[j] * value[j, j]
        return value - value[j][:, None] * value[j][None] * nan_unless(pivot > 0, give[j] / pivot)

    def recursion(softened: Callable[[Array], Array]) -> tuple[Array, Array, Array]:
        # With one result, the loop is short enough for XLA to run it without its scheduler.
        def recede(value: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            hessian, dynamics = step
            swept = _swept(store(hessian + small_product(dynamics.T, small_product(softened(value), dynamics))), m)
            return symmetric_part(swept[m:, m:]), swept

        first, swept = short_scan(recede, last, (hessian, dynamics), reverse=True)
        return first, swept[:, :m], jax.vmap(softened)(joined([symmetric_part(swept[1:, m:, m:]), last[None]]))

    soft, hard = partial(jax.lax.fori_loop, 0, n, soften), lambda value: value
    first, rows, values = if_any(give.any(), partial(recursion, soft), partial(recursion, hard))
    gains, inverses = -rows[..., m:], rows[..., :m]
    picked = np.eye(n, dtype=first.dtype)[free]
    start = small_product(picked.T, small_product(_swept(first[free][:, free], len(picked)), picked))
    closed = dynamics[..., m:] + small_product(dynamics[..., :m], gains)
    return Factors(gains, inverses, start, values, closed, dynamics[..., :m], give)


def solve(factors: Factors, gradient: Array, defects: Array) -> tuple[Array, Array]:
    """Return the best w `(T + 1, m + n)`, and the multipliers of the dynamics."""
    gains, inverses, start, values, closed, driven, give = factors
    m = gains.shape[1]

    def recede(slope: Array, step: tuple[Array, ...]) -> tuple[Array, Array]:
        value, closed, defect, own = step
        costate = slope + apply(value, defect - give * slope)  # if this step's w is zero
        return own + apply(closed.T, costate), costate

    def advance(x: Array, step: tuple[Array, ...]) -> tuple[Array, Any]:
        value, closed, defect, costate, pushed = step
        moved = apply(closed, x) + pushed
        costate = costate + apply(value, moved)
        return (x := moved + defect - give * costate), (x, costate)

    own = gradient[:-1, m:] + apply(gains.mT, gradient[:-1, :m])
    slope, costates = short_scan(recede, gradient[-1, m:], (values, closed, defects, own), reverse=True)
    first, offsets = -apply(start, slope), -apply(inverses, gradient[:-1, :m] + apply(driven.mT, costates))
    _, (later, costates) = short_scan(advance, first, (values, closed, defects, costates, apply(driven, offsets)))
    states = jnp.concatenate([first[None], later])
    return jnp.concatenate([jnp.pad(offsets + apply(gains, states[:-1]), ((0, 1), (0, 0))), states], 1), costates


def _swept(matrix: Array, count: int) -> Array:
    """Return [[A⁻¹, A⁻¹ B], [·, D - Bᵀ A⁻¹ B]] for the leading block A, or NaN if that is not positive definite."""

    def sweep(j: Array | int, matrix: Array) -> Array:
        is_pivot, inverse = jnp.arange(len(matrix)) == j, nan_unless(matrix[j, j] > 0, 1 / matrix[j, j])
        row = (jnp.where(is_pivot, 1, matrix[j]) * inverse)[None]
        rest = jnp.where(is_pivot[None], 0, matrix) - matrix[:, j][:, None] * row
        return store(jnp.where(is_pivot[:, None], row, rest))

    if count > _UNROLLED:
        return jax.lax.fori_loop(0, count, sweep, matrix)
    for j in range(count):
        matrix = sweep(j, matrix)
    return matrix
