"""The rule for weights: none is negative, and a sample of weight 0 is ignored even if it is invalid."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.length import has_reciprocal


def shares_of(weights: Array, usable: Array, axis: int) -> tuple[Array, Array]:
    """Return weights that sum to 1 over the usable samples, and which sets of samples are valid."""
    valid = ((weights == 0) | (usable & (weights > 0))).all(axis)
    weights = jnp.where(usable, weights, 0)
    total = jax.lax.stop_gradient(weights.sum(axis, keepdims=True))  # no result depends on the scale
    summable = has_reciprocal(total)
    return jnp.where(summable, weights, 0) / jnp.where(summable, total, 1), valid & summable.squeeze(axis)
