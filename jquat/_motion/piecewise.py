"""Piecewise slerp through key attitudes."""

from collections.abc import Callable

from jax import Array

from jquat._arguments.shapes import at_least
from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Outside
from jquat._base.invalid import invalidated, nan_safe
from jquat._base.sequences import gather
from jquat._base.vectors import Vector
from jquat._motion.arcs import slerp
from jquat._motion.timeline import locate
from jquat._rotation.storage import unflip


def interpolate(times: Stamps, keys: Vector, t: Stamps, *, outside: Outside, max_gap: Stamps | None) -> Vector:
    return piecewise(slerp, times, unflip(keys), t, outside, max_gap)


def piecewise(
    blend: Callable[[Vector, Vector, Array], Vector],
    times: Stamps,
    keys: Vector,
    t: Stamps,
    outside: Outside,
    max_gap: Stamps | None,
) -> Vector:
    """Return `blend(a, b, fraction)` of the keys on either side of each `t`."""
    at_least("keys", times.shape[0], 2)
    place = locate(times, t, outside, keys, max_gap)
    between = nan_safe(blend)(gather(keys, place.interval), gather(keys, place.interval + 1), place.fraction)
    return invalidated(place.valid, between, place.cause)
