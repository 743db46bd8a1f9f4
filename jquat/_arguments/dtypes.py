"""The rule for dtypes: JAX's promotion, in which Python numbers and integers do not affect the result's dtype."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._arguments.errors import BadType, BadValue
from jquat._base.vectors import Parts


class Weak(NamedTuple):
    """An array that must not widen the result, such as one made from a list of Python numbers."""

    values: Any


def real_array(name: str, value: Any) -> Any:
    """Return `value` as one real array, leaving on the host what is there."""
    if isinstance(value, Parts):
        raise BadType(f"{name} is a {type(value).__name__}, but needs an array; kernels call kernels")
    on_device = any(isinstance(leaf, Array) for leaf in jax.tree.leaves(value))
    try:
        array = jnp.asarray(value) if on_device else np.asarray(value)
    except ValueError as error:
        raise BadValue(f"{name} is not a rectangular array") from error
    require_real(name, array.dtype)
    return array


def require_real(name: str, dtype: Any) -> None:
    if dtype == "m8" or not any(jnp.issubdtype(dtype, kind) for kind in (jnp.floating, jnp.integer, bool)):
        raise BadType(f"{name} has dtype {dtype}, but needs real numbers")


def for_jit(name: str, value: Any) -> Any:
    """Return `value` in a form that `jit` takes without wrapping an integer or unrolling a list."""
    array = real_array(name, value)
    if not jnp.issubdtype(array.dtype, jnp.floating):
        return Weak(array.astype(float))
    return Weak(array) if all(map(_is_weak, jax.tree.leaves(value))) else array


def float_array(name: str, value: Any, dtype: Any = float) -> Array:
    """Return `value` as a floating array. Python numbers and integers take `dtype`."""
    array = for_jit(name, value)
    return jnp.asarray(array.values, dtype) if isinstance(array, Weak) else jnp.asarray(array)


def _is_weak(leaf: Any) -> bool:
    return type(leaf) in (bool, int, float) or getattr(leaf, "weak_type", False)


def promote(arrays: Mapping[str, Any]) -> tuple[dict[str, Array], np.dtype]:
    """Return `arrays` in the dtype to compute in, and the dtype of the result."""
    strong, plain = [], {}
    for name, value in arrays.items():
        plain[name] = array = jnp.asarray(value.values if isinstance(value, Weak) else value)
        require_real(name, array.dtype)
        if jnp.issubdtype(array.dtype, jnp.floating) and not (isinstance(value, Weak) or array.weak_type):
            strong.append(array.dtype)
    result = jnp.result_type(*strong, float)
    return {name: array.astype(working_dtype(result)) for name, array in plain.items()}, result


def working_dtype(dtype: np.dtype) -> np.dtype:
    """Half precision is too coarse to compute in."""
    return dtype if dtype.itemsize >= 4 else np.dtype(np.float32)


def float_dtype(dtype: Any) -> np.dtype:
    """Return the floating dtype that a `dtype` argument asks for."""
    chosen = jnp.result_type(float if dtype is None else dtype)
    require_real("the result", chosen)
    return chosen if jnp.issubdtype(chosen, jnp.floating) else jnp.result_type(float)
