"""Curves between and through attitudes."""

from __future__ import annotations

from typing import NamedTuple

from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Duration, Keys, Outside, Quat, QueryTimes, Scalar, StartTime, Times
from jquat._motion import arcs, b_spline, hermite, piecewise


class Motion(NamedTuple):
    """An attitude `q` `(..., 4)`, with its body-frame rate `omega` and acceleration `alpha` `(..., 3)`."""

    q: Array
    omega: Array
    alpha: Array


@public(arcs.slerp)
def slerp(a: Quat, b: Quat, t: Scalar) -> Array:
    """Return `a Exp(t Log(a⁻¹ b))`: from `a` at `t = 0` to `±b` at `t = 1`, the short way, at a constant rate.

    `(..., 4), (..., 4), (...) -> (..., 4)`. Any real `t` is allowed. At exactly a half turn the stored sign of `b`
    picks the way round.

    Examples:
        >>> jq.slerp([1, 0, 0, 0], [0, 1, 0, 0], 0.5)
        Array([0.7071, 0.7071, 0.    , 0.    ], dtype=float32)
    """


@public(arcs.nlerp)
def nlerp(a: Quat, b: Quat, t: Scalar) -> Array:
    """Return `normalize((1 - t) a ± t b)` for unit `a` and `b`: slerp's arc, but faster in the middle.

    `(..., 4), (..., 4), (...) -> (..., 4)`. Any real `t` is allowed.

    Examples:
        >>> jq.nlerp([1, 0, 0, 0], [0, 1, 0, 0], 0.25)
        Array([0.9487, 0.3162, 0.    , 0.    ], dtype=float32)
    """


@public(piecewise.interpolate)
def interpolate(
    times: Times, keys: Keys, t: QueryTimes, *, outside: Outside = "nan", max_gap: Duration | None = None
) -> Array:
    """Return `slerp(keys[n], keys[n + 1], u)` at each `t`, where `t = (1 - u) times[n] + u times[n + 1]`.

    `times` is `(N,)`, `keys` is `(..., N, 4)`, and `t` is `()` or `(M,)`. The result is `(..., 4)` or `(..., M, 4)`. It
    has no sign jumps, whatever the keys' signs. An invalid key gives NaN between its neighbours. So does an interval
    longer than `max_gap`, except on its keys. A repeated stamp is an interval of length zero. On a key, the derivative
    in `t` is that of the interval after it (before it, for the last), or 0 if that has an invalid key. `outside`
    says what lies beyond the ends:
    `"nan"`, `"hold"` for the end key, or `"extrapolate"` to go on with the end interval.

    Examples:
        >>> jq.angle(jq.interpolate([0, 2], jq.from_rotvec([[0, 0, 0], [0, 0, 1]]), [0.5, 1, 3]))
        Array([0.25, 0.5 ,  nan], dtype=float32)
    """


@public(hermite.cubic_spline)
def cubic_spline(times: Times, keys: Keys, t: QueryTimes, *, outside: Outside = "nan") -> Motion:
    """Return the motion `keys[n] Exp(cubic(t))` that passes through every key with continuous acceleration.

    `times` is `(N,)`, `keys` is `(..., N, 4)`, and `t` is `()` or `(M,)`. The result is a `Motion`: the attitude, the
    body rate and its acceleration. The rate at each end is the mean rate of the end interval, as in SciPy's
    `RotationSpline`. Every key shapes the whole curve, so an invalid one makes it all NaN. A repeated stamp is an
    interval of length zero. `outside` says what lies beyond the ends: `"nan"`, `"hold"` for the end key at rest, or
    `"extrapolate"` to go on with the end interval.

    Examples:
        >>> jq.cubic_spline([0, 1, 2], jq.from_rotvec([[0, 0, 0], [0, 0, 1], [0, 0, 0]]), 1.0).alpha
        Array([ 0.,  0., -4.], dtype=float32)
    """


@public(b_spline.bspline)
def bspline(
    control: Keys, t: QueryTimes, *, start: StartTime = 0.0, spacing: Duration = 1.0, outside: Outside = "nan"
) -> Motion:
    """Return the motion along a cumulative cubic B-spline.

    At the fraction `u` of interval `n` it is `c[n] Π Exp(Bⱼ(u) minus(c[n + j], c[n + j - 1]))`, for the controls `c`
    and the cumulative basis functions `B₁` to `B₃`.

    `control` is `(..., K, 4)` with K ≥ 4, and `t` is `()` or `(M,)`. The result is a `Motion`: the attitude, the body
    rate and its acceleration. Control k sits at `start + (k - 1) spacing`, and `t` runs from `start` to
    `start + (K - 3) spacing`. The curve passes near the controls, with continuous rate and acceleration, whatever their
    signs. An invalid control spoils its four intervals only. `outside` says what lies beyond the ends: `"nan"`,
    `"hold"` for the end at rest, or `"extrapolate"` to go on with the end interval.

    Examples:
        >>> jq.bspline(jq.from_rotvec([[0, 0, 0], [0, 0, 1], [0, 0, 2], [0, 0, 3]]), 0.25, spacing=0.5).omega
        Array([0., 0., 2.], dtype=float32)
    """
