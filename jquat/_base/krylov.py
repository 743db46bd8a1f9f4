"""Solving a linear system exactly, from a way to solve it roughly."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import dot, norm, or_one
from jquat._base.invalid import nan_unless
from jquat._base.iteration import loop_while

_MOST_ROUNDS = 24  # about one for each direction in which the rough solution is poor
_ROUNDING = 16  # in eps, of the first residual
_UNSOLVED = 1e-2  # of that, if the system has no solution

Linear = Callable[[Array], Array]


def refined(product: Linear, roughly: Linear, right: Array, units: Array) -> Array:
    """Return the x for which `product(x)` is `right`, or NaN. `units` are the usual sizes of x's numbers.

    It is the generalised conjugate residual method of Eisenstat, Elman and Schultz (1983), preconditioned on the left.
    """
    first = roughly(right) / units
    size, eps = norm(first), float(jnp.finfo(first.dtype).eps)

    def improve(state: Any) -> Any:
        rounds, x, residual, directions, images = state
        direction = residual / or_one(norm(residual))
        image = roughly(product(direction * units)) / units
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

    blank = jnp.zeros((_MOST_ROUNDS, len(first)), first.dtype)
    _, x, residual, _, _ = loop_while(unfinished, improve, (jnp.int32(0), 0 * first, first, blank, blank), first)
    return nan_unless(norm(residual) <= _UNSOLVED * size, x * units)
