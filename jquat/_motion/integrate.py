"""From known angular velocities to attitudes, and back."""

from typing import Literal, TypeAlias

import jax
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.shapes import at_least, per_sample, sample_axis
from jquat._arguments.types import Frame, PerSample, Quat, Rates, Samples, SampleTimes, Scalar, StepSizes, Vec3
from jquat._base.length import unit
from jquat._base.sequences import chain, differences, earlier, first, last, later
from jquat._base.vectors import Vector, cross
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
    return running_product(unit(q0), _turn(omega * dt, method), frame)


@public
def integrate_samples(q0: Quat, omega: Rates, times: SampleTimes, *, frame: Frame = "body") -> Quat:
    """Return the attitude at each of a gyroscope's samples, evenly spaced or not, to fourth order.

    `(..., 4), (..., N, 3), (..., N) -> (..., N, 4)`. A step of length h turns by the Magnus expansion
    ∫ omega dt ± h² omega[n] × omega[n + 1] / 12, with the integral over the cubic through the four nearest
    samples. The order is lower for N < 4. Across a long gap that cubic magnifies noise.

    Examples:
        >>> jq.angle(jq.integrate_samples(jq.identity(), [[0, 0, 0], [0, 0, 1], [0, 0, 2]], [0, 1, 2]))
        Array([0. , 0.5, 2. ], dtype=float32)
    """
    at_least("jquat.integrate_samples", "omega", times.shape[-1], 1)
    h = times.steps().astype(omega[0].dtype)
    early, late = h * earlier(omega), h * later(omega)
    coning = cross(early, late) * (1 / 12 if frame == "body" else -1 / 12)
    turns = (early + late) / 2 - h * h * h / 12 * _curvature(omega, h) + coning
    return running_product(unit(q0), from_rotvec(turns), frame)


def _curvature(omega: Vector, h: Array) -> Vector:
    """Return the local cubic's second derivative in the middle of each step, by divided differences."""
    if h.shape[-1] < 2:
        return Vector(0.0, 0.0, 0.0)
    second = differences(differences(omega) / h) / (earlier(h) + later(h))
    if h.shape[-1] == 2:
        return 2 * second
    third = differences(second) / (earlier(h, 2) + later(earlier(h)) + later(h, 2))
    opening = first(second) - first(third) * (first(later(h)) + first(h) / 2)
    return 2 * chain(opening, second + chain(third, last(third)) * (earlier(h) + later(h) / 2))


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
    dt, turns = per_sample("jquat.angular_velocity", "dt", dt, minus(ends, starts, frame=frame), axis)
    return per_time(turns, dt)
