"""Repeating an update until rounding stops it from improving."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.vectors import Vector, where

_MOST_ROUNDS = 1000
_PATIENCE = 6  # rounds without a smaller change, once the change is small


def converge(update: Callable[[Vector], tuple[Vector, Array]], start: Vector) -> Vector:
    """Return the fixed point of `update`, or NaN for an item that reaches none. Not differentiable.

    `update` gives the next value, and per item the relative size of the change. An item that has
    converged is left alone, so its result does not depend on the rest of the batch.
    """
    value, change = update(start)
    eps = float(jnp.finfo(change.dtype).eps)

    def busy(least: Array, idle: Array) -> Array:
        return (least > eps) & ((least > eps**0.5) | (idle < _PATIENCE))

    def unfinished(state: Any) -> Array:
        rounds, _, least, idle = state
        return (rounds < _MOST_ROUNDS) & busy(least, idle).any()

    def advance(state: Any) -> Any:
        rounds, packed, least, idle = state
        (value, change), active = update(Vector.of(packed)), busy(least, idle)
        idle = jnp.where(active & (change < least), 0, idle + 1)
        least = jnp.where(active, jnp.minimum(least, change), least)
        return rounds + 1, where(active, value, Vector.of(packed)).array(), least, idle

    state = 0, value.array(), change, jnp.zeros_like(change, jnp.int32)
    _, packed, least, _ = jax.lax.while_loop(unfinished, advance, state)
    return nan_unless(least <= eps**0.5, Vector.of(packed))
