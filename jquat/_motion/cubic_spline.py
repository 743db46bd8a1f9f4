"""The cubic spline through key attitudes.

On each interval the attitude is its first key turned by a cubic rotation vector. The rates at the keys fix
those cubics, and are chosen so that the acceleration does not jump.
"""

import jax.numpy as jnp

from jquat._arguments.boundary import public
from jquat._arguments.shapes import at_least
from jquat._arguments.types import Keys, Outside, QueryTimes, Times
from jquat._base.length import or_basis
from jquat._base.sequences import earlier, gather, later, take
from jquat._motion.curve import Motion, motion_at
from jquat._motion.key_rates import body_rates, key_rates
from jquat._motion.timeline import locate
from jquat._rotation.rotvec import to_rotvec
from jquat._rotation.storage import unflip
from jquat._tangent.difference import plus, relative
from jquat._tangent.jacobians import left_jacobian_inv_times


@public
def cubic_spline(times: Times, keys: Keys, t: QueryTimes, *, outside: Outside = "nan") -> Motion:
    """Return the motion keys[n] Exp(cubic(t)) that passes through every key with continuous acceleration.

    `(N,), (..., N, 4), () or (M,) -> Motion`. The rate at each end is the mean rate of the end interval, as
    in SciPy's `RotationSpline`. Every key shapes the whole curve, so an invalid one makes it all NaN,
    as do keys so wild that the equations do not converge.
    Beyond the ends, `outside` gives NaN, holds the end key at rest, or extrapolates the end interval.

    Examples:
        >>> jq.cubic_spline([0, 1, 2], jq.from_rotvec([[0, 0, 0], [0, 0, 1], [0, 0, 0]]), 1.0).alpha
        Array([ 0.,  0., -4.], dtype=float32)
    """
    at_least("jquat.cubic_spline", "keys", times.shape[0], 2)
    place = locate("jquat.cubic_spline", times, t, outside, keys)
    keys, usable = or_basis(unflip(keys).stored())
    steps = to_rotvec(relative(later(keys), earlier(keys))).stored()
    rates = key_rates(steps, jnp.array(times.steps(), keys[0].dtype, ndmin=usable.ndim))

    # Hermite's cubic, in the fraction u of the interval.
    step, h, u = gather(steps, place.interval), place.duration, place.fraction
    opening = h * gather(rates, place.interval)
    closing = (h * left_jacobian_inv_times(-step, gather(rates, place.interval + 1))).stored()
    square, cube = 3 * step - 2 * opening - closing, opening + closing - 2 * step
    v = (u * (opening + u * (square + u * cube))).stored()
    omega, alpha = body_rates(v, opening + u * (2 * square + 3 * u * cube), 2 * square + 6 * u * cube)
    valid = take(usable.all(-1, keepdims=True), jnp.zeros_like(place.interval))
    return motion_at(place, valid, plus(gather(keys, place.interval), v), omega / h, alpha / h / h)
