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
from jquat._base.invalid import gradient_only_where, nan_unless
from jquat._base.length import replace_invalid
from jquat._base.trajectory import trajectory
from jquat._base.vectors import Vector
from jquat._groups.group import ROTATION, WORLD_ROTATION
from jquat._groups.runge_kutta import runge_kutta_step


def integrate_ode(
    rate: Callable[[Array, Array], Any], q0: Vector, times: Stamps, *, method: OdeMethod, frame: Frame
) -> Array:
    at_least("times", times.shape[0], 1)
    group = ROTATION if frame == "body" else WORLD_ROTATION

    def field(t: Array, q: Array) -> Array:
        # The caller's code gets no NaN, which would reach the gradient of whatever it closes over.
        usable, valid = replace_invalid(Vector.of(q))
        arrays = {"q": q, "rate(t, q)": real_array("rate(t, q)", rate(t, usable.array()))}
        omega = conform({"q": Shape((4,)), "rate(t, q)": Shape((3,))}, arrays)["rate(t, q)"]
        return gradient_only_where(with_rank(valid[..., None], omega.ndim), jnp.asarray(omega, q.dtype))

    def advance(q: Array, interval: tuple[Array, Array]) -> Array:
        return runge_kutta_step(group, field, interval[0], q, interval[1], method)

    clock, steps = jnp.asarray(times.reading), times.steps()
    starts = nan_unless((clock[1:] > clock[:-1]) | (steps == 0), clock[:-1])  # NaN where rounding has merged two
    return trajectory(jax.checkpoint(advance, prevent_cse=False), group.normalize(q0.array()), (starts, steps))
