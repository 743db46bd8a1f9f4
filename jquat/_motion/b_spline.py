"""Uniform cumulative cubic B-splines."""

from jquat._arguments.shapes import at_least
from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Outside
from jquat._base.length import replace_invalid, unit
from jquat._base.sequences import earlier, gather, later, take
from jquat._base.vectors import Vector, cross, every
from jquat._motion.curve import motion_at
from jquat._motion.timeline import locate_uniform
from jquat._rotation.algebra import mul, rotate_inv
from jquat._rotation.rotvec import from_rotvec, to_rotvec
from jquat._rotation.storage import unflip
from jquat._tangent.difference import relative


def bspline(
    control: Vector, t: Stamps, *, start: Stamps, spacing: Stamps, outside: Outside
) -> tuple[Vector, Vector, Vector]:
    at_least("control", control[0].shape[-1], 4)
    place = locate_uniform(start, spacing, control[0].shape[-1] - 3, t, outside, control)
    control, usable = replace_invalid(unflip(control).stored())
    steps = to_rotvec(relative(later(control), earlier(control)))

    u, v = place.fraction, 1 - place.fraction
    blends = 1 - v * v * v / 6, (1 + u * (3 + u * (3 - 2 * u))) / 6, u * u * u / 6
    blend_rates, blend_accelerations = (v * v / 2, 0.5 + u * v, u * u / 2), (-v, v - u, u)

    q, omega, alpha = unit(gather(control, place.interval)), Vector(0.0, 0.0, 0.0), Vector(0.0, 0.0, 0.0)
    for j, (blend, rate, acceleration) in enumerate(zip(blends, blend_rates, blend_accelerations, strict=True)):
        step = gather(steps, place.interval + j)
        turn = from_rotvec(blend * step).stored()
        q, omega = mul(q, turn).stored(), (rotate_inv(turn, omega) + rate * step).stored()
        alpha = (rotate_inv(turn, alpha) + acceleration * step + cross(omega, rate * step)).stored()
    valid = every(take(usable, place.interval + j) for j in range(4))
    return motion_at(place, valid, q, omega / place.duration, alpha / place.duration / place.duration)
