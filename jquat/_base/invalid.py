"""The rules for invalid items: they give NaN and add nothing to any gradient, and valid ones never make a NaN."""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar, TypeVarTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_derivatives import SymbolicZero

from jquat._base.broadcasting import broadcast_together, with_rank

Tree = TypeVar("Tree")
Args = TypeVarTuple("Args")


def nan_unless(valid: Array, values: Tree) -> Tree:
    """Return `values` where `valid`. Elsewhere they are NaN, and pass no gradient back."""
    # Infinity less itself, because a NaN constant would trip `jax_debug_nans` on valid input.
    dtype = jnp.result_type(*jax.tree.leaves(values))
    infinite = jnp.where(valid, dtype.type(0), dtype.type(jnp.inf))
    return jax.tree.map(lambda value: jnp.where(valid, value, infinite - infinite), values)


def gradient_only_where(valid: Array, values: Tree) -> Tree:
    """Return `values`, broadcast against `valid`. Where that is false, they pass no gradient back."""

    def gate(value: Array) -> Array:
        if not jnp.issubdtype(value.dtype, jnp.floating):
            return value
        value = _spread(value, valid)
        return jnp.where(valid, value, jax.lax.stop_gradient(value))

    return jax.tree.map(gate, values)


def nan_safe(kernel: Callable[[*Args], Tree]) -> Callable[[*Args], Tree]:
    """Return an elementwise `kernel` in which an item whose result is not finite adds nothing to any gradient.

    A zero cotangent is not enough for that, because 0 × NaN is NaN. So such an item's tangents are masked before
    they are broadcast. The forward pass is unchanged. `kernel` must not close over arrays.
    """

    def broadcasting(*args: Any) -> Any:
        leaves, structure = jax.tree.flatten(kernel(*args))
        return jax.tree.unflatten(structure, broadcast_together(leaves))

    def jvp(primals: Any, tangents: Any) -> Any:
        # This gate is for higher derivatives, which may be taken in any argument. XLA removes it from a first one.
        primals = gradient_only_where(_all_finite(broadcasting(*jax.lax.stop_gradient(primals))), primals)
        leaves, structure = jax.tree.flatten(primals)
        moving = {i: t for i, t in enumerate(jax.tree.leaves(tangents)) if not isinstance(t, SymbolicZero)}

        def of_moving(moved: dict[int, Array]) -> Any:
            return broadcasting(*jax.tree.unflatten(structure, [moved.get(i, leaf) for i, leaf in enumerate(leaves)]))

        results, linear = jax.linearize(of_moving, {i: leaves[i] for i in moving})
        valid = _all_finite(jax.lax.stop_gradient(results))
        return results, linear({i: jnp.where(valid, _spread(t, valid), 0) for i, t in moving.items()})

    safe: Any = jax.custom_jvp(broadcasting)
    safe.defjvp(jvp, symbolic_zeros=True)
    return safe


def _all_finite(results: Any) -> Array:
    return jnp.isfinite(reduce(jnp.add, jax.tree.leaves(results)))


def _spread(value: Array, valid: Array) -> Array:
    """Broadcast against `valid`, so that a shared value's gradient is summed on each device before between them."""
    return broadcast_together([with_rank(value, valid.ndim), jnp.zeros_like(valid, value.dtype)])[0]
