"""Rotation vectors and axis-angle pairs: the exponential and the logarithm of rotations."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Quat, Scalar, Vec3
from jquat._base.invalid import nan_unless
from jquat._base.length import direction, inverse_length, length, unit
from jquat._base.rounding import trimmed
from jquat._base.series import arc, cos_sqrt
from jquat._base.vectors import Vector, dot, sign_of


@public
def from_rotvec(v: Vec3) -> Quat:
    """Return Exp(v) = (cos(θ/2), sin(θ/2) v/θ), the turn by θ = |v| about `v`. `(..., 3) -> (..., 4)`.

    Any angle is allowed, and the error grows as eps × θ. A full turn gives (-1, 0, 0, 0).

    Examples:
        >>> jq.from_rotvec([1, 0, 0])
        Array([0.8776, 0.4794, 0.    , 0.    ], dtype=float32)
    """
    cos, slope = cos_sqrt(dot(v, v) * 0.25, 1)
    return Vector(cos, *(-slope * v))


@public
def to_rotvec(q: Quat) -> Vec3:
    """Return Log(q), the axis times the angle in [0, π]. `(..., 4) -> (..., 3)`.

    At exactly a half turn the stored sign picks the direction, and derivatives are one-sided.

    Examples:
        >>> jq.to_rotvec([1, 0, 0, 1])
        Array([0.    , 0.    , 1.5708], dtype=float32)
    """
    return scaled_log(q, inverse_length(q))


def scaled_log(q: Vector, r: Any = 1) -> Vector:
    """Return Log(r q), where r q is known to be unit."""
    r = sign_of(q[0]) * r
    return 2 * r * arc(1 - r * q[0], 0) * q[1:]


def scaled_angle(q: Vector, r: Any = 1) -> Array:
    """Return the angle of r q, where r q is known to be unit."""
    return trimmed(2 * r * arc(1 - r * sign_of(q[0]) * q[0], 0) * length(q[1:]), 0, jnp.pi)


@public
def quat2vel(q: Quat, dt: Scalar = 1.0) -> Vec3:
    """Return Log(q) / dt, the constant rate that turns by `q` in `dt`. `(..., 4), (...) -> (..., 3)`.

    It goes the short way round. A `dt` of zero gives NaN.

    Examples:
        >>> jq.quat2vel(jq.from_rotvec([0, 0, 0.1]), dt=0.5)
        Array([0. , 0. , 0.2], dtype=float32)
    """
    return per_time(to_rotvec(q), dt)


def per_time(turn: Any, dt: Array) -> Any:
    """Return the rate `turn / dt`, which is NaN, not infinite or zero, for an invalid `dt`."""
    return turn / nan_unless((dt != 0) & jnp.isfinite(dt), dt)


@public
def from_axis_angle(axis: Vec3, angle: Scalar) -> Quat:
    """Return Exp(angle axis / |axis|), the turn by `angle` about `axis`. `(..., 3), (...) -> (..., 4)`.

    Examples:
        >>> jq.from_axis_angle([0, 0, 5], jnp.pi / 2)
        Array([0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
    return from_rotvec(angle * unit(axis))


@public
def to_axis_angle(q: Quat) -> tuple[Vec3, Scalar]:
    """Return the direction and the length, in [0, π], of Log(q). `(..., 4) -> (..., 3), (...)`.

    At angle 0, where neither has a derivative, the axis is +x and both gradients are zero.

    Examples:
        >>> jq.to_axis_angle([1, 0, 1, 0])
        (Array([0., 1., 0.], dtype=float32), Array(1.5708, dtype=float32))
    """
    return direction(to_rotvec(q)), scaled_angle(q, inverse_length(q))


@public
def power(q: Quat, t: Scalar) -> Quat:
    """Return Exp(t Log q), which turns `t` times as far as `q`. `(..., 4), (...) -> (..., 4)`.

    Examples:
        >>> jq.power([0, 1, 0, 0], 0.5)
        Array([0.7071, 0.7071, 0.    , 0.    ], dtype=float32)
    """
    return from_rotvec(t * to_rotvec(q))
