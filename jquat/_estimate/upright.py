"""A body in a world whose z is up, with its own x forward: its heading, its tilt and its mirror image."""

import jax.numpy as jnp

from jquat._base.length import direction, unit
from jquat._base.vectors import Vector, basis, dot, sign_of, where
from jquat._estimate.directions import from_two_vectors
from jquat._rotation.algebra import rotate_inv
from jquat._rotation.rotvec import scaled_log


def heading(q: Vector) -> Vector:
    w, x, y, z = unit(q)
    cos, sin = direction(Vector((w - y) * (w + y) + (x - z) * (x + z), 2 * (x * y + w * z)))
    # Two forms of the half angle, each safe where the other is zero.
    half_cos, half_sin = unit(where(cos < 0, sign_of(sin) * Vector(sin, 1 - cos), Vector(1 + cos, sin)))
    return Vector(half_cos, 0 * half_cos, 0 * half_cos, half_sin)


def tilt(q: Vector) -> Vector:
    up = q[1:].map(jnp.zeros_like) + basis(3, 2)
    return scaled_log(from_two_vectors(up, rotate_inv(q, up)))


def mirror(q: Vector, normal: Vector) -> Vector:
    q, normal = unit(q), unit(normal)
    return Vector(q[0] + 0 * normal[0], *(2 * dot(normal, q[1:]) * normal - q[1:]))
