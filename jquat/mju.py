"""MuJoCo's quaternion functions, batched and differentiable, without MuJoCo.

Each has MuJoCo's name less the prefix, and its arguments less the output buffer. MuJoCo's conventions for
length, sign and zero input hold here in place of jquat's. Derivatives are right at rest.
"""

from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias

import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Quat, Scalar, Shape, Vec3
from jquat._base.invalid import nan_safe
from jquat._base.length import unit
from jquat._base.matrices import entries, outer, plus_identity, trace
from jquat._base.vectors import Vector, basis, cross, dot, every, where
from jquat._estimate.directions import from_two_vectors
from jquat._joints import layouts
from jquat._rotation.algebra import conj, mul, pure
from jquat._rotation.euler import about, cos_sin
from jquat._rotation.matrix import departure, quaternion_products
from jquat._rotation.rotvec import from_rotvec, per_time, quat2vel, to_rotvec
from jquat._tangent.difference import compose, derivative, relative

# fmt: off
__all__ = [
    "mulQuat", "negQuat", "mulQuatAxis", "rotVecQuat", "axisAngle2Quat", "quat2Vel", "subQuat", "quat2Mat",
    "mat2Quat", "derivQuat", "quatIntegrate", "quatZ2Vec", "euler2Quat", "normalize4",
    "integratePos", "differentiatePos",
]
# fmt: on

Mat9: TypeAlias = Annotated[Any, Shape((9,))]
Positions: TypeAlias = Annotated[Any, Shape(("nq",))]
Velocities: TypeAlias = Annotated[Any, Shape(("nv",))]

_MINVAL = 1e-15  # mjMINVAL: MuJoCo takes a shorter quaternion or direction for zero


@public
def mulQuat(quat1: Quat, quat2: Quat) -> Quat:
    """Return the product quat1 quat2. `(..., 4), (..., 4) -> (..., 4)`.

    Examples:
        >>> jq.mju.mulQuat([0, 1, 0, 0], [0, 0, 1, 0])
        Array([0., 0., 0., 1.], dtype=float32)
    """
    return mul(quat1, quat2)


@public
def negQuat(quat: Quat) -> Quat:
    """Return the conjugate (w, -x, -y, -z), not -quat. `(..., 4) -> (..., 4)`.

    Examples:
        >>> jq.mju.negQuat([1, 2, 3, 4])
        Array([ 1., -2., -3., -4.], dtype=float32)
    """
    return conj(quat)


@public
def mulQuatAxis(quat: Quat, axis: Vec3) -> Quat:
    """Return quat (0, axis), which is twice dq/dt for a body-frame rate. `(..., 4), (..., 3) -> (..., 4)`.

    Examples:
        >>> jq.mju.mulQuatAxis([0, 1, 0, 0], [0, 1, 0])
        Array([0., 0., 0., 1.], dtype=float32)
    """
    return mul(quat, pure(axis))


@public
def rotVecQuat(vec: Vec3, quat: Quat) -> Vec3:
    """Return k² R vec + (1 - k²) vec, for `quat` of length k. `(..., 3), (..., 4) -> (..., 3)`.

    Examples:
        >>> jq.mju.rotVecQuat([1, 0, 0], [0.5, 0.5, 0.5, 0.5])
        Array([0., 1., 0.], dtype=float32)
    """
    return vec + 2 * cross(quat[1:], quat[0] * vec + cross(quat[1:], vec))


@public
def axisAngle2Quat(axis: Vec3, angle: Scalar) -> Quat:
    """Return (cos(angle/2), sin(angle/2) axis), without normalising. `(..., 3), (...) -> (..., 4)`.

    Examples:
        >>> jq.mju.axisAngle2Quat([0, 0, 2], jnp.pi)
        Array([0., 0., 0., 2.], dtype=float32)
    """
    cos, sin = cos_sin(angle * 0.5)
    return Vector(cos, *(sin * axis))


@public
def quat2Vel(quat: Quat, dt: Scalar) -> Vec3:
    """Return Log(quat) / dt, or zero for the zero quaternion. `(..., 4), (...) -> (..., 3)`.

    Examples:
        >>> jq.mju.quat2Vel([1, 0, 0, 1], 0.5)
        Array([0.    , 0.    , 3.1416], dtype=float32)
    """
    return quat2vel(where(_is_zero(quat), basis(4), quat), dt)


@public
def subQuat(qa: Quat, qb: Quat) -> Vec3:
    """Return Log(conj(qb) qa), in the frame of `qb`; zero if either is. `(..., 4), (..., 4) -> (..., 3)`.

    Examples:
        >>> jq.mju.subQuat([0, 0, 0, 1], [1, 0, 0, 1])
        Array([0.    , 0.    , 1.5708], dtype=float32)
    """
    zero = _is_zero(qa) | _is_zero(qb)
    return to_rotvec(relative(where(zero, basis(4), qa), where(zero, basis(4), qb)))


@public
def quat2Mat(quat: Quat) -> Mat9:
    """Return k² R row by row, for `quat` of length k. `(..., 4) -> (..., 9)`.

    Examples:
        >>> jq.mju.quat2Mat([1, 1, 1, 1])
        Array([0., 0., 4., 4., 0., 0., 0., 4., 0.], dtype=float32)
    """
    return entries(plus_identity(departure(outer(quat, quat)), dot(quat, quat)))


@public
def mat2Quat(mat: Mat9) -> Quat:
    """Return the unit q with quat2Mat(q) = mat. `(..., 9) -> (..., 4)`.

    The positive component is w while the trace is positive, and else that of the largest diagonal entry.

    Examples:
        >>> jq.mju.mat2Quat([0, 1, 0, 0, 0, 1, 1, 0, 0])
        Array([-0.5,  0.5,  0.5,  0.5], dtype=float32)
    """
    m = Vector(mat[:3], mat[3:6], mat[6:])
    (w, x, y, z), xx, yy, zz = quaternion_products(m), mat[0], mat[4], mat[8]
    return unit(where(trace(m) > 0, w, where((xx > yy) & (xx > zz), x, where(yy > zz, y, z))))


@public
def derivQuat(quat: Quat, vel: Vec3) -> Quat:
    """Return (0, vel) quat / 2, so `vel` is in the **world** frame. `(..., 4), (..., 3) -> (..., 4)`.

    Examples:
        >>> jq.mju.derivQuat([0, 1, 0, 0], [0, 2, 0])
        Array([ 0.,  0.,  0., -1.], dtype=float32)
    """
    return derivative(quat, vel, frame="world")


@public
def quatIntegrate(quat: Quat, vel: Vec3, scale: Scalar) -> Quat:
    """Return normalize4(quat) Exp(scale vel), a body-frame step. `(..., 4), (..., 3), (...) -> (..., 4)`.

    Examples:
        >>> jq.mju.quatIntegrate([1, 0, 0, 0], [0, 0, jnp.pi], 0.5)
        Array([0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
    return mul(normalize4(quat), from_rotvec(scale * vel))


@public
def quatZ2Vec(vec: Vec3) -> Quat:
    """Return from_two_vectors(z, vec), or the identity for zero. `(..., 3) -> (..., 4)`.

    Examples:
        >>> jq.mju.quatZ2Vec([0, 0, -1])
        Array([0., 1., 0., 0.], dtype=float32)
    """
    z = vec.map(jnp.zeros_like) + basis(3, 2)
    return from_two_vectors(z, where(dot(vec, vec) < _MINVAL**2, z, vec))


@public
def euler2Quat(euler: Vec3, seq: str) -> Quat:
    """Return the product of three turns about the axes in `seq`. `(..., 3) -> (..., 4)`.

    Lower case is a moving axis and upper case a fixed one: the reverse of SciPy. Cases may be mixed.

    Examples:
        >>> jq.mju.euler2Quat([jnp.pi / 2, 0, jnp.pi / 2], "XYZ")
        Array([0.5, 0.5, 0.5, 0.5], dtype=float32)
    """
    if not (isinstance(seq, str) and len(seq) == 3 and set(seq) <= set("xyzXYZ")):
        raise ValueError(f"jquat.mju.euler2Quat: seq is {seq!r}, but needs three letters from xyzXYZ")
    q = about(seq[0].lower(), euler[0])
    for axis, angle in zip(seq[1:], euler[1:], strict=True):
        q = compose(q, about(axis.lower(), angle), "body" if axis.islower() else "world")
    return q


@public
def normalize4(quat: Quat) -> Quat:
    """Return quat / |quat|, or the identity for zero. `(..., 4) -> (..., 4)`.

    Examples:
        >>> jq.mju.normalize4([0, 0, 0, 0])
        Array([1., 0., 0., 0.], dtype=float32)
    """
    return unit(where(dot(quat, quat) < _MINVAL**2, basis(4), quat))


@public
def integratePos(jnt_type: Sequence[int], qpos: Positions, qvel: Velocities, dt: Scalar) -> Positions:
    """Return qpos + dt qvel, with `quatIntegrate` for quaternions. `(..., nq), (..., nv), (...) -> (..., nq)`.

    `jnt_type` is static, such as a model's. A free joint's linear velocity is in the world frame, and
    every angular one in the body frame.

    Examples:
        >>> jq.mju.integratePos([3, 1], [0.5, 1, 0, 0, 0], [1, 0, 0, jnp.pi], 0.5)  # a hinge and a ball
        Array([1.    , 0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
    positions, velocities = layouts("jquat.mju.integratePos", jnt_type)
    x, q = positions.split("jquat.mju.integratePos: qpos", qpos)
    v, omega = velocities.split("jquat.mju.integratePos: qvel", qvel)
    moved = nan_safe(lambda x, v, dt: x + dt * v)(x, v, dt[..., None])
    return positions.join(moved, nan_safe(quatIntegrate)(q, omega, dt[..., None]))


@public
def differentiatePos(jnt_type: Sequence[int], dt: Scalar, qpos1: Positions, qpos2: Positions) -> Velocities:
    """Return (qpos2 - qpos1) / dt, with `subQuat` for quaternions. `(...), (..., nq), (..., nq) -> (..., nv)`.

    Examples:
        >>> jq.mju.differentiatePos([3, 1], 0.5, [0.5, 1, 0, 0, 0], [1, 1, 0, 0, 1])
        Array([1.    , 0.    , 0.    , 3.1416], dtype=float32)
    """
    positions, velocities = layouts("jquat.mju.differentiatePos", jnt_type)
    (x1, q1), (x2, q2) = (positions.split("jquat.mju.differentiatePos: qpos1", qpos) for qpos in (qpos1, qpos2))
    return nan_safe(per_time)(velocities.join(x2 - x1, nan_safe(subQuat)(q2, q1)), dt[..., None])


def _is_zero(quat: Vector) -> Array:
    return every(part == 0 for part in quat)
