"""Steps between attitudes, in the body frame or the world frame."""

import jax.numpy as jnp

from jquat._arguments.boundary import public
from jquat._arguments.types import Frame, Quat, Vec3
from jquat._base.length import inverse_length, unit
from jquat._base.vectors import Vector, dot, sign_of
from jquat._rotation.algebra import conj, mul, pure
from jquat._rotation.rotvec import from_rotvec, scaled_log


def compose(q: Vector, turn: Vector, frame: Frame) -> Vector:
    """Return `q` followed by `turn`: a body-frame turn multiplies on the right, a world one on the left."""
    return mul(q, turn) if frame == "body" else mul(turn, q)


@public
def relative(target: Quat, origin: Quat, *, frame: Frame = "body") -> Quat:
    """Return the rotation from `origin` to `target`. `(..., 4), (..., 4) -> (..., 4)`.

    It is origin⁻¹ target in the body frame, and target origin⁻¹ in the world frame.

    Examples:
        >>> jq.relative([0, 0, 0, 1], [1, 0, 0, 1])
        Array([0.7071, 0.    , 0.    , 0.7071], dtype=float32)
    """
    # Nearby attitudes subtract exactly, so taking ±origin off first keeps a small angle's digits.
    overlap = dot(target, origin)
    shift = jnp.where(2 * jnp.abs(overlap) > dot(origin, origin), sign_of(overlap), 0)
    product = Vector(overlap, *compose(conj(origin), target - shift * origin, frame)[1:])
    return inverse_length(target) * inverse_length(origin) * product


@public
def minus(target: Quat, origin: Quat, *, frame: Frame = "body") -> Vec3:
    """Return Log(relative(target, origin)), the short turn between them. `(..., 4), (..., 4) -> (..., 3)`.

    Examples:
        >>> jq.minus(jq.from_rotvec([0, 0, 0.5]), jq.from_rotvec([0, 0, 0.2]))
        Array([0. , 0. , 0.3], dtype=float32)
    """
    return scaled_log(relative(target, origin, frame=frame))


@public
def plus(q: Quat, delta: Vec3, *, frame: Frame = "body") -> Quat:
    """Return `q` turned by the rotation vector `delta`. `(..., 4), (..., 3) -> (..., 4)`.

    It is q Exp(delta) in the body frame, and Exp(delta) q in the world frame.

    Examples:
        >>> jq.plus([1, 0, 0, 1], [jnp.pi / 2, 0, 0])
        Array([0.5, 0.5, 0.5, 0.5], dtype=float32)
    """
    return compose(unit(q), from_rotvec(delta), frame)


@public
def derivative(q: Quat, omega: Vec3, *, frame: Frame = "body") -> Quat:
    """Return dq/dt at the angular velocity `omega`. `(..., 4), (..., 3) -> (..., 4)`.

    It is q (0, omega) / 2 in the body frame, and (0, omega) q / 2 in the world frame.

    Examples:
        >>> jq.derivative([1, 0, 0, 0], [0, 0, 2])
        Array([0., 0., 0., 1.], dtype=float32)
    """
    return compose(q, pure(omega * 0.5), frame)
