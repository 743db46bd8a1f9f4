"""How a quaternion is stored: the order of its components, and which of its two signs."""

import jax
import jax.numpy as jnp

from jquat._arguments.boundary import public
from jquat._arguments.shapes import sample_axis
from jquat._arguments.types import Quat, Samples
from jquat._base.invalid import gradient_only_where
from jquat._base.length import direction
from jquat._base.vectors import Vector, basis, dot, sign_of, where
from jquat._rotation.algebra import is_valid


@public
def from_xyzw(q: Quat) -> Quat:
    """Return (w, x, y, z) from the (x, y, z, w) of SciPy, ROS and Eigen. `(..., 4) -> (..., 4)`.

    Examples:
        >>> jq.from_xyzw([1, 2, 3, 4])
        Array([4., 1., 2., 3.], dtype=float32)
    """
    return Vector(q[3], *q[:3])


@public
def to_xyzw(q: Quat) -> Quat:
    """Return (x, y, z, w), the order of SciPy, ROS and Eigen. `(..., 4) -> (..., 4)`.

    Examples:
        >>> jq.to_xyzw([4, 1, 2, 3])
        Array([1., 2., 3., 4.], dtype=float32)
    """
    return Vector(*q[1:], q[0])


@public
def canonical(q: Quat) -> Quat:
    """Return whichever of ±q has a positive first non-zero component. `(..., 4) -> (..., 4)`.

    This puts jumps into a trajectory. `unflip` takes them out.

    Examples:
        >>> jq.canonical([-1, 2, 3, 4])
        Array([ 1., -2., -3., -4.], dtype=float32)
    """
    leading = q[3]
    for part in q[2], q[1], q[0]:
        leading = jnp.where(part != 0, part, leading)
    return sign_of(leading) * q


@public
def unflip(q: Samples, *, axis: int = -2) -> Samples:
    """Give each sample the sign for which q[n] · q[n - 1] ≥ 0. `(..., N, 4) -> (..., N, 4)`.

    The first sample keeps its sign. Invalid samples are stepped over.

    Examples:
        >>> jq.unflip([[4, 1, 1, 1], [-4, -2, -1, -1]])
        Array([[4., 1., 1., 1.],
               [4., 2., 1., 1.]], dtype=float32)
    """
    axis = sample_axis("jquat.unflip", q, axis) % q[0].ndim
    valid = is_valid(q)
    if valid.size == 0:
        return q
    position = jax.lax.broadcasted_iota(jnp.int32, valid.shape, axis)
    latest_valid = jax.lax.cummax(jnp.where(valid, position, -1), axis)
    before = jnp.where(position > 0, jnp.roll(latest_valid, 1, axis), -1)
    heading = direction(where(valid, jax.lax.stop_gradient(q), basis(4)))
    previous = heading.map(lambda part: jnp.take_along_axis(part, before, axis, mode="clip"))
    flips = valid & (before >= 0) & (dot(heading, previous) < 0)
    return gradient_only_where(valid, where(jnp.cumsum(flips, axis, jnp.int32) % 2 == 1, -q, q))
