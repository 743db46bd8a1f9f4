"""Integrating a rate that depends on time and attitude."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.dtypes import real_array
from jquat._arguments.shapes import at_least, conform
from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Frame, OdeMethod, Shape
from jquat._base.broadcasting import with_rank
from jquat._base.invalid import invalidated
from jquat._base.length import replace_invalid
from jquat._base.tracing import Traced, remembered, traced
from jquat._base.trajectory import trajectory
from jquat._base.vectors import Vector
from jquat._groups.group import ROTATION, WORLD_ROTATION, Group
from jquat._groups.runge_kutta import runge_kutta_step


def integrate_ode(
    rate: Callable[[Array, Array], Any], q0: Vector, times: Stamps, *, method: OdeMethod, frame: Frame
) -> Array:
    at_least("times", times.shape[0], 1)

    def checked(t: Array, q: Array) -> Array:
        arrays = {"q": q, "rate(t, q)": real_array("rate(t, q)", rate(t, q))}
        return jnp.asarray(conform({"q": Shape((4,)), "rate(t, q)": Shape((3,))}, arrays)["rate(t, q)"], q.dtype)

    q, t = q0.array(), jnp.asarray(times.reading)[0]
    field = traced(checked, t, q)
    # The rate may bring batch axes or a sharding, which later attitudes have too.
    start = _like_later_steps(field, t, q)
    if jax.typeof(start) != jax.typeof(q):
        field = traced(checked, t, start)
    return _solve(field, start, times, method, ROTATION if frame == "body" else WORLD_ROTATION)


@remembered()
def _like_later_steps(rate: Traced, t: Array, q: Array) -> Array:
    zero = jnp.zeros_like(rate(t, q)[..., :1]) + jnp.zeros_like(t, q.dtype)
    return with_rank(q, zero.ndim) + zero


@remembered(3, 4)
def _solve(rate: Traced, q0: Array, times: Stamps, method: OdeMethod, group: Group) -> Array:
    def advance(q: Array, interval: tuple[Array, Array]) -> Array:
        def field(t: Array, q: Array) -> Array:
            # An invalid attitude or step gives the caller's code no NaN, which would reach the gradient of its closure.
            t = jnp.where(jnp.isfinite(interval[1]), t, jnp.nan_to_num(clock[0]))
            return rate(t, replace_invalid(Vector.of(q))[0].array())

        return runge_kutta_step(group, field, interval[0], q, interval[1], method)

    clock, steps = times.reading, times.steps()
    starts = invalidated((clock[1:] > clock[:-1]) | (steps == 0), clock[:-1])  # NaN where rounding has merged two
    return trajectory(jax.checkpoint(advance, prevent_cse=False), group.normalize(q0), (starts, steps))
