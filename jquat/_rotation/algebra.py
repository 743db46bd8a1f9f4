"""The algebra of quaternions of any length, and their action on vectors."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from jquat._arguments.boundary import public
from jquat._arguments.dtypes import float_dtype
from jquat._arguments.shapes import as_shape
from jquat._arguments.types import Quat, Scalar, Vec3
from jquat._base.length import inverse_length, length, unit
from jquat._base.vectors import Vector, cross, every, finite, sign_of


def upper(q: Vector) -> Vector:
    """Return `q` at unit length and with w ≥ 0."""
    return sign_of(q[0]) * inverse_length(q) * q


def identity(shape: int | Sequence[int] = (), dtype: DTypeLike | None = None) -> Quat:
    """Return (1, 0, 0, 0), the rotation that turns nothing, with shape `(*shape, 4)`.

    Examples:
        >>> jq.identity()
        Array([1., 0., 0., 0.], dtype=float32)
    """
    return jnp.broadcast_to(jnp.array([1, 0, 0, 0], float_dtype("jquat.identity", dtype)), (*as_shape(shape), 4))


@public
def pure(v: Vec3) -> Quat:
    """Return the quaternion (0, v). `(..., 3) -> (..., 4)`.

    Examples:
        >>> jq.pure([1, 2, 3])
        Array([0., 1., 2., 3.], dtype=float32)
    """
    return Vector(0.0, *v)


@public
def mul(a: Quat, b: Quat) -> Quat:
    """Return the Hamilton product a b. `(..., 4), (..., 4) -> (..., 4)`.

    As rotations it is "b, then a" about world axes, or "a, then b" about the body's own.

    Examples:
        >>> jq.mul([0, 1, 0, 0], [0, 0, 1, 0])  # i j = k
        Array([0., 0., 0., 1.], dtype=float32)
    """
    (aw, ax, ay, az), (bw, bx, by, bz) = a, b
    return Vector(
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


@public
def conj(q: Quat) -> Quat:
    """Return the conjugate (w, -x, -y, -z), which is the opposite rotation. `(..., 4) -> (..., 4)`.

    Examples:
        >>> jq.conj([1, 2, 3, 4])
        Array([ 1., -2., -3., -4.], dtype=float32)
    """
    return Vector(q[0], *-q[1:])


@public
def norm(q: Quat) -> Scalar:
    """Return the length √(w² + x² + y² + z²). `(..., 4) -> (...)`.

    At zero, where it has no derivative, the gradient is zero.

    Examples:
        >>> jq.norm([1, 1, 1, 1])
        Array(2., dtype=float32)
    """
    return length(q)


@public
def inv(q: Quat) -> Quat:
    """Return the inverse conj(q) / |q|². `(..., 4) -> (..., 4)`.

    Examples:
        >>> jq.inv([1, 1, 1, 1])
        Array([ 0.25, -0.25, -0.25, -0.25], dtype=float32)
    """
    r = inverse_length(q)
    return conj(r * q) * r


@public
def normalize(q: Quat) -> Quat:
    """Return q / |q|. `(..., 4) -> (..., 4)`.

    Examples:
        >>> jq.normalize([3, 0, 4, 0])
        Array([0.6, 0. , 0.8, 0. ], dtype=float32)
    """
    return unit(q)


@public
def is_valid(q: Quat) -> Array:
    """Return whether `q` is finite and not zero. `(..., 4) -> (...)`.

    Examples:
        >>> jq.is_valid([[2, 0, 0, 0], [0, 0, 0, 0]])
        Array([ True, False], dtype=bool)
    """
    return finite(q) & ~every(part == 0 for part in q)


@public
def rotate(q: Quat, v: Vec3) -> Vec3:
    """Return a body vector in the world frame: q (0, v) q⁻¹. `(..., 4), (..., 3) -> (..., 3)`.

    Examples:
        >>> jq.rotate(jq.from_rotvec([0, 0, jnp.pi / 2]), [1, 0, 0])
        Array([0., 1., 0.], dtype=float32)
    """
    q = unit(q)
    t = 2 * cross(q[1:], v)
    return v + q[0] * t + cross(q[1:], t)


@public
def rotate_inv(q: Quat, v: Vec3) -> Vec3:
    """Return a world vector in the body frame: q⁻¹ (0, v) q. `(..., 4), (..., 3) -> (..., 3)`.

    Examples:
        >>> jq.rotate_inv(jq.from_rotvec([0, 0, jnp.pi / 2]), [0, 1, 0])
        Array([1., 0., 0.], dtype=float32)
    """
    return rotate(conj(q), v)
