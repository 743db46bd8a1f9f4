"""Bounding the length of a tangent."""

import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.length import direction, length
from jquat._base.series import tan_ratio
from jquat._base.vectors import Vector, basis, dot, where, zero_unless

_SERIES_REACH = 1.0  # in limits. Beyond it the closed form's derivatives do not cancel.
_SATURATED = 40.0  # where tanh is 1 to rounding


def squash(v: Vector, limit: Array) -> Vector:
    near = (length(v) < _SERIES_REACH * limit) | (limit == jnp.inf)
    short = zero_unless(near, v)
    # Quartered, the largest limit has a reciprocal too.
    quarter = jnp.where(limit > 1, limit.dtype.type(0.25), 1)
    relative = quarter * short / (quarter * limit)
    ratio = tan_ratio(-dot(relative, relative), 7 if limit.dtype == jnp.float32 else 11)
    # The stand-ins keep the unused branch's derivatives finite at zero.
    long, reach = where(near, basis(3), v), jnp.where(near, 1, limit)
    # As an exponential, tanh keeps the relative accuracy of its small derivatives.
    decay = jnp.exp(-2 * (jnp.minimum(length(long), _SATURATED * reach) / reach))
    bounded = reach * (1 - 2 * decay / (1 + decay)) * direction(long)
    return nan_unless(limit >= jnp.finfo(limit.dtype).tiny, where(near, ratio * short, bounded))
