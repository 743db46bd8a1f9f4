"""Steps between attitudes, in the body frame or the world frame."""

import jax.numpy as jnp

from jquat._arguments.types import Frame
from jquat._base.length import inverse_length
from jquat._base.vectors import Vector, dot, sign_of
from jquat._rotation.algebra import conj, mul, pure
from jquat._rotation.rotvec import from_rotvec, scaled_log


def compose(q: Vector, turn: Vector, frame: Frame) -> Vector:
    """Return `q` followed by `turn`: a body-frame turn multiplies on the right, a world one on the left."""
    return mul(q, turn) if frame == "body" else mul(turn, q)


def relative(target: Vector, origin: Vector, *, frame: Frame = "body") -> Vector:
    # Nearby attitudes subtract exactly, so taking ±origin off first keeps a small angle's digits.
    overlap = dot(target, origin)
    shift = jnp.where(2 * jnp.abs(overlap) > dot(origin, origin), sign_of(overlap), 0)
    product = Vector(overlap, *compose(conj(origin), target - shift * origin, frame)[1:])
    return inverse_length(target) * inverse_length(origin) * product


def minus(target: Vector, origin: Vector, *, frame: Frame = "body") -> Vector:
    return scaled_log(relative(target, origin, frame=frame))


def plus(q: Vector, delta: Vector, *, frame: Frame = "body") -> Vector:
    # Scaling the turn leaves XLA no unit q to store for other calls on the same q.
    return compose(q, inverse_length(q) * from_rotvec(delta), frame)


def derivative(q: Vector, omega: Vector, *, frame: Frame = "body") -> Vector:
    return compose(q, pure(omega * 0.5), frame)


def angular_rate(q: Vector, dq: Vector, *, frame: Frame = "body") -> Vector:
    """Return the angular velocity at which `q`, of any length, moves by `dq`. It undoes `derivative`."""
    r = inverse_length(q)
    return 2 * compose(conj(r * q), r * dq, frame)[1:]
