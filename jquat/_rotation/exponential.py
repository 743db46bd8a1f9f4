"""The exponential and logarithm of quaternions of any length. They work in half angles."""

import jax.numpy as jnp

from jquat._base.invalid import nan_unless
from jquat._base.length import direction, inverse_length
from jquat._base.vectors import Vector, finite, where
from jquat._rotation.rotvec import from_rotvec, to_rotvec


def qexp(q: Vector) -> Vector:
    return nan_unless(finite(q), jnp.exp(q[0])) * from_rotvec(2 * q[1:])


def qlog(q: Vector) -> Vector:
    acute = to_rotvec(q) / 2
    axis = direction(where(q[0] < 0, q[1:], Vector(1.0, 0.0, 0.0)))
    return Vector(-jnp.log(inverse_length(q)), *where(q[0] < 0, acute + jnp.pi * axis, acute))
