"""The exponential and logarithm of quaternions of any length. They work in half angles."""

import jax.numpy as jnp

from jquat._arguments.boundary import public
from jquat._arguments.types import Quat
from jquat._base.invalid import nan_unless
from jquat._base.length import direction, inverse_length
from jquat._base.vectors import Vector, finite, where
from jquat._rotation.rotvec import from_rotvec, to_rotvec


@public
def qexp(q: Quat) -> Quat:
    """Return eʷ (cos |u|, sin |u| u / |u|) for q = (w, u). `(..., 4) -> (..., 4)`.

    Examples:
        >>> jq.qexp([0, jnp.pi / 2, 0, 0])
        Array([0., 1., 0., 0.], dtype=float32)
    """
    return nan_unless(finite(q), jnp.exp(q[0])) * from_rotvec(2 * q[1:])


@public
def qlog(q: Quat) -> Quat:
    """Return the principal logarithm (ln |q|, φ u / |u|), with φ in [0, π]. `(..., 4) -> (..., 4)`.

    On the negative real axis, where it has no derivative, the direction is +x and the gradient is finite.

    Examples:
        >>> jq.qlog([-2, 0, 0, 0])
        Array([0.6931, 3.1416, 0.    , 0.    ], dtype=float32)
    """
    acute = to_rotvec(q) / 2
    axis = direction(where(q[0] < 0, q[1:], Vector(1.0, 0.0, 0.0)))
    return Vector(-jnp.log(inverse_length(q)), *where(q[0] < 0, acute + jnp.pi * axis, acute))
