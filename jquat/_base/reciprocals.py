"""Reciprocals in the forms that a CPU runs fastest.

XLA's CPU backend gives each division and each root a loop of its own, and stores whatever that loop shares with the
next. In a long formula that costs more than a few steps of Newton's method, which stay in the one loop.
"""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.rules import custom_jvp


def inverse_root(x: Array) -> Array:
    """Return 1 / √x, for an x whose reciprocal is in range. This form vectorises, and `rsqrt` does not."""
    return jnp.sqrt(1 / x)


@custom_jvp
def reciprocal(x: Array) -> Array:
    """Return 1 / x, whose derivatives only multiply."""
    return 1 / x


def rough_inverse(x: Array) -> Array:
    """Return 1 / x within an eighth and with no division, if both are normal numbers. It passes no gradient."""
    integer = jnp.dtype(f"int{8 * x.dtype.itemsize}")
    negated_exponent = 2 * x.dtype.type(1).view(integer) - jax.lax.bitcast_convert_type(x, integer)
    return jax.lax.bitcast_convert_type(negated_exponent, x.dtype)


@custom_jvp
def fused_inverse(x: Array) -> Array:
    """Return 1 / x to rounding and with no division, for an x that is far from underflow and overflow."""
    inverse = rough_inverse(x)
    for _ in range(3 if x.dtype == jnp.float32 else 5):
        inverse += inverse * (1 - x * inverse)
    return inverse


@custom_jvp
def fused_inverse_root(x: Array) -> Array:
    """Return 1 / √x to rounding and with no root, for an x from 3 to 20."""
    root = 0.679 + x * (0.00138 * x - 0.0498)  # within 7 %, and each step cubes the error
    for _ in range(2 if x.dtype == jnp.float32 else 3):
        error = 1 - x * root * root
        root += root * error * (0.5 + 0.375 * error)
    return root


for _inverting in reciprocal, fused_inverse:
    _inverting.defjvps(lambda tangent, inverse, _: -inverse * (inverse * tangent))
fused_inverse_root.defjvps(lambda tangent, root, _: -0.5 * root**3 * tangent)
