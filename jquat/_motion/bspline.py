"""Uniform cumulative cubic B-splines."""

from jquat._arguments.boundary import public
from jquat._arguments.shapes import at_least
from jquat._arguments.types import Keys, Outside, QueryTimes, Spacing, StartTime
from jquat._base.length import or_basis, unit
from jquat._base.sequences import earlier, gather, later, take
from jquat._base.vectors import Vector, cross, every
from jquat._motion.curve import Motion, motion_at
from jquat._motion.timeline import locate_uniform
from jquat._rotation.algebra import mul, rotate_inv
from jquat._rotation.rotvec import from_rotvec, to_rotvec
from jquat._rotation.storage import unflip
from jquat._tangent.difference import relative


@public
def bspline(
    control: Keys, t: QueryTimes, *, start: StartTime = 0.0, spacing: Spacing = 1.0, outside: Outside = "nan"
) -> Motion:
    """Return the motion c[n] Π Exp(Bⱼ(u) minus(c[n + j], c[n + j - 1])), for the cumulative cubic basis B₁ to B₃.

    `(..., K, 4), () or (M,) -> Motion`, with K ≥ 4. Control k sits at start + (k - 1) spacing, and `t` runs
    from `start` to start + (K - 3) spacing. The curve passes near the controls, with continuous rate and
    acceleration, whatever their signs. An invalid control spoils its four intervals only. Beyond the
    ends, `outside` gives NaN, holds the end at rest, or extrapolates the end interval.

    Examples:
        >>> jq.bspline(jq.from_rotvec([[0, 0, 0], [0, 0, 1], [0, 0, 2], [0, 0, 3]]), 0.25, spacing=0.5).omega
        Array([0., 0., 2.], dtype=float32)
    """
    at_least("jquat.bspline", "control", control[0].shape[-1], 4)
    place = locate_uniform("jquat.bspline", start, spacing, control[0].shape[-1] - 3, t, outside, control)
    control, usable = or_basis(unflip(control).stored())
    steps = to_rotvec(relative(later(control), earlier(control)))

    u, v = place.fraction, 1 - place.fraction
    blends = 1 - v * v * v / 6, (1 + u * (3 + u * (3 - 2 * u))) / 6, u * u * u / 6
    slopes, bends = (v * v / 2, 0.5 + u * v, u * u / 2), (-v, v - u, u)

    q, omega, alpha = unit(gather(control, place.interval)), Vector(0.0, 0.0, 0.0), Vector(0.0, 0.0, 0.0)
    for j, (blend, slope, bend) in enumerate(zip(blends, slopes, bends, strict=True)):
        step = gather(steps, place.interval + j)
        turn = from_rotvec(blend * step).stored()
        q, omega = mul(q, turn).stored(), (rotate_inv(turn, omega) + slope * step).stored()
        alpha = (rotate_inv(turn, alpha) + bend * step + cross(omega, slope * step)).stored()
    valid = every(take(usable, place.interval + j) for j in range(4))
    return motion_at(place, valid, q, omega / place.duration, alpha / place.duration / place.duration)
