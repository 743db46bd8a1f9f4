"""Piecewise slerp through key attitudes."""

from collections.abc import Callable

from jax import Array

from jquat._arguments.shapes import at_least
from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Outside
from jquat._base.invalid import invalidated, nan_safe
from jquat._base.length import replace_invalid
from jquat._base.sequences import gather
from jquat._base.vectors import Vector, finite, where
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
    a, b = gather(keys, place.interval), gather(keys, place.interval + 1)
    # At a key, its neighbour has no part in the result, and may be invalid.
    a, b = where((place.fraction == 1) & ~_is_valid(a), b, a), where((place.fraction == 0) & ~_is_valid(b), a, b)
    return invalidated(place.valid, nan_safe(blend)(a, b, place.fraction), place.cause)


def _is_valid(key: Vector) -> Array:
    return finite(key) & replace_invalid(key[-4:])[1]
