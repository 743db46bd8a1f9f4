"""Piecewise slerp through key attitudes."""

from jquat._arguments.shapes import at_least
from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Outside
from jquat._base.invalid import nan_safe, nan_unless
from jquat._base.sequences import gather
from jquat._base.vectors import Vector
from jquat._motion.arcs import slerp
from jquat._motion.timeline import locate
from jquat._rotation.storage import unflip


def interpolate(times: Stamps, keys: Vector, t: Stamps, *, outside: Outside) -> Vector:
    at_least("keys", times.shape[0], 2)
    place = locate(times, t, outside, keys)
    keys = unflip(keys)
    between = nan_safe(slerp)(gather(keys, place.interval), gather(keys, place.interval + 1), place.fraction)
    return nan_unless(place.valid, between)
