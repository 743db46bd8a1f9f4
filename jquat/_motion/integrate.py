"""From known angular velocities to attitudes, and back."""

from typing import Literal, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.boundary import public
from jquat._base.shapes import at_least, per_sample, sample_axis
from jquat._base.types import Frame, PerSample, Quat, Rates, Samples, SampleTimes, Scalar, StepSizes, Vec3
from jquat._base.vectors import cross, scale, unit
from jquat._motion.running import running_product
from jquat._rotation.algebra import assemble
from jquat._rotation.rotvec import from_rotvec, per_time
from jquat._tangent.difference import compose, minus

Method: TypeAlias = Literal["exp", "normalized_euler"]


def _turn(omega: Array, dt: Array, method: Method) -> Array:
    v = scale(dt, omega)
    return from_rotvec(v) if method == "exp" else unit(assemble(jnp.ones_like(v[..., 0]), v * 0.5))


@public
def step(q: Quat, omega: Vec3, dt: Scalar, *, method: Method = "exp", frame: Frame = "body") -> Quat:
    """Return the attitude after `dt` at the constant rate `omega`. `(..., 4), (..., 3), (...) -> (..., 4)`.

    `"exp"` is plus(q, omega dt), which is exact. `"normalized_euler"` is normalize(q + dt dq/dt), which
    turns by 2 atan(θ/2) in place of θ = |omega| dt, and so lags.

    >>> jq.step(jq.identity(), [0, 0, jnp.pi], 0.5)
    Array([0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
    return compose(unit(q), _turn(omega, dt, method), frame)


@public
def integrate(
    q0: Quat, omega: Rates, dt: StepSizes, *, method: Method = "exp", frame: Frame = "body"
) -> Quat:
    """Return q[0] = q0 and q[n + 1] = step(q[n], omega[n], dt[n]): each rate is held for its step.

    `(..., 4), (..., T, 3), (..., T) -> (..., T + 1, 4)`. `dt` may be a scalar. `omega` needs more axes
    than `q0`, so that a batch of rates is never read as a series.

    >>> jq.angle(jq.integrate(jq.identity(), [[0, 0, 1], [0, 0, 2]], 0.1))
    Array([0. , 0.1, 0.3], dtype=float32)
    """
    return running_product(q0, _turn(omega, dt, method), frame)


@public
def integrate_samples(q0: Quat, omega: Rates, times: SampleTimes, *, frame: Frame = "body") -> Quat:
    """Return the attitude at each of a gyroscope's samples, evenly spaced or not, to fourth order.

    `(..., 4), (..., N, 3), (..., N) -> (..., N, 4)`. A step of length h turns by the Magnus expansion
    ∫ omega dt ± h² omega[n] × omega[n + 1] / 12, with the integral over the cubic through the four nearest
    samples. The order is lower for N < 4. Across a long gap that cubic magnifies noise.

    >>> jq.angle(jq.integrate_samples(jq.identity(), [[0, 0, 0], [0, 0, 1], [0, 0, 2]], [0, 1, 2]))
    Array([0. , 0.5, 2. ], dtype=float32)
    """
    at_least("jquat.integrate_samples", "omega", omega.shape[-2], 1)
    h = times.steps().astype(omega.dtype)[..., None]
    early, late = h * omega[..., :-1, :], h * omega[..., 1:, :]
    coning = cross(early, late) * (1 / 12 if frame == "body" else -1 / 12)
    return running_product(q0, from_rotvec((early + late) / 2 - h * _sag(omega, h) + coning), frame)


def _sag(omega: Array, h: Array) -> Array | float:
    """Return how far each step's chord lies above the local cubic, on average: h² omega'' / 12."""
    if omega.shape[-2] < 3:
        return 0.0
    # Newton's divided differences, of second and third order.
    second = jnp.diff(jnp.diff(omega, axis=-2) / h, axis=-2) / (h[..., :-1, :] + h[..., 1:, :])
    if omega.shape[-2] == 3:
        return h * h * second / 6
    third = jnp.diff(second, axis=-2) / (h[..., :-2, :] + h[..., 1:-1, :] + h[..., 2:, :])
    first = second[..., :1, :] - third[..., :1, :] * (h[..., 1:2, :] + h[..., :1, :] / 2)
    third = jnp.concatenate([third, third[..., -1:, :]], axis=-2)
    others = second + third * (h[..., :-1, :] + h[..., 1:, :] / 2)
    return h * h * jnp.concatenate([first, others], axis=-2) / 6


@public
def angular_velocity(q: Samples, dt: PerSample, *, axis: int = -2, frame: Frame = "body") -> Vec3:
    """Return minus(q[n + 1], q[n]) / dt[n], the rates between attitudes. `(..., T + 1, 4) -> (..., T, 3)`.

    It undoes `integrate` while no step passes a half turn. `dt` is a scalar, is 1-D along `axis`, or
    broadcasts to the result's shape less its last axis.

    >>> jq.angular_velocity(jq.from_rotvec([[0, 0, 3.0], [0, 0, -3.0]]), 1.0)
    Array([[0.    , 0.    , 0.2832]], dtype=float32)
    """
    axis = sample_axis("jquat.angular_velocity", q, axis)
    at_least("jquat.angular_velocity", "q", q.shape[axis], 1)
    later, earlier = jax.lax.slice_in_dim(q, 1, None, axis=axis), jax.lax.slice_in_dim(q, 0, -1, axis=axis)
    dt = per_sample("jquat.angular_velocity", "dt", dt, later.shape[:-1], axis)
    return per_time(minus(later, earlier, frame=frame), dt)
