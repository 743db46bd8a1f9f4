"""The spread of a set of attitudes."""

import jax.numpy as jnp
from jax import Array

from jquat._arguments.errors import BadValue
from jquat._base.broadcasting import with_rank
from jquat._base.invalid import invalidated
from jquat._base.length import replace_invalid
from jquat._base.matrices import Matrix, outer
from jquat._base.sequences import summed, take
from jquat._base.vectors import Vector
from jquat._estimate.weights import along_last_axis, shares_of, weighted_mean
from jquat._tangent.difference import minus


def covariance(q: Vector, center: Vector, weights: Array | None, *, axis: int) -> Matrix:
    q, weights = along_last_axis(q, weights, axis)
    try:
        rank = len(jnp.broadcast_shapes(q[0].shape[:-1], weights.shape[:-1], center[0].shape)) + 1
    except ValueError:
        sets = q[0].shape[:-1]
        raise BadValue(f"center has shape {(*center[0].shape, 4)}, but needs {(*sets, 4)}: one for each set") from None
    q, center, weights = given = with_rank((q, take(center, None), weights), rank)
    (q, usable), (center, is_center) = map(replace_invalid, (q, center))
    shares, valid = shares_of(weights, usable & is_center)
    offsets = minus(q, center)
    return invalidated(valid, weighted_mean(outer(offsets, offsets), shares), summed(given))
