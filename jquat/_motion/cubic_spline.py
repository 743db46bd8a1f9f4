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
    in SciPy's `RotationSpline`. Every key shapes the whole curve, so an invalid one makes it all NaN. A repeated
    stamp is an interval of length zero. Beyond the ends, `outside` gives NaN, holds the end key at rest, or
    extrapolates the end interval.

    Examples:
        >>> jq.cubic_spline([0, 1, 2], jq.from_rotvec([[0, 0, 0], [0, 0, 1], [0, 0, 0]]), 1.0).alpha
        Array([ 0.,  0., -4.], dtype=float32)
    """
    at_least("jquat.cubic_spline", "keys", times.shape[0], 2)
    place = locate("jquat.cubic_spline", times, t, outside, keys)
    keys, usable = or_basis(unflip(keys).stored())
    steps = to_rotvec(relative(later(keys), earlier(keys))).stored()
    # The intervals of length zero move to the end, where they shape nothing. Spoilt stamps get a stand-in.
    lengths = times.steps()
    lengths = jnp.where(jnp.isfinite(lengths).all() & (lengths > 0).any(), lengths, 1)
    order = jnp.argsort(lengths == 0, stable=True)
    rates = key_rates(gather(steps, order), jnp.array(lengths[order], keys[0].dtype, ndmin=usable.ndim))
    n = take(jnp.cumsum(lengths > 0) - 1, place.interval)

    # Hermite's cubic, in the fraction u of the interval. In this basis nothing cancels at either end.
    step, h, u = gather(steps, place.interval), place.duration, place.fraction
    opening = h * gather(rates, n)
    closing = (h * left_jacobian_inv_times(-step, gather(rates, n + 1))).stored()
    v = (u * (u * (3 - 2 * u) * step + (1 - u) * ((1 - u) * opening - u * closing))).stored()
    dv = 6 * u * (1 - u) * step + (1 - u) * (1 - 3 * u) * opening + u * (3 * u - 2) * closing
    omega, alpha = body_rates(v, dv, (6 - 12 * u) * step + (6 * u - 4) * opening + (6 * u - 2) * closing)
    valid = take(usable.all(-1, keepdims=True), jnp.zeros_like(place.interval))
    return motion_at(place, valid, plus(gather(keys, place.interval), v), omega / h, alpha / h / h)
