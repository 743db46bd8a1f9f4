"""What the splines share."""

import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.vectors import Vector, where
from jquat._motion.timeline import Place


def motion_at(
    place: Place, valid: Array, value: Vector, rate: Vector, acceleration: Vector
) -> tuple[Vector, Vector, Vector]:
    """Return the motion, at rest where `place` is held and NaN where it or the curve is not valid."""
    rest = rate.map(jnp.zeros_like)
    return nan_unless(valid & place.valid, (value, *where(place.held, (rest, rest), (rate, acceleration))))
