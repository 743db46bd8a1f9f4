"""From angular velocities to attitudes, and back."""

from __future__ import annotations

from collections.abc import Callable

from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import (
    Frame,
    OdeMethod,
    PerSample,
    Quat,
    Rates,
    Samples,
    SampleTimes,
    Scalar,
    StepMethod,
    StepSizes,
    Times,
    Vec3,
)
from jquat._motion import integrators, ode


@public(integrators.step)
def step(q: Quat, omega: Vec3, dt: Scalar, *, method: StepMethod = "exp", frame: Frame = "body") -> Array:
    """Return the attitude after `dt` at the constant rate `omega`. `(..., 4), (..., 3), (...) -> (..., 4)`.

    `"exp"` is `plus(q, omega dt)`, which is exact. `"normalized_euler"` is `normalize(q + dt dq/dt)`, which turns by
    `2 atan(θ/2)` in place of `θ = |omega| dt`, and so lags.

    Examples:
        >>> jq.step(jq.identity(), [0, 0, jnp.pi], 0.5)
        Array([0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """


@public(integrators.integrate)
def integrate(q0: Quat, omega: Rates, dt: StepSizes, *, method: StepMethod = "exp", frame: Frame = "body") -> Array:
    """Return `q[0] = q0` and `q[n + 1] = step(q[n], omega[n], dt[n])`: each rate is held for its step.

    `(..., 4), (..., T, 3), (..., T) -> (..., T + 1, 4)`. `dt` may be a scalar. `omega` needs more axes than `q0`, so
    that a batch of rates is never read as a series.

    Examples:
        >>> jq.angle(jq.integrate(jq.identity(), [[0, 0, 1], [0, 0, 2]], 0.1))
        Array([0. , 0.1, 0.3], dtype=float32)
    """


@public(integrators.integrate_samples)
def integrate_samples(q0: Quat, omega: Rates, times: SampleTimes, *, frame: Frame = "body") -> Array:
    """Return the attitude at each of a gyroscope's samples, evenly spaced or not, to fourth order.

    `(..., 4), (..., N, 3), (..., N) -> (..., N, 4)`. A step of length `h` turns by the Magnus expansion
    `∫ omega dt ± h² omega[n] × omega[n + 1] / 12`, with + in the body frame. The integral is over a cubic through four
    nearby samples. Where that cubic would magnify noise, as across a gap or between bursts, the order falls to the
    trapezoid rule's. A repeated stamp is a step of zero.

    Examples:
        >>> jq.angle(jq.integrate_samples(jq.identity(), [[0, 0, 0], [0, 0, 1], [0, 0, 2]], [0, 1, 2]))
        Array([0. , 0.5, 2. ], dtype=float32)
    """


@public(integrators.angular_velocity)
def angular_velocity(q: Samples, dt: PerSample, *, axis: int = -2, frame: Frame = "body") -> Array:
    """Return `minus(q[n + 1], q[n]) / dt[n]`, the rates between attitudes. `(..., T + 1, 4) -> (..., T, 3)`.

    It undoes `integrate` while no step passes a half turn. `dt` is a scalar, is 1-D along `axis`, or broadcasts with
    the result's shape less its last axis.

    Examples:
        >>> jq.angular_velocity(jq.from_rotvec([[0, 0, 3.0], [0, 0, -3.0]]), 1.0)
        Array([[0.    , 0.    , 0.2832]], dtype=float32)
    """


@public(ode.integrate_ode)
def integrate_ode(
    rate: Callable[[Array, Array], Vec3],
    q0: Quat,
    times: Times,
    *,
    method: OdeMethod = "rkmk4",
    frame: Frame = "body",
) -> Array:
    """Solve `dq/dt = derivative(q, rate(t, q))`, with a step between `times`. `(..., 4), (N,) -> (..., N, 4)`.

    The methods are Runge-Kutta-Munthe-Kaas schemes: `"exp"` has order 1, `"midpoint"` 2 and `"rkmk4"` 4. Gradients
    reach whatever `rate` closes over. `rate` sees [rounded times](../conventions.md#time-stamps): where
    rounding merges two of them, its `t` is NaN.

    Examples:
        >>> jq.angle(jq.integrate_ode(lambda t, q: [0, 0, t], jq.identity(), [0.0, 1.0, 2.0]))
        Array([0. , 0.5, 2. ], dtype=float32)
    """
