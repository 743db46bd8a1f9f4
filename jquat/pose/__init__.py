"""Rigid motions, SE(3).

A pose is `(..., 7)`: a position, then a quaternion. A twist is `(..., 6)`: linear, then angular. A twist is not
a MuJoCo free joint's `qvel`, whose step is `mju.integratePos`.
"""

from __future__ import annotations

import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from jquat._arguments.boundary import public
from jquat._arguments.dtypes import float_dtype
from jquat._arguments.errors import naming_errors
from jquat._arguments.shapes import as_shape
from jquat._arguments.types import BatchShape, Frame, Mat4, Pose, Quat, Scalar, Vec3, Vec6
from jquat._base.vectors import basis
from jquat._tangent import se3
from jquat.pose import _forms

# fmt: off
__all__ = [
    "identity", "from_parts", "to_parts", "mul", "inv", "apply", "exp", "log", "plus", "minus",
    "to_matrix", "from_matrix", "adjoint", "sclerp",
]
# fmt: on


@naming_errors
def identity(shape: BatchShape = (), dtype: DTypeLike | None = None) -> Array:
    """Return (0, 0, 0, 1, 0, 0, 0), the pose that moves nothing, with shape `(*shape, 7)`.

    Examples:
        >>> jq.pose.identity()
        Array([0., 0., 0., 1., 0., 0., 0.], dtype=float32)
    """
    return jnp.broadcast_to(jnp.array(basis(7, 3).parts, float_dtype(dtype)), (*as_shape(shape), 7))


@public(se3.from_parts)
def from_parts(position: Vec3, q: Quat) -> Array:
    """Return the pose (position, q / |q|). `(..., 3), (..., 4) -> (..., 7)`.

    Examples:
        >>> jq.pose.from_parts([1, 2, 3], [2, 0, 0, 0])
        Array([1., 2., 3., 1., 0., 0., 0.], dtype=float32)
    """


@public(se3.to_parts)
def to_parts(p: Pose) -> tuple[Array, Array]:
    """Return the position and the unit quaternion. `(..., 7) -> (..., 3), (..., 4)`.

    Examples:
        >>> jq.pose.to_parts([1, 2, 3, 1, 0, 0, 0])
        (Array([1., 2., 3.], dtype=float32), Array([1., 0., 0., 0.], dtype=float32))
    """


@public(se3.mul)
def mul(a: Pose, b: Pose) -> Array:
    """Return the pose that applies `b` and then `a`. `(..., 7), (..., 7) -> (..., 7)`.

    Examples:
        >>> jq.pose.mul([1, 0, 0, 0, 0, 0, 1], [3, 0, 0, 1, 0, 0, 0])
        Array([-2.,  0.,  0.,  0.,  0.,  0.,  1.], dtype=float32)
    """


@public(se3.inv)
def inv(p: Pose) -> Array:
    """Return (-R⁻¹ x, q⁻¹), which undoes the pose (x, q). `(..., 7) -> (..., 7)`.

    Examples:
        >>> jq.pose.inv([1, 0, 0, 1, 0, 0, 1])
        Array([ 0.    ,  1.    ,  0.    ,  0.7071,  0.    ,  0.    , -0.7071], dtype=float32)
    """


@public(se3.apply)
def apply(p: Pose, point: Vec3) -> Array:
    """Return rotate(q, point) + x: a body point in the world. `(..., 7), (..., 3) -> (..., 3)`.

    Examples:
        >>> jq.pose.apply([0, 0, 5, 1, 0, 0, 1], [1, 0, 0])
        Array([0., 1., 5.], dtype=float32)
    """


@public(se3.exp)
def exp(twist: Vec6) -> Array:
    """Return (Jl(w) v, Exp(w)), the pose after unit time at the twist (v, w). `(..., 6) -> (..., 7)`.

    Examples:
        >>> jq.pose.exp([jnp.pi, 0, 0, 0, 0, jnp.pi])  # half a circle of radius 1
        Array([0., 2., 0., 0., 0., 0., 1.], dtype=float32)
    """


@public(se3.log)
def log(p: Pose) -> Array:
    """Return the twist (Jl(w)⁻¹ x, w) with w = Log(q), which undoes `exp`. `(..., 7) -> (..., 6)`.

    Examples:
        >>> jq.pose.log([0, 2, 0, 0, 0, 0, 1])
        Array([3.1416, 0.    , 0.    , 0.    , 0.    , 3.1416], dtype=float32)
    """


@public(se3.plus)
def plus(p: Pose, twist: Vec6, *, frame: Frame = "body") -> Array:
    """Return p exp(twist) in the body frame, or exp(twist) p in the world. `(..., 7), (..., 6) -> (..., 7)`.

    Examples:
        >>> jq.pose.plus([0, 0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0])
        Array([-1.,  0.,  0.,  0.,  0.,  0.,  1.], dtype=float32)
    """


@public(se3.minus)
def minus(target: Pose, origin: Pose, *, frame: Frame = "body") -> Array:
    """Return log(origin⁻¹ target) in the body frame, or log(target origin⁻¹) in the world.

    `(..., 7), (..., 7) -> (..., 6)`.

    Examples:
        >>> jq.pose.minus([-1, 0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 0, 1])
        Array([1., 0., 0., 0., 0., 0.], dtype=float32)
    """


@public(_forms.to_matrix)
def to_matrix(p: Pose) -> Array:
    """Return the homogeneous matrix [[R, x], [0, 1]]. `(..., 7) -> (..., 4, 4)`.

    Examples:
        >>> jq.pose.to_matrix([1, 2, 3, 1, 0, 0, 0])[:, 3]
        Array([1., 2., 3., 1.], dtype=float32)
    """


@public(_forms.from_matrix)
def from_matrix(m: Mat4) -> Array:
    """Return the pose of the homogeneous matrix [[R, x], [0, 1]], with w ≥ 0. `(..., 4, 4) -> (..., 7)`.

    It is NaN if `jquat.from_matrix` refuses R, or if the last row is not (0, 0, 0, 1).

    Examples:
        >>> jq.pose.from_matrix(jnp.eye(4))
        Array([0., 0., 0., 1., 0., 0., 0.], dtype=float32)
    """


@public(_forms.adjoint)
def adjoint(p: Pose) -> Array:
    """Return [[R, hat(x) R], [0, R]], which takes a body twist to the world. `(..., 7) -> (..., 6, 6)`.

    Examples:
        >>> jq.pose.adjoint([1, 0, 0, 1, 0, 0, 0]) @ jnp.array([0, 0, 0, 0, 0, 1.0])
        Array([ 0., -1.,  0.,  0.,  0.,  1.], dtype=float32)
    """


@public(se3.sclerp)
def sclerp(a: Pose, b: Pose, t: Scalar) -> Array:
    """Return a exp(t log(a⁻¹ b)), the screw motion from `a` to `b`. `(..., 7), (..., 7), (...) -> (..., 7)`.

    Examples:
        >>> jq.pose.sclerp(jq.pose.identity(), [0, 2, 0, 0, 0, 0, 1], 0.5)
        Array([1.    , 1.    , 0.    , 0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
