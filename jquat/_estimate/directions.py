"""Rotations relative to a direction: the turn onto it, and the turn about it."""

import jax.numpy as jnp
from jax import Array

from jquat._base.length import direction, unit
from jquat._base.rounding import trimmed
from jquat._base.series import angle_over_sin
from jquat._base.vectors import Vector, basis, cross, dot, sign_of, where
from jquat._rotation.algebra import conj, mul

_OPPOSITE_EPS = 4


def from_two_vectors(source: Vector, target: Vector) -> Vector:
    a, b = unit(source), unit(target)
    cos = dot(a, b)
    # Nearly parallel or opposite vectors subtract exactly, so the gap keeps the digits that a × b loses.
    gap = b - sign_of(cos) * a
    w, axis = jnp.where(cos < 0, dot(gap, gap) / 2, 1 + cos), cross(a, gap)
    opposite = (cos < 0) & (dot(axis, axis) <= (_OPPOSITE_EPS * jnp.finfo(cos.dtype).eps) ** 2)
    across = where(jnp.abs(a[1]) < 0.8, cross(basis(3, 1), a), cross(basis(3, 2), a))
    return unit(where(opposite, Vector(0.0, *across), Vector(w, *axis)))


def swing_twist(q: Vector, axis: Vector) -> tuple[Vector, Vector]:
    q, axis = unit(q), unit(axis)
    cos, sin = _half_twist(q, axis)
    twist = Vector(cos, *(sin * axis))
    return mul(q, conj(twist)), twist


def twist_angle(q: Vector, axis: Vector) -> Array:
    cos, sin = _half_twist(unit(q), unit(axis))
    sign = sign_of(cos)
    return trimmed(2 * sign * sin * angle_over_sin(1 - sign * cos, 0), -jnp.pi, jnp.pi)


def _half_twist(q: Vector, axis: Vector) -> Vector:
    """Return the cosine and sine of half the twist."""
    return direction(Vector(q[0], dot(q[1:], axis)))
