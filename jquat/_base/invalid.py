"""The rule for invalid values: they give NaN, and valid ones never make one."""

from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array

Tree = TypeVar("Tree")


def nan_unless(valid: Array, values: Tree) -> Tree:
    """Return `values` where `valid`. Elsewhere they are NaN, and pass no gradient back."""
    # The root of -1, because a NaN constant would trip `jax_debug_nans` on valid input.
    dtype = jnp.result_type(*jax.tree.leaves(values))
    nan = jnp.sqrt(jnp.where(valid, dtype.type(1), dtype.type(-1)))
    return jax.tree.map(lambda value: jnp.where(valid, value, nan), values)
