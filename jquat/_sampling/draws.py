"""Random rotations."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.errors import BadValue
from jquat._arguments.shapes import as_shape, broadcasts_to
from jquat._arguments.types import BatchShape
from jquat._base.broadcasting import with_rank
from jquat._base.vectors import Vector
from jquat._tangent.difference import plus


def random_normal(key: Array, center: Vector, sigma: Vector, shape: BatchShape | None) -> Vector:
    given = jnp.broadcast_shapes(center[0].shape, sigma[0].shape)
    shape = given if shape is None else as_shape(shape)
    if not broadcasts_to(given, shape):
        raise BadValue(f"shape is {shape}, but needs to hold the arguments' {given}")
    center, sigma = with_rank((center, sigma), len(shape))
    noise = Vector.of(jax.random.normal(key, (*shape, 3), center[0].dtype))
    return plus(center, noise * sigma[0] if len(sigma) == 1 else noise.map(jnp.multiply, sigma))
