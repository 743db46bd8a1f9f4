"""Integrators for a rate that depends on time and attitude."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.dtypes import real_array
from jquat._arguments.shapes import at_least, conform
from jquat._arguments.types import Frame, Quat, Shape, Times
from jquat._base.invalid import gradient_only_where, nan_safe, nan_unless
from jquat._base.length import or_basis, unit
from jquat._base.vectors import Vector, cross
from jquat._tangent.difference import plus

_NAME = "jquat.integrate_ode"

# Each stage starts along the one before it, by a fraction of the step: (fractions, weights).
_TABLEAUS = {
    "exp": ((0.0,), (1.0,)),
    "midpoint": ((0.0, 0.5), (0.0, 1.0)),
    "rkmk4": ((0.0, 0.5, 0.5, 1.0), (1 / 6, 1 / 3, 1 / 3, 1 / 6)),
}


@public
def integrate_ode(
    rate: Callable[[Array, Array], Any],
    q0: Quat,
    times: Times,
    *,
    method: Literal["exp", "midpoint", "rkmk4"] = "rkmk4",
    frame: Frame = "body",
) -> Quat:
    """Solve dq/dt = derivative(q, rate(t, q)), with a step between `times`. `(..., 4), (N,) -> (..., N, 4)`.

    The methods are Runge-Kutta-Munthe-Kaas schemes: `"exp"` has order 1, `"midpoint"` 2 and `"rkmk4"` 4.
    Gradients reach whatever `rate` closes over. `rate` sees rounded times, so subtract the first from
    large stamps: where rounding merges two of them, its `t` is NaN.

    Examples:
        >>> jq.angle(jq.integrate_ode(lambda t, q: [0, 0, t], jq.identity(), [0.0, 1.0, 2.0]))
        Array([0. , 0.5, 2. ], dtype=float32)
    """
    at_least(_NAME, "times", times.shape[0], 1)
    fractions, weights = _TABLEAUS[method]
    handedness = 0.5 if frame == "body" else -0.5

    dtype = q0[0].dtype

    def omega_at(t: Array, q: Vector) -> Vector:
        # The caller's code gets no NaN, which would reach the gradient of whatever it closes over.
        q, valid = or_basis(q)
        packed = q.array()
        arrays = {"q": packed, "rate(t, q)": real_array(_NAME, "rate(t, q)", rate(t, packed))}
        omega = conform(_NAME, {"q": Shape((4,)), "rate(t, q)": Shape((3,))}, arrays)["rate(t, q)"]
        return gradient_only_where(valid, Vector.of(jnp.asarray(omega, dtype)))

    @nan_safe
    def scaled(h: Array, omega: Vector, v: Vector) -> Vector:
        # The rate of v, not of q: Exp's inverse Jacobian, to the order that the method needs.
        stage = h * omega
        return stage + handedness * cross(v, stage) + cross(v, cross(v, stage)) / 12

    turned = nan_safe(partial(plus, frame=frame))

    def advance(packed: Array, interval: tuple[Array, Array]) -> tuple[Array, Array]:
        q, (t, h) = Vector.of(packed), interval
        stage = nan_safe(Vector.__mul__)(omega_at(t, q), h.astype(dtype))
        turn = weights[0] * stage
        for fraction, weight in zip(fractions[1:], weights[1:], strict=True):
            v = (fraction * stage).stored()
            stage = scaled(h.astype(dtype), omega_at(t + fraction * h, turned(q, v)), v)
            turn = (turn + weight * stage).stored()
        packed = turned(q, turn).array()
        return packed, packed

    # The rate may bring batch axes, or a sharding, that the scan's first carry must have already.
    zero = jnp.zeros_like(omega_at(times.reading[0], unit(q0))[0])
    start = nan_safe(unit)(q0).map(lambda part: jnp.array(part, ndmin=zero.ndim) + zero).array()
    clock = jnp.asarray(times.reading)
    _, rest = jax.lax.scan(
        jax.checkpoint(advance, prevent_cse=False),
        start,
        (nan_unless((clock[1:] > clock[:-1]) | (times.steps() == 0), clock[:-1]), times.steps()),
    )
    return jnp.moveaxis(jnp.concatenate([start[None], rest]), 0, -2)
