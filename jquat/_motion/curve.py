"""What the splines return."""

from typing import Any, NamedTuple

from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.vectors import Vector, where
from jquat._motion.timeline import Place


class Motion(NamedTuple):
    """An attitude `q` `(..., 4)`, with its body-frame rate `omega` and acceleration `alpha` `(..., 3)`."""

    q: Any
    omega: Any
    alpha: Any


def motion_at(place: Place, valid: Array, q: Vector, omega: Vector, alpha: Vector) -> Motion:
    """Return the motion, at rest where `place` is held and NaN where it or the curve is not valid."""
    rest = Vector(0.0, 0.0, 0.0)
    moving = Motion(q, where(place.held, rest, omega), where(place.held, rest, alpha))
    return nan_unless(valid & place.valid, moving)
