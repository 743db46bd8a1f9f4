"""Algebra on a short last axis, written out elementwise: a GPU's matmul keeps only three digits."""

from collections.abc import Iterable
from functools import reduce
from operator import add

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import inverse_root


def parts(v: Array) -> list[Array]:
    """Return the components along the last axis."""
    return [jax.lax.index_in_dim(v, i, -1, keepdims=False) for i in range(v.shape[-1])]


def join(*components: Array) -> Array:
    """Return the components along a new last axis."""
    return jnp.stack(components, axis=-1)


def total(terms: Iterable[Array]) -> Array:
    return reduce(add, terms)


def scale(factor: Array, v: Array) -> Array:
    """Return `v` times one number per vector."""
    return factor[..., None] * v


def dot(a: Array, b: Array) -> Array:
    return total(x * y for x, y in zip(parts(a), parts(b), strict=True))


def cross(a: Array, b: Array) -> Array:
    (ax, ay, az), (bx, by, bz) = parts(a), parts(b)
    return join(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def inverse_length(v: Array) -> Array:
    """Return 1 / |v|, which is NaN for an invalid `v`."""
    return inverse_root(dot(v, v))


def unit(v: Array) -> Array:
    return scale(inverse_length(v), v)


def sign_of(x: Array) -> Array:
    """Return -1 below zero and 1 elsewhere, so that at either zero the stored sign stands."""
    return jnp.where(x < 0, -1.0, 1.0).astype(x.dtype)


def polar(v: Array) -> tuple[Array, Array]:
    """Return the direction and length of a vector of any size. Zero gives +x and 0, with no gradient."""
    size = jax.lax.stop_gradient(reduce(jnp.maximum, parts(jnp.abs(v))))
    zero = size == 0
    first = jnp.expand_dims(jnp.arange(v.shape[-1]) == 0, range(v.ndim - 1))
    # Dividing by a power of two is exact, and stays so when XLA multiplies by the reciprocal.
    _, exponent = jnp.frexp(size)
    limit = jnp.finfo(v.dtype).maxexp - 2
    size = jnp.ldexp(jnp.ones_like(size), jnp.clip(exponent, -limit, limit))
    scaled = jnp.where(zero[..., None], first.astype(v.dtype), v / size[..., None])
    length = jnp.sqrt(dot(scaled, scaled))
    return scaled / length[..., None], jnp.where(zero, 0, size * length)
