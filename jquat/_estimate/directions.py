"""Rotations relative to a direction: the turn onto it, and the turn about it."""

import jax.numpy as jnp

from jquat._arguments.boundary import public
from jquat._arguments.types import Quat, Scalar, Vec3
from jquat._base.length import direction, unit
from jquat._base.rounding import trimmed
from jquat._base.series import arc
from jquat._base.vectors import Vector, basis, cross, dot, sign_of, where
from jquat._rotation.algebra import conj, mul

_OPPOSITE_EPS = 4


@public
def from_two_vectors(source: Vec3, target: Vec3) -> Quat:
    """Return the shortest turn from one direction to another: normalize(1 + a · b, a × b) for unit a and b.

    `(..., 3), (..., 3) -> (..., 4)`. Opposite vectors give a half turn about y × source, or about
    z × source if `source` is near ±y, and the gradient is that of this choice.

    Examples:
        >>> jq.from_two_vectors([1, 0, 0], [0, 3, 0])
        Array([0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
    a, b = unit(source), unit(target)
    cos = dot(a, b)
    # Nearly parallel or opposite vectors subtract exactly, so the gap keeps the digits that a × b loses.
    gap = b - sign_of(cos) * a
    w, axis = jnp.where(cos < 0, dot(gap, gap) / 2, 1 + cos), cross(a, gap)
    opposite = (cos < 0) & (dot(axis, axis) <= (_OPPOSITE_EPS * jnp.finfo(cos.dtype).eps) ** 2)
    across = where(jnp.abs(a[1]) < 0.8, cross(basis(3, 1), a), cross(basis(3, 2), a))
    return unit(where(opposite, Vector(0.0, *across), Vector(w, *axis)))


@public
def swing_twist(q: Quat, axis: Vec3) -> tuple[Quat, Quat]:
    """Split q = swing twist, where the twist is about `axis` and the swing is across it.

    `(..., 4), (..., 3) -> (..., 4), (..., 4)`. The swing has w ≥ 0. When it is a half turn the split is not
    unique: the twist is then the identity, with a zero gradient.

    Examples:
        >>> jq.swing_twist([1, 1, 1, 1], [0, 0, 1])
        (Array([0.7071, 0.    , 0.7071, 0.    ], dtype=float32), Array([0.7071, 0.    , 0.    , 0.7071], dtype=float32))
    """
    q, axis = unit(q), unit(axis)
    cos, sin = _half_twist(q, axis)
    twist = Vector(cos, *(sin * axis))
    return mul(q, conj(twist)), twist


@public
def twist_angle(q: Quat, axis: Vec3) -> Scalar:
    """Return the signed angle, in [-π, π], of the twist in `swing_twist`. `(..., 4), (..., 3) -> (...)`.

    It is 2 atan(u · n / w) for q = (w, u) and the unit axis n, and is smooth at 0.

    Examples:
        >>> jq.twist_angle(jq.from_rotvec([0, 0, -0.5]), [0, 0, 1])
        Array(-0.5, dtype=float32)
    """
    cos, sin = _half_twist(unit(q), unit(axis))
    sign = sign_of(cos)
    return trimmed(2 * sign * sin * arc(1 - sign * cos, 0), -jnp.pi, jnp.pi)


def _half_twist(q: Vector, axis: Vector) -> Vector:
    """Return the cosine and sine of half the twist."""
    return direction(Vector(q[0], dot(q[1:], axis)))
