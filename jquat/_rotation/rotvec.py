"""Rotation vectors and axis-angle pairs: the exponential and the logarithm of rotations."""

import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.length import direction, inverse_length, length, unit
from jquat._base.rounding import trimmed
from jquat._base.series import angle_over_sin, cos_sqrt
from jquat._base.vectors import Number, Vector, dot, sign_of


def from_rotvec(v: Vector) -> Vector:
    cos, dcos = cos_sqrt(dot(v, v) * 0.25, 1)
    return Vector(cos, *(-dcos * v))


def to_rotvec(q: Vector) -> Vector:
    return scaled_log(q, inverse_length(q))


def scaled_log(q: Vector, r: Number = 1) -> Vector:
    """Return Log(r q), where r q is known to be unit."""
    r = sign_of(q[0]) * r
    return 2 * r * angle_over_sin(1 - r * q[0], 0) * q[1:]


def scaled_angle(q: Vector, r: Number = 1) -> Array:
    """Return the angle of r q, where r q is known to be unit."""
    return trimmed(2 * r * angle_over_sin(1 - r * sign_of(q[0]) * q[0], 0) * length(q[1:]), 0, jnp.pi)


def quat2vel(q: Vector, dt: Array) -> Vector:
    return per_time(to_rotvec(q), dt)


def per_time(turn: Vector, dt: Array) -> Vector:
    """Return the rate `turn / dt`, which is NaN, not infinite or zero, for an invalid `dt`."""
    return turn / nan_unless((dt != 0) & jnp.isfinite(dt), dt)


def from_axis_angle(axis: Vector, angle: Array) -> Vector:
    return from_rotvec(angle * unit(axis))


def to_axis_angle(q: Vector) -> tuple[Vector, Array]:
    return direction(to_rotvec(q)), scaled_angle(q, inverse_length(q))


def power(q: Vector, t: Array) -> Vector:
    return from_rotvec(t * to_rotvec(q))
