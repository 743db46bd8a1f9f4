"""How far apart attitudes are."""

from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Quat, Scalar
from jquat._base.length import inverse_length
from jquat._base.vectors import dot
from jquat._rotation.rotvec import scaled_angle
from jquat._tangent.difference import minus, relative


@public
def angle(q: Quat) -> Scalar:
    """Return |Log q|, the angle of the rotation, in [0, π]. `(..., 4) -> (...)`.

    At 0, where it has no derivative, the gradient is zero.

    Examples:
        >>> jq.angle([1, 0, 0, 1])
        Array(1.5708, dtype=float32)
    """
    return scaled_angle(q, inverse_length(q))


@public
def distance(a: Quat, b: Quat) -> Scalar:
    """Return |minus(a, b)|, the angle between two attitudes, in [0, π]. `(..., 4), (..., 4) -> (...)`.

    At 0, where it has no derivative, the gradient is zero. Optimise `distance_sq` instead.

    Examples:
        >>> jq.distance([1, 0, 0, 1], [1, 0, 0, -1])
        Array(3.1416, dtype=float32)
    """
    return scaled_angle(relative(a, b))


@public
def distance_sq(a: Quat, b: Quat) -> Scalar:
    """Return |minus(a, b)|², the loss to optimise. `(..., 4), (..., 4) -> (...)`.

    It is smooth at a = b, with Hessian 2 I in the tangent space, and still slopes at a half turn.

    Examples:
        >>> jq.distance_sq(jq.from_rotvec([0.3, 0, 0]), jq.identity())
        Array(0.09, dtype=float32)
    """
    v = minus(a, b)
    return dot(v, v)


@public
def chordal_distance_sq(a: Quat, b: Quat) -> Scalar:
    """Return ‖Ra - Rb‖² = 8 sin²(θ/2), for attitudes θ apart. `(..., 4), (..., 4) -> (...)`.

    It is smooth everywhere, and so is flat at a half turn.

    Examples:
        >>> jq.chordal_distance_sq([0, 1, 0, 0], [1, 0, 0, 0])
        Array(8., dtype=float32)
    """
    turn = relative(a, b)
    return 8 * dot(turn[1:], turn[1:])


@public
def isclose(a: Quat, b: Quat, *, atol: Scalar = 1e-5) -> Array:
    """Return distance(a, b) ≤ atol, in radians, so q is close to -q. `(..., 4), (..., 4) -> (...)`.

    Examples:
        >>> jq.isclose([1, 0, 0, 0], [-2, 0, 0, 0])
        Array(True, dtype=bool)
    """
    return distance(a, b) <= atol
