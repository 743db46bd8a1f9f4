"""Solving a linear system exactly, from a way to solve it roughly."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import dot, norm, or_one
from jquat._base.invalid import nan_unless
from jquat._base.iteration import loop_while

_MOST_ROUNDS = 24  # about one for each direction in which the rough solution is poor
_RESTARTS = 2  # the second removes the rounding of the first rough solution
_ROUNDING = 16  # in eps, of the first residual
_UNSOLVED = 1e-2  # of that, if the system has no solution

Linear = Callable[[Array], Array]


def refined(product: Linear, roughly: Linear, right: Array, units: Array) -> Array:
    """Return the x for which `product(x)` is `right`, or NaN. `units` are the usual sizes of x's numbers."""

    def again(state: Any) -> Any:
        restarts, x, size, _ = state
        first = roughly(right - product(x)) / units
        size = jnp.where(restarts == 0, norm(first), size)
        change, left = _conjugate_residuals(lambda v: roughly(product(v * units)) / units, first, size)
        return restarts + 1, x + change * units, size, left

    zero = 0 * right[0]
    _, x, size, left = loop_while(
        lambda state: state[0] < _RESTARTS, again, (jnp.int32(0), 0 * right, zero, zero), right
    )
    return nan_unless(left <= _UNSOLVED * size, x)


def _conjugate_residuals(product: Linear, right: Array, size: Array) -> tuple[Array, Array]:
    """Return a solution and its residual's length, by the method of Eisenstat, Elman and Schultz (1983)."""
    eps = float(jnp.finfo(right.dtype).eps)

    def improve(state: Any) -> Any:
        rounds, x, residual, directions, images = state
        direction = residual / or_one(norm(residual))
        image = product(direction)
        for _ in range(2):  # once more, for what rounding left
            overlaps = dot(images, image)
            direction, image = direction - dot(overlaps, directions), image - dot(overlaps, images)
        is_new = norm(image) > _ROUNDING * eps
        direction, image = (jnp.where(is_new, v / or_one(norm(image)), 0) for v in (direction, image))
        length, rounds = dot(image, residual), jnp.where(is_new, rounds, _MOST_ROUNDS)
        kept = directions.at[rounds].set(direction), images.at[rounds].set(image)
        return rounds + 1, x + length * direction, residual - length * image, *kept

    def unfinished(state: Any) -> Array:
        return (state[0] < _MOST_ROUNDS) & (norm(state[2]) > _ROUNDING * eps * size)

    blank = jnp.zeros((_MOST_ROUNDS, len(right)), right.dtype)
    _, x, residual, _, _ = loop_while(unfinished, improve, (jnp.int32(0), 0 * right, right, blank, blank), right)
    return x, norm(residual)
