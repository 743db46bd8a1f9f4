"""Lengths and directions. An invalid vector becomes NaN here, in arithmetic that a kernel needs anyway."""

import jax.numpy as jnp
from jax import Array

from jquat._base.reciprocals import inverse_root
from jquat._base.rules import custom_jvp
from jquat._base.vectors import Vector, basis, dot, largest, where


def in_range(square: Array) -> Array:
    """Whether a squared length is far enough from underflow and overflow for products to be safe."""
    least = float(jnp.finfo(square.dtype).tiny) ** 0.8  # lengths from 1e-15 to 1e15 in float32
    return (square > least) & (square < 1 / least)


def has_reciprocal(x: Array) -> Array:
    """Whether `x` is positive, and neither it nor 1 / x is flushed to zero."""
    tiny = float(jnp.finfo(x.dtype).tiny)
    return (x >= tiny) & (x <= 1 / tiny)


@custom_jvp
def inverse_length(v: Vector) -> Array:
    """Return 1 / |v|, or NaN if `v` is zero, not finite or out of range."""
    square = dot(v, v)
    return inverse_root(jnp.where(in_range(square), square, -1))


@inverse_length.defjvp
def _inverse_length_jvp(primals: tuple[Vector], tangents: tuple[Vector]) -> tuple[Array, Array]:
    # Grouped so that no factor strays beyond the square of the length, and nothing is divided.
    r = inverse_length(*primals)
    return r, -(r * r) * dot(r * primals[0], tangents[0])


def length_or_nan(v: Vector) -> Array:
    """Return 1 / inverse_length(v), without the divisions."""
    square = dot(v, v)
    return jnp.sqrt(jnp.where(in_range(square), square, -1))


def unit(v: Vector) -> Vector:
    return inverse_length(v) * v


def replace_invalid(v: Vector) -> tuple[Vector, Array]:
    """Return `v` with (1, 0, ...) in place of each invalid item, and which items were valid."""
    valid = in_range(dot(v, v))
    return where(valid, v, basis(len(v))), valid


def length(v: Vector) -> Array:
    """Return |v| for a vector of any size. At zero the gradient is zero."""
    scaled, factor = _rescaled(v)
    return jnp.sqrt(dot(scaled, scaled)) * factor


def direction(v: Vector) -> Vector:
    """Return v / |v| for a vector of any size. Zero gives (1, 0, ...), with a zero gradient."""
    return unit(_rescaled(v)[0])


def _rescaled(v: Vector) -> tuple[Vector, Array]:
    """Return a vector whose square is safe, and the factor that makes it `v` again."""
    size = largest(v)
    reach = size.dtype.type(2.0 ** (jnp.finfo(size.dtype).maxexp * 2 // 3))  # a power of two scales exactly
    small, large = size < reach**-0.5, size > reach**0.5
    up, down = (jnp.where(small, x, jnp.where(large, 1 / x, 1)) for x in (reach, 1 / reach))
    return where(size == 0, basis(len(v)), up * v), jnp.where(size == 0, 0, down)
