"""The rule for weights: none is negative, and a sample of weight 0 is ignored even if it is invalid."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.length import has_reciprocal


def shares_of(weights: Array, usable: Array, axis: int, may_be_zero: Array | bool = False) -> tuple[Array, Array]:
    """Return weights that sum to 1 over the usable samples, and which sets of samples are valid.

    An invalid set gets shares of 0, which pass no gradient. A set with no weight is invalid unless `may_be_zero`.
    """
    valid = ((weights == 0) | (usable & (weights > 0))).all(axis, keepdims=True)
    weights = jnp.where(usable, weights, 0)
    total = jax.lax.stop_gradient(weights.sum(axis, keepdims=True))  # no result depends on the scale
    summable = valid & has_reciprocal(total)
    shares = jnp.where(summable, weights, 0) / jnp.where(summable, total, 1)
    return shares, summable.squeeze(axis) | (may_be_zero & (valid & (total == 0)).squeeze(axis))
