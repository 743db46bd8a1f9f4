"""Davenport angles: Euler angles about any three axes whose middle one is across both others."""

import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.length import length, unit
from jquat._base.matrices import Matrix
from jquat._base.rounding import trimmed
from jquat._base.vectors import Vector, cross, dot, finite
from jquat._rotation.algebra import mul
from jquat._rotation.euler import outer_angles, phase
from jquat._rotation.rotvec import from_axis_angle, from_rotvec

_TOLERANCE = 1e-3  # on the cosine between the middle axis and each other one
_PARALLEL_EPS = 8


def from_davenport(angles: Vector, axes: Matrix, *, intrinsic: bool) -> Vector:
    a, b, c = (from_axis_angle(axis, angle) for axis, angle in zip(axes, angles, strict=True))
    return nan_unless(_are_valid(axes), mul(mul(a, b), c) if intrinsic else mul(mul(c, b), a))


def to_davenport(q: Vector, axes: Matrix, *, intrinsic: bool) -> Vector:
    # A turn about the middle axis takes the last axis to the first. After it, the angles are proper Euler angles.
    first, middle, last = map(unit, axes[::-1] if intrinsic else axes)
    across = cross(first, middle)
    side = jnp.where(dot(last, across) < -_PARALLEL_EPS * jnp.finfo(q[0].dtype).eps, -1, 1).astype(q[0].dtype)
    offset = phase(dot(last, first), trimmed(side * dot(last, across), 0, 1))
    turned = mul(from_rotvec(offset * side * middle), unit(q))
    planes = Vector(turned[0], dot(turned[1:], first)), side * Vector(dot(turned[1:], middle), dot(turned[1:], across))
    opening, closing = outer_angles(*planes, spare_first=intrinsic)
    near, far = map(length, planes)
    tilt = side * (phase((near - far) * (near + far), 2 * near * far) - offset)
    angles = Vector(closing, tilt, opening) if intrinsic else Vector(opening, tilt, closing)
    return nan_unless(_are_valid(axes) & finite(turned), angles)


def _are_valid(axes: Matrix) -> Array:
    first, middle, last = map(unit, axes)
    return (jnp.abs(dot(first, middle)) <= _TOLERANCE) & (jnp.abs(dot(middle, last)) <= _TOLERANCE)
