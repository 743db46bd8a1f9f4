"""Euler and Tait-Bryan angles, in all 24 conventions."""

import jax.numpy as jnp
from jax import Array

from jquat._arguments.types import Axes, Frame
from jquat._base.invalid import nan_unless
from jquat._base.length import direction, inverse_length, length
from jquat._base.matrices import Matrix, transpose
from jquat._base.rounding import trimmed
from jquat._base.series import angle_over_sin, cos_sqrt
from jquat._base.vectors import Vector, basis, finite, sign_of, where
from jquat._rotation.algebra import mul

_LOCK_EPS = 4  # nearer to gimbal lock than this, rounding alone would split the outer angles


def cos_sin(angle: Array) -> tuple[Array, Array]:
    cos, dcos = cos_sqrt(angle * angle, 1)
    return cos, -2 * dcos * angle


def about(axis: str, angle: Array) -> Vector:
    """Return the turn about "x", "y" or "z"."""
    cos, sin = cos_sin(angle * 0.5)
    return Vector(cos, *(sin if name == axis else 0.0 for name in "xyz"))


def from_euler(angles: Vector, axes: Axes, *, intrinsic: bool) -> Vector:
    a, b, c = map(about, axes, angles)
    return mul(mul(a, b), c) if intrinsic else mul(mul(c, b), a)


def to_euler(q: Vector, axes: Axes, *, intrinsic: bool) -> Vector:
    # Bernardes and Viollet's method: two planes of q hold the outer angles' half sum and half difference.
    i, j, last = ("xyz".index(axis) for axis in (axes[::-1] if intrinsic else axes))
    handed = 1 if (j - i) % 3 == 1 else -1
    w, a, b, c = q[0], q[1 + i], q[1 + j], handed * q[4 - i - j]
    planes = (Vector(w, a), Vector(b, c)) if i == last else (Vector(w - b, a + c), Vector(w + b, c - a))
    first, third = outer_angles(*planes, spare_first=intrinsic)

    r = inverse_length(q)
    near, far = (length(plane) * r for plane in planes)
    if i == last:
        middle = phase((near - far) * (near + far), 2 * near * far)
    else:
        middle = trimmed(phase(near * far, 2 * (w * b - a * c) * r * r), -jnp.pi / 2, jnp.pi / 2)
        third = handed * third
    first, third = first + 0 * r, third + 0 * r  # NaN for an invalid q, as the middle angle is
    return Vector(third, middle, first) if intrinsic else Vector(first, middle, third)


def outer_angles(half_sum: Vector, half_difference: Vector, spare_first: bool) -> tuple[Array, Array]:
    """Return the difference and the sum of two plane vectors' phases.

    At gimbal lock one vector vanishes. It then mirrors the other, so that the spare angle is 0.
    """
    lock, side = _LOCK_EPS * jnp.finfo(half_sum[0].dtype).eps, 1 if spare_first else -1

    def or_mirror(v: Vector, other: Vector) -> Vector:
        x, y = direction(other)
        return where(length(v) <= lock * length(other), Vector(x, side * y), direction(v))

    (sx, sy), (dx, dy) = or_mirror(half_sum, half_difference), or_mirror(half_difference, half_sum)
    return phase(sx * dx + sy * dy, sy * dx - sx * dy), phase(sx * dx - sy * dy, sy * dx + sx * dy)


def phase(cos: Array, sin: Array) -> Array:
    """Return the angle in [-π, π] of a point on the unit circle."""
    acute = sin * angle_over_sin(1 - sign_of(cos) * cos, 0)
    return jnp.where(cos < 0, sign_of(sin) * jnp.pi - acute, acute)


def euler_rate_matrix(angles: Vector, axes: Axes, *, intrinsic: bool, frame: Frame = "body") -> Matrix:
    # Start at the axis furthest from `frame`, and carry all so far through each turn on the way to it.
    order = (0, 1, 2) if intrinsic == (frame == "body") else (2, 1, 0)
    columns: dict[int, Vector] = {}
    for n in order:
        axis, angle = "xyz".index(axes[n]), -angles[n] if frame == "body" else angles[n]
        columns = {m: _turned(column, axis, angle) for m, column in columns.items()} | {n: basis(3, axis)}
    return nan_unless(finite(angles), transpose(Matrix(*(columns[n] for n in range(3)))))


def _turned(v: Vector, axis: int, angle: Array) -> Vector:
    (cos, sin), j, k = cos_sin(angle), (axis + 1) % 3, (axis + 2) % 3
    turned = {axis: v[axis], j: cos * v[j] - sin * v[k], k: sin * v[j] + cos * v[k]}
    return Vector(*(turned[i] for i in range(3)))
