"""Random rotations."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from jquat._arguments.boundary import public
from jquat._arguments.dtypes import float_dtype, working_dtype
from jquat._arguments.shapes import as_shape, broadcasts_to
from jquat._arguments.types import PerAxis, Quat
from jquat._base.vectors import Vector
from jquat._rotation.algebra import normalize
from jquat._tangent.difference import plus


def random_uniform(key: Array, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None) -> Quat:
    """Return rotations drawn uniformly, by the Haar measure: normalised Gaussians. `(*shape, 4)`.

    Examples:
        >>> jq.norm(jq.random_uniform(jax.random.key(0), (2,)))
        Array([1., 1.], dtype=float32)
    """
    dtype = float_dtype("jquat.random_uniform", dtype)
    return normalize(jax.random.normal(key, (*as_shape(shape), 4), working_dtype(dtype))).astype(dtype)


@public
def random_normal(key: Array, center: Quat, sigma: PerAxis, shape: int | Sequence[int] | None = None) -> Quat:
    """Return plus(center, sigma × n) for a standard normal 3-vector n. `(..., 4), () or (..., 3) -> (..., 4)`.

    `sigma` is in radians about the body's axes. `shape` is the result's batch shape, and by default that
    of the arguments.

    Examples:
        >>> jq.random_normal(jax.random.key(0), jq.identity(), 0.1, (5,)).shape
        (5, 4)
    """
    given = jnp.broadcast_shapes(center[0].shape, sigma[0].shape)
    shape = given if shape is None else as_shape(shape)
    if not broadcasts_to(given, shape):
        raise ValueError(f"jquat.random_normal: shape is {shape}, but needs to hold the arguments' {given}")
    center, sigma = jax.tree.map(lambda part: jnp.array(part, ndmin=len(shape)), (center, sigma))
    noise = Vector.of(jax.random.normal(key, (*shape, 3), center[0].dtype))
    return plus(center, noise * sigma[0] if len(sigma) == 1 else noise.map(jnp.multiply, sigma))
