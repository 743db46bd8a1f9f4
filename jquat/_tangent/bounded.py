"""Bounding the length of a tangent."""

import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.length import direction, has_reciprocal, length
from jquat._base.series import tan_ratio
from jquat._base.vectors import Vector, basis, dot, where, zero_unless

_SERIES_REACH = 1.0  # in limits. Beyond it the closed form's derivatives do not cancel.
_SATURATED = 40.0  # where tanh is 1 to rounding


def squash(v: Vector, limit: Array) -> Vector:
    size = length(v)
    near = size < _SERIES_REACH * limit
    short = zero_unless(near, v)
    ratio = tan_ratio(-dot(short / limit, short / limit), 7 if limit.dtype == jnp.float32 else 11)
    # The stand-in keeps the unused branch's derivatives finite at zero.
    long = where(near, limit * basis(3), v)
    # As an exponential, tanh keeps the relative accuracy of its small derivatives.
    decay = jnp.exp(-2 * jnp.minimum(length(long), _SATURATED * limit) / limit)
    bounded = limit * (1 - 2 * decay / (1 + decay)) * direction(long)
    return nan_unless(has_reciprocal(limit), where(near, ratio * short, bounded))
