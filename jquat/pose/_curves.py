"""Curves of poses, whose position and attitude move apart."""

from jax import Array

from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Outside
from jquat._base.invalid import nan_unless
from jquat._base.length import replace_invalid
from jquat._base.sequences import earlier, gather, later
from jquat._base.vectors import Vector, finite, total, where, zero_unless
from jquat._motion.arcs import slerp
from jquat._motion.b_spline import all_four, attitude_spline, cumulative_basis, locate_among
from jquat._motion.curve import motion_at
from jquat._motion.piecewise import piecewise
from jquat._motion.timeline import Place
from jquat._rotation.storage import unflip


def interpolate(times: Stamps, keys: Vector, t: Stamps, *, outside: Outside, max_gap: Stamps | None) -> Vector:
    return piecewise(_blend, times, Vector(*keys[:3], *unflip(keys[3:])), t, outside, max_gap)


def _blend(a: Vector, b: Vector, fraction: Array) -> Vector:
    move = b[:3] - a[:3]  # measured from the nearer key, which then keeps its digits
    position = where(fraction < 0.5, a[:3] + fraction * move, b[:3] + (fraction - 1) * move)
    between = Vector(*position, *slerp(a[3:], b[3:], fraction))
    return nan_unless(finite(between), between)


def bspline(
    control: Vector, t: Stamps, *, start: Stamps, spacing: Stamps, outside: Outside
) -> tuple[Vector, Vector, Vector]:
    place = locate_among(control, t, start, spacing, outside)
    attitudes, usable = replace_invalid(unflip(control[3:]))
    usable &= finite(control[:3])
    q, omega, alpha = attitude_spline(attitudes, place)
    x, velocity, acceleration = _position_spline(zero_unless(usable, control[:3]), place)
    motion = Vector(*x, *q), Vector(*velocity, *omega), Vector(*acceleration, *alpha)
    return motion_at(place, control, all_four(usable, place), *motion)


def _position_spline(control: Vector, place: Place) -> tuple[Vector, Vector, Vector]:
    steps = [gather(later(control) - earlier(control), place.interval + j) for j in range(3)]
    offset, velocity, acceleration = (
        total(weight * step for weight, step in zip(weights, steps, strict=True))
        for weights in zip(*cumulative_basis(place.fraction), strict=True)
    )
    return gather(control, place.interval) + offset, velocity, acceleration
