"""The part of `manifold.interpolate` that reads time stamps, and so goes through the boundary."""

from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.shapes import at_least
from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Duration, Outside, QueryTimes, Scalar, Times
from jquat._base.invalid import invalidated
from jquat._base.vectors import Vector
from jquat._motion.timeline import locate


def _located(times: Stamps, t: Stamps, like: Array, *, outside: Outside, max_gap: Stamps | None) -> tuple[Array, Array]:
    at_least("times", times.shape[0], 2)
    place = locate(times, t, outside, Vector(like[None]), max_gap)
    return place.interval, invalidated(place.valid, place.fraction, place.cause)


@public(_located)
def interpolate(
    times: Times, t: QueryTimes, like: Scalar, *, outside: Outside, max_gap: Duration | None = None
) -> tuple[Array, Array]:
    """Return each query's interval, and its fraction through that or NaN, in the dtype of `like`."""
