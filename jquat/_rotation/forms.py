"""The forms that networks and filters favour: modified Rodrigues parameters, and six numbers."""

import jax.numpy as jnp

from jquat._arguments.boundary import public
from jquat._arguments.types import Quat, Vec3, Vec6
from jquat._base.invalid import nan_unless
from jquat._base.length import inverse_length, length_or_nan, unit
from jquat._base.matrices import transpose
from jquat._base.vectors import Vector, cross, dot, sign_of
from jquat._rotation.algebra import upper
from jquat._rotation.matrix import largest_row, quaternion_products, to_matrix

_PARALLEL_EPS = 4


@public
def from_mrp(p: Vec3) -> Quat:
    """Return (1 - |p|², 2 p) / (1 + |p|²), from modified Rodrigues parameters. `(..., 3) -> (..., 4)`.

    Examples:
        >>> jq.from_mrp([0, 0, 0.5])
        Array([0.6, 0. , 0. , 0.8], dtype=float32)
    """
    r = inverse_length(Vector(1.0, *p))
    return Vector(2 * r * r - 1, *(2 * r * (r * p)))


@public
def to_mrp(q: Quat) -> Vec3:
    """Return the axis times tan(θ/4), of length at most 1. `(..., 4) -> (..., 3)`.

    Examples:
        >>> jq.to_mrp([0.6, 0, 0, 0.8])
        Array([0. , 0. , 0.5], dtype=float32)
    """
    return q[1:] / (q[0] + sign_of(q[0]) * length_or_nan(q))


@public
def from_6d(x: Vec6) -> Quat:
    """Return the rotation whose matrix starts with the columns x[:3] and x[3:], after Gram-Schmidt.

    `(..., 6) -> (..., 4)`, with w ≥ 0. Zero or parallel columns give NaN.

    Examples:
        >>> jq.from_6d([0, 2, 0, 0, 1, 3])
        Array([0.5, 0.5, 0.5, 0.5], dtype=float32)
    """
    first = unit(x[:3])
    normal = cross(first, unit(x[3:]))
    apart = dot(normal, normal) > (_PARALLEL_EPS * jnp.finfo(x[0].dtype).eps) ** 2
    second = unit(cross(normal, first))
    m = transpose(Vector(first, second, cross(first, second)))
    return nan_unless(apart, upper(largest_row(quaternion_products(m))))


@public
def to_6d(q: Quat) -> Vec6:
    """Return the first column of to_matrix(q), then the second. `(..., 4) -> (..., 6)`.

    Unlike any form with fewer than five numbers, it is continuous over all rotations.

    Examples:
        >>> jq.to_6d([1, 1, 1, 1])
        Array([0., 1., 0., 0., 0., 1.], dtype=float32)
    """
    first, second, _ = transpose(to_matrix(q))
    return Vector(*first, *second)
