"""Mending what rounding did to a value, without touching its derivatives."""

import jax
import jax.numpy as jnp
from jax import Array


def with_value(smooth: Array, value: Array) -> Array:
    """Return `value` with the derivatives of `smooth`, which equals it but for rounding."""
    return (smooth - jax.lax.stop_gradient(smooth)) + jax.lax.stop_gradient(value)


def trimmed(x: Array, low: float, high: float) -> Array:
    """Take off what rounding added beyond the limits. A plain clip would lose the derivative there."""
    return x - jax.lax.stop_gradient(x - jnp.clip(x, low, high))
