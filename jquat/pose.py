"""Rigid motions, SE(3).

A pose is `(..., 7)`: a position, then a quaternion. A twist is `(..., 6)`: linear, then angular. A twist is not
a MuJoCo free joint's `qvel`, whose step is `mju.integratePos`.
"""

from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias

import jax.numpy as jnp
from jax.typing import DTypeLike

from jquat._arguments.boundary import public
from jquat._arguments.dtypes import float_dtype
from jquat._arguments.shapes import as_shape
from jquat._arguments.types import Frame, Quat, Scalar, Shape, Vec3, Vec6
from jquat._base.invalid import nan_unless
from jquat._base.length import unit
from jquat._base.matrices import product
from jquat._base.vectors import Vector, basis, every, finite
from jquat._rotation import algebra, matrix
from jquat._rotation.algebra import conj, rotate, rotate_inv
from jquat._rotation.rotvec import from_rotvec, to_rotvec
from jquat._tangent.difference import relative
from jquat._tangent.jacobians import hat, left_jacobian_inv_times, left_jacobian_times

# fmt: off
__all__ = [
    "identity", "from_parts", "to_parts", "mul", "inv", "apply", "exp", "log", "plus", "minus",
    "to_matrix", "from_matrix", "adjoint", "sclerp",
]
# fmt: on

Pose: TypeAlias = Annotated[Any, Shape((7,))]
Mat4: TypeAlias = Annotated[Any, Shape((4, 4))]
Mat6: TypeAlias = Annotated[Any, Shape((6, 6))]

_LAST_ROW_TOLERANCE = 1e-4  # allows for rounding, and catches a transposed matrix


def identity(shape: int | Sequence[int] = (), dtype: DTypeLike | None = None) -> Pose:
    """Return (0, 0, 0, 1, 0, 0, 0), the pose that moves nothing, with shape `(*shape, 7)`.

    Examples:
        >>> jq.pose.identity()
        Array([0., 0., 0., 1., 0., 0., 0.], dtype=float32)
    """
    return jnp.broadcast_to(
        jnp.array(basis(7, 3).parts, float_dtype("jquat.pose.identity", dtype)), (*as_shape(shape), 7)
    )


@public
def from_parts(position: Vec3, q: Quat) -> Pose:
    """Return the pose (position, q / |q|). `(..., 3), (..., 4) -> (..., 7)`.

    Examples:
        >>> jq.pose.from_parts([1, 2, 3], [2, 0, 0, 0])
        Array([1., 2., 3., 1., 0., 0., 0.], dtype=float32)
    """
    return Vector(*position, *unit(q))


@public
def to_parts(p: Pose) -> tuple[Vec3, Quat]:
    """Return the position and the unit quaternion. `(..., 7) -> (..., 3), (..., 4)`.

    Examples:
        >>> jq.pose.to_parts([1, 2, 3, 1, 0, 0, 0])
        (Array([1., 2., 3.], dtype=float32), Array([1., 0., 0., 0.], dtype=float32))
    """
    return p[:3], unit(p[3:])


@public
def mul(a: Pose, b: Pose) -> Pose:
    """Return the pose that applies `b` and then `a`. `(..., 7), (..., 7) -> (..., 7)`.

    Examples:
        >>> jq.pose.mul([1, 0, 0, 0, 0, 0, 1], [3, 0, 0, 1, 0, 0, 0])
        Array([-2.,  0.,  0.,  0.,  0.,  0.,  1.], dtype=float32)
    """
    return Vector(*apply(a, b[:3]), *algebra.mul(unit(a[3:]), unit(b[3:])))


@public
def inv(p: Pose) -> Pose:
    """Return (-R⁻¹ x, q⁻¹), which undoes the pose (x, q). `(..., 7) -> (..., 7)`.

    Examples:
        >>> jq.pose.inv([1, 0, 0, 1, 0, 0, 1])
        Array([ 0.    ,  1.    ,  0.    ,  0.7071,  0.    ,  0.    , -0.7071], dtype=float32)
    """
    position, q = to_parts(p)
    return Vector(*-rotate_inv(p[3:], position), *conj(q))


@public
def apply(p: Pose, point: Vec3) -> Vec3:
    """Return rotate(q, point) + x: a body point in the world. `(..., 7), (..., 3) -> (..., 3)`.

    Examples:
        >>> jq.pose.apply([0, 0, 5, 1, 0, 0, 1], [1, 0, 0])
        Array([0., 1., 5.], dtype=float32)
    """
    return rotate(p[3:], point) + p[:3]


@public
def exp(twist: Vec6) -> Pose:
    """Return (Jl(w) v, Exp(w)), the pose after unit time at the twist (v, w). `(..., 6) -> (..., 7)`.

    Examples:
        >>> jq.pose.exp([jnp.pi, 0, 0, 0, 0, jnp.pi])  # half a circle of radius 1
        Array([0., 2., 0., 0., 0., 0., 1.], dtype=float32)
    """
    return Vector(*left_jacobian_times(twist[3:], twist[:3]), *from_rotvec(twist[3:]))


@public
def log(p: Pose) -> Vec6:
    """Return the twist (Jl(w)⁻¹ x, w) with w = Log(q), which undoes `exp`. `(..., 7) -> (..., 6)`.

    Examples:
        >>> jq.pose.log([0, 2, 0, 0, 0, 0, 1])
        Array([3.1416, 0.    , 0.    , 0.    , 0.    , 3.1416], dtype=float32)
    """
    turn = to_rotvec(p[3:]).stored()
    return Vector(*left_jacobian_inv_times(turn, p[:3]), *turn)


@public
def plus(p: Pose, twist: Vec6, *, frame: Frame = "body") -> Pose:
    """Return p exp(twist) in the body frame, or exp(twist) p in the world. `(..., 7), (..., 6) -> (..., 7)`.

    Examples:
        >>> jq.pose.plus([0, 0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0])
        Array([-1.,  0.,  0.,  0.,  0.,  0.,  1.], dtype=float32)
    """
    moved = exp(twist).stored()
    return mul(p, moved) if frame == "body" else mul(moved, p)


@public
def minus(target: Pose, origin: Pose, *, frame: Frame = "body") -> Vec6:
    """Return log(origin⁻¹ target) in the body frame, or log(target origin⁻¹) in the world.

    `(..., 7), (..., 7) -> (..., 6)`.

    Examples:
        >>> jq.pose.minus([-1, 0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 0, 1])
        Array([1., 0., 0., 0., 0., 0.], dtype=float32)
    """
    turn = relative(target[3:], origin[3:], frame=frame).stored()
    shift = (
        rotate_inv(origin[3:], target[:3] - origin[:3]) if frame == "body" else target[:3] - rotate(turn, origin[:3])
    )
    return nan_unless(finite(shift), log(Vector(*shift.stored(), *turn)))


@public
def to_matrix(p: Pose) -> Mat4:
    """Return the homogeneous matrix [[R, x], [0, 1]]. `(..., 7) -> (..., 4, 4)`.

    Examples:
        >>> jq.pose.to_matrix([1, 2, 3, 1, 0, 0, 0])[:, 3]
        Array([1., 2., 3., 1.], dtype=float32)
    """
    return Vector(*(Vector(*row, x) for row, x in zip(matrix.to_matrix(p[3:]), p[:3], strict=True)), basis(4, 3))


@public
def from_matrix(m: Mat4) -> Pose:
    """Return the pose of the homogeneous matrix [[R, x], [0, 1]], with w ≥ 0. `(..., 4, 4) -> (..., 7)`.

    It is NaN if `jquat.from_matrix` refuses R, or if the last row is not (0, 0, 0, 1).

    Examples:
        >>> jq.pose.from_matrix(jnp.eye(4))
        Array([0., 0., 0., 1., 0., 0., 0.], dtype=float32)
    """
    position, q = Vector(*(row[3] for row in m[:3])), matrix.from_matrix(Vector(*(row[:3] for row in m[:3])))
    rigid = every(jnp.abs(error) <= _LAST_ROW_TOLERANCE for error in m[3] - basis(4, 3))
    return nan_unless(rigid & finite(position) & finite(q[:1]), Vector(*position, *q))


@public
def adjoint(p: Pose) -> Mat6:
    """Return [[R, hat(x) R], [0, R]], which takes a body twist to the world. `(..., 7) -> (..., 6, 6)`.

    Examples:
        >>> jq.pose.adjoint([1, 0, 0, 1, 0, 0, 0]) @ jnp.array([0, 0, 0, 0, 0, 1.0])
        Array([ 0., -1.,  0.,  0.,  0.,  1.], dtype=float32)
    """
    r = matrix.to_matrix(p[3:])
    top = (Vector(*a, *b) for a, b in zip(r, product(hat(p[:3]), r), strict=True))
    return Vector(*top, *(Vector(0.0, 0.0, 0.0, *row) for row in r))


@public
def sclerp(a: Pose, b: Pose, t: Scalar) -> Pose:
    """Return a exp(t log(a⁻¹ b)), the screw motion from `a` to `b`. `(..., 7), (..., 7), (...) -> (..., 7)`.

    Examples:
        >>> jq.pose.sclerp(jq.pose.identity(), [0, 2, 0, 0, 0, 0, 1], 0.5)
        Array([1.    , 1.    , 0.    , 0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
    return plus(a, (t * minus(b, a)).stored())
