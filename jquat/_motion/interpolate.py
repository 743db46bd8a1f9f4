"""Piecewise slerp through key attitudes."""

from jquat._arguments.boundary import public
from jquat._arguments.shapes import at_least
from jquat._arguments.types import Keys, Outside, Quat, QueryTimes, Times
from jquat._base.invalid import nan_safe, nan_unless
from jquat._base.sequences import gather
from jquat._motion.slerp import slerp
from jquat._motion.timeline import locate
from jquat._rotation.storage import unflip


@public
def interpolate(times: Times, keys: Keys, t: QueryTimes, *, outside: Outside = "nan") -> Quat:
    """Return slerp(keys[n], keys[n + 1], u) at each `t`, where t = (1 - u) times[n] + u times[n + 1].

    `(N,), (..., N, 4), () or (M,) -> (..., 4) or (..., M, 4)`. The result has no sign jumps, whatever the
    keys' signs. An invalid key gives NaN on its two intervals. A repeated stamp is an interval of length zero. On a
    key, the derivative in `t` is that of the interval after it (before it, for the last). Beyond the
    ends, `outside` gives NaN, holds the end key, or extrapolates the end interval.

    Examples:
        >>> jq.angle(jq.interpolate([0, 2], jq.from_rotvec([[0, 0, 0], [0, 0, 1]]), [0.5, 1, 3]))
        Array([0.25, 0.5 ,  nan], dtype=float32)
    """
    at_least("jquat.interpolate", "keys", times.shape[0], 2)
    place = locate("jquat.interpolate", times, t, outside, keys)
    keys = unflip(keys)
    between = nan_safe(slerp)(gather(keys, place.interval), gather(keys, place.interval + 1), place.fraction)
    return nan_unless(place.valid, between)
