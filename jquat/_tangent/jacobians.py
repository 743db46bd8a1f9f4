"""The Jacobians of Exp. Each is I + a hat(v) + b hat(v)², with a and b from the series of cos √s."""

from typing import Any

from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Mat3, Vec3
from jquat._base.matrices import plus_identity
from jquat._base.series import cos_sqrt
from jquat._base.vectors import Vector, cross, dot


@public
def hat(v: Vec3) -> Mat3:
    """Return the matrix with hat(v) @ x = v × x. `(..., 3) -> (..., 3, 3)`.

    Examples:
        >>> jq.hat([1, 2, 3])
        Array([[ 0., -3.,  2.],
               [ 3.,  0., -1.],
               [-2.,  1.,  0.]], dtype=float32)
    """
    x, y, z = v
    return Vector(Vector(0.0, -z, y), Vector(z, 0.0, -x), Vector(-y, x, 0.0))


@public
def vee(m: Mat3) -> Vec3:
    """Return the v with hat(v) = (m - mᵀ) / 2, which undoes `hat`. `(..., 3, 3) -> (..., 3)`.

    Examples:
        >>> jq.vee(jq.hat([1, 2, 3]))
        Array([1., 2., 3.], dtype=float32)
    """
    return Vector(m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1]) / 2


@public
def left_jacobian(v: Vec3) -> Mat3:
    """Return the Jl with Exp(v + d) ≈ Exp(Jl d) Exp(v). `(..., 3) -> (..., 3, 3)`.

    Jl = I + (1 - cos θ) / θ² hat(v) + (θ - sin θ) / θ³ hat(v)², with θ = |v|.

    Examples:
        >>> jq.left_jacobian([0, 0, jnp.pi / 2])[0]
        Array([ 0.6366, -0.6366,  0.    ], dtype=float32)
    """
    return _matrix(v, *_coefficients(v))


@public
def right_jacobian(v: Vec3) -> Mat3:
    """Return the Jr with Exp(v + d) ≈ Exp(v) Exp(Jr d), which is Jl(-v). `(..., 3) -> (..., 3, 3)`.

    Examples:
        >>> jq.right_jacobian([0, 0, jnp.pi / 2])[0]
        Array([0.6366, 0.6366, 0.    ], dtype=float32)
    """
    return left_jacobian(-v)


@public
def left_jacobian_inv(v: Vec3) -> Mat3:
    """Return Jl⁻¹ = I - hat(v) / 2 + (1 - (θ/2) cot(θ/2)) / θ² hat(v)². `(..., 3) -> (..., 3, 3)`.

    It is singular at whole turns, θ = 2π, 4π and so on.

    Examples:
        >>> jq.left_jacobian_inv([0, 0, jnp.pi / 2])[0]
        Array([0.7854, 0.7854, 0.    ], dtype=float32)
    """
    return _matrix(v, *_inverse_coefficients(v))


@public
def right_jacobian_inv(v: Vec3) -> Mat3:
    """Return Jr⁻¹, which is Jl⁻¹(-v). `(..., 3) -> (..., 3, 3)`.

    Examples:
        >>> jq.right_jacobian_inv([0, 0, jnp.pi / 2])[0]
        Array([ 0.7854, -0.7854,  0.    ], dtype=float32)
    """
    return left_jacobian_inv(-v)


def left_jacobian_times(v: Vector, x: Vector) -> Vector:
    """Return Jl(v) x, without forming the matrix."""
    return _applied(v, *_coefficients(v), x)


def left_jacobian_inv_times(v: Vector, x: Vector) -> Vector:
    """Return Jl(v)⁻¹ x, without forming the matrix."""
    return _applied(v, *_inverse_coefficients(v), x)


def _coefficients(v: Vector) -> tuple[Array, Array]:
    cos, slope, bend = cos_sqrt(dot(v, v) * 0.25, 2)
    return 2 * slope * slope, slope * slope - cos * bend


def _inverse_coefficients(v: Vector) -> tuple[float, Array]:
    _, slope, bend = cos_sqrt(dot(v, v) * 0.25, 2)
    return -0.5, -0.5 * bend / slope


def _applied(v: Vector, a: Any, b: Array, x: Vector) -> Vector:
    turned = cross(v, x)
    return x + a * turned + b * cross(v, turned)


def _matrix(v: Vector, a: Any, b: Array) -> Vector:
    x, y, z = v
    square = Vector(
        Vector(-y * y - z * z, x * y, x * z),
        Vector(x * y, -x * x - z * z, y * z),
        Vector(x * z, y * z, -x * x - y * y),
    )
    return plus_identity(hat(a * v) + b * square, 1)
