"""How a quaternion is stored: the order of its components, and which of its two signs."""

import jax
import jax.numpy as jnp

from jquat._arguments.shapes import sample_axis
from jquat._base.vectors import Vector, dot, sign_of, where
from jquat._rotation.algebra import is_valid


def from_xyzw(q: Vector) -> Vector:
    return Vector(q[3], *q[:3])


def to_xyzw(q: Vector) -> Vector:
    return Vector(*q[1:], q[0])


def canonical(q: Vector) -> Vector:
    leading = q[3]
    for part in q[2], q[1], q[0]:
        leading = jnp.where(part != 0, part, leading)
    return sign_of(leading) * q


def unflip(q: Vector, *, axis: int = -2) -> Vector:
    axis = sample_axis(q, axis) % q[0].ndim
    valid = is_valid(q)
    if valid.size == 0:
        return q
    position = jax.lax.broadcasted_iota(jnp.int32, valid.shape, axis)
    latest_valid = jax.lax.cummax(jnp.where(valid, position, -1), axis)
    before = jnp.where(position > 0, jnp.roll(latest_valid, 1, axis), -1)
    previous = jax.lax.stop_gradient(q).map(lambda part: jnp.take_along_axis(part, before, axis, mode="clip"))
    flips = valid & (before >= 0) & (dot(q, previous) < 0)
    return where(jnp.cumsum(flips, axis, jnp.int32) % 2 == 1, -q, q)
