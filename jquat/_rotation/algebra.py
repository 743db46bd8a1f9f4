"""The algebra of quaternions of any length, and their action on vectors."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from jquat._base.boundary import public
from jquat._base.dtypes import float_dtype
from jquat._base.types import Quat, Scalar, Vec3
from jquat._base.vectors import inverse_length, join, parts, polar, scale, unit


def hamilton(a: Sequence[Array], b: Sequence[Array]) -> list[Array]:
    """Return the product of two quaternions that are held as four components each."""
    (aw, ax, ay, az), (bw, bx, by, bz) = a, b
    return [
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    ]


def assemble(w: Array, vector: Array) -> Array:
    """Return the quaternion with scalar part `w` and the given vector part."""
    return jnp.concatenate([w[..., None], vector], axis=-1)


def identity(shape: int | Sequence[int] = (), dtype: DTypeLike | None = None) -> Quat:
    """Return (1, 0, 0, 0), the rotation that turns nothing, with shape `(*shape, 4)`.

    >>> jq.identity()
    Array([1., 0., 0., 0.], dtype=float32)
    """
    return jnp.zeros(shape, float_dtype("jquat.identity", dtype))[..., None].repeat(4, -1).at[..., 0].set(1)


@public
def pure(v: Vec3) -> Quat:
    """Return the quaternion (0, v). `(..., 3) -> (..., 4)`.

    >>> jq.pure([1, 2, 3])
    Array([0., 1., 2., 3.], dtype=float32)
    """
    return assemble(jnp.zeros_like(v[..., 0]), v)


@public
def mul(a: Quat, b: Quat) -> Quat:
    """Return the Hamilton product a b. `(..., 4), (..., 4) -> (..., 4)`.

    As rotations it is "b, then a" about world axes, or "a, then b" about the body's own.

    >>> jq.mul([0, 1, 0, 0], [0, 0, 1, 0])  # i j = k
    Array([0., 0., 0., 1.], dtype=float32)
    """
    return join(*hamilton(parts(a), parts(b)))


@public
def conj(q: Quat) -> Quat:
    """Return the conjugate (w, -x, -y, -z), which is the opposite rotation. `(..., 4) -> (..., 4)`.

    >>> jq.conj([1, 2, 3, 4])
    Array([ 1., -2., -3., -4.], dtype=float32)
    """
    return q * jnp.array([1, -1, -1, -1], q.dtype, ndmin=q.ndim)


@public
def norm(q: Quat) -> Scalar:
    """Return the length √(w² + x² + y² + z²). `(..., 4) -> (...)`.

    At zero, where it has no derivative, the gradient is zero.

    >>> jq.norm([1, 1, 1, 1])
    Array(2., dtype=float32)
    """
    return polar(q)[1]


@public
def inv(q: Quat) -> Quat:
    """Return the inverse conj(q) / |q|². `(..., 4) -> (..., 4)`.

    >>> jq.inv([1, 1, 1, 1])
    Array([ 0.25, -0.25, -0.25, -0.25], dtype=float32)
    """
    return scale(inverse_length(q), conj(unit(q)))


@public
def normalize(q: Quat) -> Quat:
    """Return q / |q|. `(..., 4) -> (..., 4)`.

    >>> jq.normalize([3, 0, 4, 0])
    Array([0.6, 0. , 0.8, 0. ], dtype=float32)
    """
    return unit(q)


@public
def is_valid(q: Quat) -> Array:
    """Return whether `q` is finite and not zero. `(..., 4) -> (...)`.

    >>> jq.is_valid([[2, 0, 0, 0], [0, 0, 0, 0]])
    Array([ True, False], dtype=bool)
    """
    return jnp.isfinite(q).all(-1) & (q != 0).any(-1)


@public
def rotate(q: Quat, v: Vec3) -> Vec3:
    """Return a body vector in the world frame: q (0, v) q⁻¹. `(..., 4), (..., 3) -> (..., 3)`.

    >>> jq.rotate(jq.from_rotvec([0, 0, jnp.pi / 2]), [1, 0, 0])
    Array([0., 1., 0.], dtype=float32)
    """
    r = inverse_length(q)
    (w, x, y, z), (vx, vy, vz) = (r * part for part in parts(q)), parts(v)
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return join(
        vx + w * tx + (y * tz - z * ty), vy + w * ty + (z * tx - x * tz), vz + w * tz + (x * ty - y * tx)
    )


@public
def rotate_inv(q: Quat, v: Vec3) -> Vec3:
    """Return a world vector in the body frame: q⁻¹ (0, v) q. `(..., 4), (..., 3) -> (..., 3)`.

    >>> jq.rotate_inv(jq.from_rotvec([0, 0, jnp.pi / 2]), [0, 1, 0])
    Array([1., 0., 0.], dtype=float32)
    """
    return rotate(conj(q), v)
