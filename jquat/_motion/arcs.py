"""Interpolation along the short arc between two attitudes."""

import jax
from jax import Array

from jquat._base.length import inverse_length, unit
from jquat._base.rounding import with_value
from jquat._base.series import angle_over_sin, cos_sqrt
from jquat._base.vectors import Vector, dot, sign_of


def slerp(a: Vector, b: Vector, t: Array) -> Vector:
    overlap = dot(a, b)
    ra, rb = inverse_length(a), sign_of(overlap) * inverse_length(b)
    cos_phi = overlap * ra * rb
    across = rb * b - cos_phi * ra * a
    angle_ratio = t * angle_over_sin(1 - cos_phi, 0)  # t φ / sin φ
    square, angle_ratio = Vector(angle_ratio * angle_ratio * _sin_sq(a, b, ra, rb, cos_phi), angle_ratio).stored()
    cos, dcos = cos_sqrt(square, 1)
    weight = -2 * dcos * angle_ratio
    # Far extrapolation would magnify what rounding has left of `a` in `across`.
    leftover = jax.lax.stop_gradient(dot(across, a) * ra)
    return (cos - weight * leftover) * ra * a + weight * across


def _sin_sq(a: Vector, b: Vector, ra: Array, rb: Array, cos_phi: Array) -> Array:
    # Only |across| keeps the digits of a small sin φ. Measuring a doubled copy lets XLA fuse both uses.
    doubled = 2 * rb * b - 2 * (cos_phi * ra) * a
    return with_value((1 - cos_phi) * (1 + cos_phi), dot(doubled, doubled) / 4)


def nlerp(a: Vector, b: Vector, t: Array) -> Vector:
    start, end = unit(a), sign_of(dot(a, b)) * unit(b)
    return unit(start + t * (end - start))
