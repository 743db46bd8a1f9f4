"""Lengths and directions. An invalid vector becomes NaN here, in arithmetic that a kernel needs anyway."""

from functools import reduce

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.vectors import Vector, basis, dot, where


def in_range(square: Array) -> Array:
    """Whether a squared length is far enough from underflow and overflow for products to be safe."""
    least = float(jnp.finfo(square.dtype).tiny) ** 0.8  # lengths from 1e-15 to 1e15 in float32
    return (square > least) & (square < 1 / least)


@jax.custom_jvp
def inverse_length(v: Vector) -> Array:
    """Return 1 / |v|, or NaN if `v` is zero, not finite or out of range."""
    square = dot(v, v)
    return jax.lax.rsqrt(jnp.where(in_range(square), square, -1))


@inverse_length.defjvp
def _inverse_length_jvp(primals: tuple[Vector], tangents: tuple[Vector]) -> tuple[Array, Array]:
    # Grouped so that no factor strays beyond the square of the length, and nothing is divided.
    r = inverse_length(*primals)
    return r, -(r * r) * dot(r * primals[0], tangents[0])


def unit(v: Vector) -> Vector:
    return inverse_length(v) * v


def or_basis(v: Vector) -> tuple[Vector, Array]:
    """Return `v` with (1, 0, ...) standing in for invalid items, and which items were valid."""
    valid = in_range(dot(v, v))
    return where(valid, v, basis(len(v))), valid


def polar(v: Vector) -> tuple[Vector, Array]:
    """Return the direction and length of a vector of any size. Zero gives +x and 0, with no gradient."""
    size = reduce(jnp.maximum, jax.lax.stop_gradient(v).map(jnp.abs))
    # A power of two rescales exactly, and these bring any length within reach of its square.
    reach = size.dtype.type(2.0 ** (jnp.finfo(size.dtype).maxexp * 2 // 3))
    stretch = jnp.where(size < reach**-0.5, reach, jnp.where(size > reach**0.5, 1 / reach, 1))
    scaled = where(size == 0, basis(len(v)), stretch * v)
    length = jnp.sqrt(dot(scaled, scaled))
    return scaled / length, jnp.where(size == 0, 0, length / stretch)
