"""The algebra of quaternions of any length, and their action on vectors."""

from jax import Array

from jquat._base.length import in_range, inverse_length, length, unit
from jquat._base.vectors import Vector, cross, dot, sign_of


def unit_with_positive_w(q: Vector) -> Vector:
    """Return `q` at unit length and with w ≥ 0."""
    return sign_of(q[0]) * inverse_length(q) * q


def pure(v: Vector) -> Vector:
    return Vector(0.0, *v)


def mul(a: Vector, b: Vector) -> Vector:
    (aw, ax, ay, az), (bw, bx, by, bz) = a.parts, b.parts
    return Vector(
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def conj(q: Vector) -> Vector:
    return Vector(q[0], *-q[1:])


def norm(q: Vector) -> Array:
    return length(q)


def inv(q: Vector) -> Vector:
    r = inverse_length(q)
    return conj(r * q) * r


def normalize(q: Vector) -> Vector:
    return unit(q)


def is_valid(q: Vector) -> Array:
    return in_range(dot(q, q))


def rotate(q: Vector, v: Vector) -> Vector:
    return v + displacement(unit(q), v)


def displacement(q: Vector, v: Vector) -> Vector:
    """Return rotate(q, v) - v for a unit `q`, without the subtraction and its rounding."""
    t = 2 * cross(q[1:], v)
    return q[0] * t + cross(q[1:], t)


def rotate_inv(q: Vector, v: Vector) -> Vector:
    return rotate(conj(q), v)
