"""The rule for invalid values: they give NaN, and valid ones never make one.

NaN comes from the root of a negative number. A NaN constant would trip `jax_debug_nans` on valid input.
"""

import jax
import jax.numpy as jnp
from jax import Array


def nan_unless(valid: Array, value: Array) -> Array:
    """Return `value` where `valid`, which covers its leading axes. Elsewhere NaN, passing no gradient."""
    valid = jnp.expand_dims(valid, range(valid.ndim, value.ndim))
    return jnp.where(valid, value, jnp.sqrt(jnp.where(valid, 1.0, -1.0).astype(value.dtype)))


def in_range(square: Array) -> Array:
    """Whether a squared length is far enough from underflow and overflow for products to be safe."""
    least = float(jnp.finfo(square.dtype).tiny) ** 0.8  # lengths from 1e-15 to 1e15 in float32
    return (square > least) & (square < 1 / least)


def inverse_root(square: Array) -> Array:
    """Return 1 / length from a squared length: NaN if that is zero, not finite or out of range."""
    return jax.lax.rsqrt(jnp.where(in_range(square), square, -1))
