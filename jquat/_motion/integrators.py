"""From known angular velocities to attitudes, and back."""

from collections.abc import Callable
from functools import partial

import jax
from jax import Array

from jquat._arguments.shapes import at_least, per_sample, sample_axis
from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Frame, StepMethod
from jquat._base.invalid import nan_safe
from jquat._base.length import unit
from jquat._base.sequences import earlier, later
from jquat._base.vectors import Vector
from jquat._motion.quadrature import magnus_turn, neighbors
from jquat._motion.running import running_product
from jquat._rotation.rotvec import from_rotvec, per_time
from jquat._tangent.difference import compose, minus


def _turn(v: Vector, method: StepMethod) -> Vector:
    return from_rotvec(v) if method == "exp" else unit(Vector(1.0, *(v * 0.5)))


def step(q: Vector, omega: Vector, dt: Array, *, method: StepMethod, frame: Frame = "body") -> Vector:
    return compose(unit(q), _turn(omega * dt, method), frame)


def integrate(q0: Vector, omega: Vector, dt: Array, *, method: StepMethod, frame: Frame = "body") -> Vector:
    turns = nan_safe(lambda omega, dt: _turn(omega * dt, method))(omega, dt)
    return running_product(q0, turns, frame)


def integrate_samples(q0: Vector, omega: Vector, times: Stamps, *, frame: Frame = "body") -> Vector:
    at_least("omega", times.shape[-1], 1)
    h = times.steps().astype(omega[0].dtype)
    turn: Callable[..., Vector] = nan_safe(partial(magnus_turn, frame=frame))
    return running_product(q0, turn(earlier(omega), later(omega), h, *neighbors(omega, h)), frame)


def angular_velocity(q: Vector, dt: Array, *, axis: int, frame: Frame = "body") -> Vector:
    axis = sample_axis(q, axis)
    at_least("q", q[0].shape[axis], 1)
    starts = q.map(lambda part: jax.lax.slice_in_dim(part, 0, -1, axis=axis))
    ends = q.map(lambda part: jax.lax.slice_in_dim(part, 1, None, axis=axis))
    (dt, starts), (_, ends) = (per_sample("dt", dt, q, axis) for q in (starts, ends))
    return nan_safe(lambda a, b, dt: per_time(minus(b, a, frame=frame), dt))(starts, ends, dt)
