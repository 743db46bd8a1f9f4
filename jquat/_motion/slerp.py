"""Interpolation along the short arc between two attitudes."""

import jax
from jax import Array

from jquat._base.boundary import public
from jquat._base.series import arc, cos_sqrt
from jquat._base.types import Quat, Scalar
from jquat._base.vectors import dot, inverse_length, scale, sign_of, unit


@public
def slerp(a: Quat, b: Quat, t: Scalar) -> Quat:
    """Return a Exp(t Log(a⁻¹ b)): from `a` at t = 0 to ±b at t = 1, the short way, at a constant rate.

    `(..., 4), (..., 4), (...) -> (..., 4)`. Any real `t` is allowed. At exactly a half turn the stored
    sign of `b` picks the way round.

    >>> jq.slerp([1, 0, 0, 0], [0, 1, 0, 0], 0.5)
    Array([0.7071, 0.7071, 0.    , 0.    ], dtype=float32)
    """
    return _slerp(a, b, t)


def _great_circle(a: Array, b: Array) -> tuple[Array, Array, Array, Array]:
    """Return the factors that take `a` and `b` to unit length on one side, cos φ and φ / sin φ."""
    overlap = dot(a, b)
    ra, rb = inverse_length(a), sign_of(overlap) * inverse_length(b)
    cos = overlap * ra * rb
    return ra, rb, cos, arc(1 - cos, 0)


@jax.custom_jvp
def _slerp(a: Array, b: Array, t: Array) -> Array:
    ra, rb, c, ratio = _great_circle(a, b)
    across = scale(rb, b) - scale(c * ra, a)
    cos, slope = cos_sqrt((t * ratio) ** 2 * dot(across, across), 1)
    weight = -2 * slope * t * ratio
    return scale((cos - weight * dot(across, a) * ra) * ra, a) + scale(weight, across)


@_slerp.defjvp
def _slerp_jvp(primals: tuple[Array, ...], tangents: tuple[Array, ...]) -> tuple[Array, Array]:
    (a, b, t), (da, db, dt) = primals, tangents
    ra, rb, c, g = _great_circle(a, b)
    across = scale(rb, b) - scale(c * ra, a)
    phi_sq = g * g * dot(across, across)
    cos, slope, bend = cos_sqrt(t * t * phi_sq, 2)
    grow_a, grow_b = (a * da).sum(-1) * ra * ra, (b * db).sum(-1) * rb * rb
    dc = (da * b + a * db).sum(-1) * ra * rb - c * (grow_a + grow_b)
    wb = -2 * slope * t * g
    dwb = (2 * slope * t * arc(1 - c, 1) + 4 * bend * t * t * t * g * g) * dc + g * cos * dt
    wa = cos - wb * c
    dwa = 2 * slope * t * (phi_sq * dt - t * g * dc) - dwb * c - wb * dc
    dq = scale(wa * ra, da) + scale(wb * rb, db)
    return _slerp(a, b, t), dq + scale((dwa - wa * grow_a) * ra, a) + scale((dwb - wb * grow_b) * rb, b)


@public
def nlerp(a: Quat, b: Quat, t: Scalar) -> Quat:
    """Return normalize((1 - t) a ± t b) for unit `a` and `b`: slerp's arc, but faster in the middle.

    `(..., 4), (..., 4), (...) -> (..., 4)`. Any real `t` is allowed.

    >>> jq.nlerp([1, 0, 0, 0], [0, 1, 0, 0], 0.25)
    Array([0.9487, 0.3162, 0.    , 0.    ], dtype=float32)
    """
    start, end = unit(a), scale(sign_of(dot(a, b)), unit(b))
    return unit(start + scale(t, end - start))
