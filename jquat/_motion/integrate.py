"""From known angular velocities to attitudes, and back."""

from typing import Literal, TypeAlias

import jax

from jquat._arguments.boundary import public
from jquat._arguments.shapes import at_least, per_sample, sample_axis
from jquat._arguments.types import Frame, PerSample, Quat, Rates, Samples, SampleTimes, Scalar, StepSizes, Vec3
from jquat._base.invalid import nan_safe
from jquat._base.length import unit
from jquat._base.sequences import earlier, later
from jquat._base.vectors import Vector
from jquat._motion.quadrature import magnus_turn, neighbors
from jquat._motion.running import running_product
from jquat._rotation.rotvec import from_rotvec, per_time
from jquat._tangent.difference import compose, minus

Method: TypeAlias = Literal["exp", "normalized_euler"]


def _turn(v: Vector, method: Method) -> Vector:
    return from_rotvec(v) if method == "exp" else unit(Vector(1.0, *(v * 0.5)))


@public
def step(q: Quat, omega: Vec3, dt: Scalar, *, method: Method = "exp", frame: Frame = "body") -> Quat:
    """Return the attitude after `dt` at the constant rate `omega`. `(..., 4), (..., 3), (...) -> (..., 4)`.

    `"exp"` is plus(q, omega dt), which is exact. `"normalized_euler"` is normalize(q + dt dq/dt), which
    turns by 2 atan(θ/2) in place of θ = |omega| dt, and so lags.

    Examples:
        >>> jq.step(jq.identity(), [0, 0, jnp.pi], 0.5)
        Array([0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
    return compose(unit(q), _turn(omega * dt, method), frame)


@public
def integrate(q0: Quat, omega: Rates, dt: StepSizes, *, method: Method = "exp", frame: Frame = "body") -> Quat:
    """Return q[0] = q0 and q[n + 1] = step(q[n], omega[n], dt[n]): each rate is held for its step.

    `(..., 4), (..., T, 3), (..., T) -> (..., T + 1, 4)`. `dt` may be a scalar. `omega` needs more axes
    than `q0`, so that a batch of rates is never read as a series.

    Examples:
        >>> jq.angle(jq.integrate(jq.identity(), [[0, 0, 1], [0, 0, 2]], 0.1))
        Array([0. , 0.1, 0.3], dtype=float32)
    """
    turns = nan_safe(lambda omega, dt: _turn(omega * dt, method))(omega, dt)
    return running_product(q0, turns, frame)


@public
def integrate_samples(q0: Quat, omega: Rates, times: SampleTimes, *, frame: Frame = "body") -> Quat:
    """Return the attitude at each of a gyroscope's samples, evenly spaced or not, to fourth order.

    `(..., 4), (..., N, 3), (..., N) -> (..., N, 4)`. A step of length h turns by the Magnus expansion
    ∫ omega dt ± h² omega[n] × omega[n + 1] / 12, with the integral over a cubic through four nearby
    samples. Where that cubic would magnify noise, as across a gap or between bursts, the order falls to the
    trapezoid rule's. A repeated stamp is a step of zero.

    Examples:
        >>> jq.angle(jq.integrate_samples(jq.identity(), [[0, 0, 0], [0, 0, 1], [0, 0, 2]], [0, 1, 2]))
        Array([0. , 0.5, 2. ], dtype=float32)
    """
    at_least("jquat.integrate_samples", "omega", times.shape[-1], 1)
    h = times.steps().astype(omega[0].dtype)
    turn = nan_safe(lambda *samples: from_rotvec(magnus_turn(*samples, frame)))
    return running_product(q0, turn(earlier(omega), later(omega), h, *neighbors(omega, h)), frame)


@public
def angular_velocity(q: Samples, dt: PerSample, *, axis: int = -2, frame: Frame = "body") -> Vec3:
    """Return minus(q[n + 1], q[n]) / dt[n], the rates between attitudes. `(..., T + 1, 4) -> (..., T, 3)`.

    It undoes `integrate` while no step passes a half turn. `dt` is a scalar, is 1-D along `axis`, or
    broadcasts with the result's shape less its last axis.

    Examples:
        >>> jq.angular_velocity(jq.from_rotvec([[0, 0, 3.0], [0, 0, -3.0]]), 1.0)
        Array([[0.    , 0.    , 0.2832]], dtype=float32)
    """
    axis = sample_axis("jquat.angular_velocity", q, axis)
    at_least("jquat.angular_velocity", "q", q[0].shape[axis], 1)
    starts = q.map(lambda part: jax.lax.slice_in_dim(part, 0, -1, axis=axis))
    ends = q.map(lambda part: jax.lax.slice_in_dim(part, 1, None, axis=axis))
    (dt, starts), (_, ends) = (per_sample("jquat.angular_velocity", "dt", dt, q, axis) for q in (starts, ends))
    return nan_safe(lambda a, b, dt: per_time(minus(b, a, frame=frame), dt))(starts, ends, dt)
