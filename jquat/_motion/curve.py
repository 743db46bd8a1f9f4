"""What the splines share."""

from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.vectors import Vector, zero_unless
from jquat._motion.timeline import Place


def motion_at(
    place: Place, valid: Array, value: Vector, rate: Vector, acceleration: Vector
) -> tuple[Vector, Vector, Vector]:
    """Return the motion, at rest where `place` is held and NaN where it or the curve is not valid.

    `rate` and `acceleration` come as derivatives in the fraction of the interval, and leave as derivatives in time.
    """
    rate, acceleration = rate / place.duration, acceleration / place.duration / place.duration
    return nan_unless(valid & place.valid, (value, *zero_unless(~place.held, (rate, acceleration))))
