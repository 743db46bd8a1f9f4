"""Interpolation along the short arc between two attitudes."""

import jax
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Quat, Scalar
from jquat._base.length import inverse_length, unit
from jquat._base.rounding import with_value
from jquat._base.series import arc, cos_sqrt
from jquat._base.vectors import Vector, dot, sign_of


@public
def slerp(a: Quat, b: Quat, t: Scalar) -> Quat:
    """Return a Exp(t Log(a⁻¹ b)): from `a` at t = 0 to ±b at t = 1, the short way, at a constant rate.

    `(..., 4), (..., 4), (...) -> (..., 4)`. Any real `t` is allowed. At exactly a half turn the stored
    sign of `b` picks the way round.

    Examples:
        >>> jq.slerp([1, 0, 0, 0], [0, 1, 0, 0], 0.5)
        Array([0.7071, 0.7071, 0.    , 0.    ], dtype=float32)
    """
    overlap = dot(a, b)
    ra, rb = inverse_length(a), sign_of(overlap) * inverse_length(b)
    cos_phi = overlap * ra * rb
    across = rb * b - cos_phi * ra * a
    stretch = t * arc(1 - cos_phi, 0)
    cos, slope = cos_sqrt(stretch * stretch * _sin_sq(a, b, ra, rb, cos_phi), 1)
    weight = -2 * slope * stretch
    # Far extrapolation would magnify what rounding has left of `a` in `across`.
    leftover = jax.lax.stop_gradient(dot(across, a) * ra)
    return (cos - weight * leftover) * ra * a + weight * across


def _sin_sq(a: Vector, b: Vector, ra: Array, rb: Array, cos_phi: Array) -> Array:
    # Only |across| keeps the digits of a small sin φ. Measuring a doubled copy lets XLA fuse both uses.
    doubled = 2 * rb * b - 2 * (cos_phi * ra) * a
    return with_value((1 - cos_phi) * (1 + cos_phi), dot(doubled, doubled) / 4)


@public
def nlerp(a: Quat, b: Quat, t: Scalar) -> Quat:
    """Return normalize((1 - t) a ± t b) for unit `a` and `b`: slerp's arc, but faster in the middle.

    `(..., 4), (..., 4), (...) -> (..., 4)`. Any real `t` is allowed.

    Examples:
        >>> jq.nlerp([1, 0, 0, 0], [0, 1, 0, 0], 0.25)
        Array([0.9487, 0.3162, 0.    , 0.    ], dtype=float32)
    """
    start, end = unit(a), sign_of(dot(a, b)) * unit(b)
    return unit(start + t * (end - start))
