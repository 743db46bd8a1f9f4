"""Keeping rounding out of a value, without touching its derivatives."""

import jax
import jax.numpy as jnp
from jax import Array


def with_value(smooth: Array, value: Array) -> Array:
    """Return `value` with the derivatives of `smooth`, which equals it but for rounding."""
    return (smooth - jax.lax.stop_gradient(smooth)) + jax.lax.stop_gradient(value)


def trimmed(x: Array, low: float, high: float) -> Array:
    """Take off what rounding added beyond the limits. A plain clip would lose the derivative there."""
    return x - jax.lax.stop_gradient(x - jnp.clip(x, low, high))


def minus_multiple(x: Array, whole: Array, step: Array) -> Array:
    """Return x - whole × step, with the product in pieces short enough to be exact."""
    few = whole % 4096
    coarse = jax.lax.stop_gradient(jax.lax.reduce_precision(step, jnp.finfo(step.dtype).nexp, 11))
    for count in whole - few, few:
        x = x - count * coarse - count * (step - coarse)
    return x


def of_cost(eps: float, cost: Array, terms: Array) -> Array:
    """Return a cost's rounding: that of its own sum, and of its `terms`, each a number times the slope in it."""
    return eps * (4 * jnp.abs(cost) + jnp.abs(terms).sum())
