"""MuJoCo's functions of one rotation, with its conventions for length, sign and zero input."""

import jax.numpy as jnp
from jax import Array

from jquat._arguments.errors import BadValue
from jquat._base.length import unit
from jquat._base.matrices import Matrix, entries, outer, plus_identity, trace
from jquat._base.vectors import Vector, basis, cross, dot, every, where
from jquat._estimate.directions import from_two_vectors
from jquat._rotation.algebra import mul, pure
from jquat._rotation.euler import about, cos_sin
from jquat._rotation.matrix import matrix_minus_identity, quaternion_products
from jquat._rotation.rotvec import from_rotvec, quat2vel, to_rotvec
from jquat._tangent.difference import compose, derivative, relative

_MINVAL = 1e-15  # mjMINVAL: MuJoCo takes a shorter quaternion or direction for zero


def mulQuatAxis(quat: Vector, axis: Vector) -> Vector:
    return mul(quat, pure(axis))


def rotVecQuat(vec: Vector, quat: Vector) -> Vector:
    return vec + 2 * cross(quat[1:], quat[0] * vec + cross(quat[1:], vec))


def axisAngle2Quat(axis: Vector, angle: Array) -> Vector:
    cos, sin = cos_sin(angle * 0.5)
    return Vector(cos, *(sin * axis))


def quat2Vel(quat: Vector, dt: Array) -> Vector:
    return quat2vel(where(_is_zero(quat), basis(4), quat), dt)


def subQuat(qa: Vector, qb: Vector) -> Vector:
    zero = _is_zero(qa) | _is_zero(qb)
    return to_rotvec(relative(where(zero, basis(4), qa), where(zero, basis(4), qb)))


def quat2Mat(quat: Vector) -> Vector:
    return entries(plus_identity(matrix_minus_identity(outer(quat, quat)), dot(quat, quat)))


def mat2Quat(mat: Vector) -> Vector:
    m = Matrix(mat[:3], mat[3:6], mat[6:])
    (w, x, y, z), xx, yy, zz = quaternion_products(m), mat[0], mat[4], mat[8]
    return unit(where(trace(m) > 0, w, where((xx > yy) & (xx > zz), x, where(yy > zz, y, z))))


def derivQuat(quat: Vector, vel: Vector) -> Vector:
    return derivative(quat, vel, frame="world")


def quatIntegrate(quat: Vector, vel: Vector, scale: Array) -> Vector:
    return mul(normalize4(quat), from_rotvec(scale * vel))


def quatZ2Vec(vec: Vector) -> Vector:
    z = vec.map(jnp.zeros_like) + basis(3, 2)
    return from_two_vectors(z, where(dot(vec, vec) < _MINVAL**2, z, vec))


def euler2Quat(euler: Vector, seq: str) -> Vector:
    if not (isinstance(seq, str) and len(seq) == 3 and set(seq) <= set("xyzXYZ")):
        raise BadValue(f"seq is {seq!r}, but needs three letters from xyzXYZ")
    q = about(seq[0].lower(), euler[0])
    for axis, angle in zip(seq[1:], euler[1:], strict=True):
        q = compose(q, about(axis.lower(), angle), "body" if axis.islower() else "world")
    return q


def normalize4(quat: Vector) -> Vector:
    return unit(where(dot(quat, quat) < _MINVAL**2, basis(4), quat))


def _is_zero(quat: Vector) -> Array:
    return every(part == 0 for part in quat)
