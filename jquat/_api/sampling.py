"""Random rotations."""

from __future__ import annotations

import jax
from jax import Array
from jax.typing import DTypeLike

from jquat._api.algebra import normalize
from jquat._arguments.boundary import public
from jquat._arguments.dtypes import float_dtype, working_dtype
from jquat._arguments.errors import naming_errors
from jquat._arguments.shapes import as_shape
from jquat._arguments.types import BatchShape, PerAxis, PRNGKey, Quat
from jquat._sampling import draws


@naming_errors
def random_uniform(key: PRNGKey, shape: BatchShape = (), dtype: DTypeLike | None = None) -> Array:
    """Return rotations drawn uniformly, by the Haar measure: normalised Gaussians. `(*shape, 4)`.

    Examples:
        >>> jq.norm(jq.random_uniform(jax.random.key(0), (2,)))
        Array([1., 1.], dtype=float32)
    """
    dtype = float_dtype(dtype)
    return normalize(jax.random.normal(key, (*as_shape(shape), 4), working_dtype(dtype))).astype(dtype)


@public(draws.random_normal)
def random_normal(key: PRNGKey, center: Quat, sigma: PerAxis, shape: BatchShape | None = None) -> Array:
    """Return plus(center, sigma × n) for a standard normal 3-vector n. `(..., 4), () or (..., 3) -> (..., 4)`.

    `sigma` is in radians about the body's axes. `shape` is the result's batch shape, and by default that
    of the arguments.

    Examples:
        >>> jq.random_normal(jax.random.key(0), jq.identity(), 0.1, (5,)).shape
        (5, 4)
    """
