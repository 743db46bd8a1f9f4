"""The forms that networks and filters favour: modified Rodrigues parameters, and six numbers."""

import jax.numpy as jnp

from jquat._base.invalid import nan_unless
from jquat._base.length import inverse_length, length_or_nan, unit
from jquat._base.matrices import Matrix, transpose
from jquat._base.vectors import Vector, cross, dot, sign_of
from jquat._rotation.algebra import unit_with_positive_w
from jquat._rotation.matrix import largest_row, quaternion_products, to_matrix

_PARALLEL_EPS = 4


def from_mrp(p: Vector) -> Vector:
    r = inverse_length(Vector(1.0, *p))
    return Vector(2 * r * r - 1, *(2 * r * (r * p)))


def to_mrp(q: Vector) -> Vector:
    return q[1:] / (q[0] + sign_of(q[0]) * length_or_nan(q))


def from_6d(x: Vector) -> Vector:
    first = unit(x[:3])
    normal = cross(first, unit(x[3:]))
    apart = dot(normal, normal) > (_PARALLEL_EPS * jnp.finfo(x[0].dtype).eps) ** 2
    second = unit(cross(normal, first))
    m = transpose(Matrix(first, second, cross(first, second)))
    return nan_unless(apart, unit_with_positive_w(largest_row(quaternion_products(m))))


def to_6d(q: Vector) -> Vector:
    first, second, _ = transpose(to_matrix(q))
    return Vector(*first, *second)
