"""The rule for weights: none is negative, and a sample of weight 0 is ignored even if it is invalid."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.shapes import per_sample, sample_axis
from jquat._base.length import has_reciprocal
from jquat._base.matrices import Unpacked
from jquat._base.vectors import Vector


def shares_of(weights: Array, usable: Array, may_be_zero: Array | bool = False) -> tuple[Array, Array]:
    """Return weights that sum to 1 over the usable samples, which run along the last axis, and which sets are valid.

    An invalid set gets shares of 0, which pass no gradient. A set with no weight is invalid unless `may_be_zero`.
    """
    valid = ((weights == 0) | (usable & (weights > 0))).all(-1, keepdims=True)
    weights = jnp.where(usable, weights, 0)
    total = jax.lax.stop_gradient(weights.sum(-1, keepdims=True))  # no result depends on the scale
    summable = valid & has_reciprocal(total)
    shares = jnp.where(summable, weights, 0) / jnp.where(summable, total, 1)
    return shares, summable.squeeze(-1) | (may_be_zero & (valid & (total == 0)).squeeze(-1))


def along_last_axis(samples: Vector, weights: Array | None, axis: int) -> tuple[Vector, Array]:
    """Return the samples and their weights with equally many axes, and with `axis` moved to the end."""
    axis = sample_axis(samples, axis)
    weights, samples = per_sample("weights", or_ones(weights, samples), samples, axis)
    return jax.tree.map(lambda x: jnp.moveaxis(x, axis, -1), (samples, weights))


def or_ones(weights: Array | None, samples: Vector) -> Array:
    return jnp.ones((), samples[0].dtype) if weights is None else weights


def weighted_mean(terms: Unpacked, shares: Array) -> Unpacked:
    """Return the mean along the last axis, or zero for an invalid set. It has the right derivative in the weights."""
    whole = shares.sum(-1)
    return terms.map(lambda part: (shares * part).sum(-1)) / jnp.where(whole > 0, whole, 1)
