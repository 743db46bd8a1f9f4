"""Random rotations."""

from typing import Any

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
    noise, (center, sigma) = standard_normal(key, shape, center, sigma)
    return plus(center, noise * sigma[0] if len(sigma) == 1 else noise.map(jnp.multiply, sigma))


def standard_normal(key: Array, shape: BatchShape | None, *arguments: Any) -> tuple[Vector, Any]:
    """Return normal 3-vectors of the batch `shape`, by default that of the `arguments`, and those at its rank."""
    leaves = jax.tree.leaves(arguments)
    given = jnp.broadcast_shapes(*(leaf.shape for leaf in leaves))
    shape = given if shape is None else as_shape(shape)
    if not broadcasts_to(given, shape):
        raise BadValue(f"shape is {shape}, but needs to hold the arguments' {given}")
    return Vector.of(jax.random.normal(key, (*shape, 3), leaves[0].dtype)), with_rank(arguments, len(shape))
