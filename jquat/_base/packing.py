"""The two ways between an array's short last axis and its components.

XLA's CPU backend vectorises a kernel that reads by slices and writes by selecting on the index, and
runs several times slower when it writes by `stack`. Autodiff would transpose a slice into a pad and a
select into a sum, and lose that. So the two are linear primitives, each the other's transpose.
On other platforms, packing is a plain `stack`, which XLA cancels against the next kernel's slices.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from jquat._base.broadcasting import broadcast_together


def unpack(array: Array) -> Sequence[Array]:
    """Return the components along the last axis."""
    return _unpack.bind(array)


def pack(components: Sequence[Any]) -> Array:
    """Return the components, which broadcast, along a new last axis."""
    return _pack.bind(*broadcast_together(components))[0]


def pack_blocks(blocks: Sequence[Array]) -> Array:
    """Return the matrix [[a, b], [c, d]] of four square blocks, which broadcast."""
    a, b, c, d = broadcast_together(blocks)
    *batch, side, _ = a.shape
    rows = [_stack(pair, -2).reshape(*batch, side, 2 * side) for pair in ((a, b), (c, d))]
    return _stack(rows, -3).reshape(*batch, 2 * side, 2 * side)


def _slices(array: Array) -> list[Array]:
    return [jax.lax.index_in_dim(array, i, array.ndim - 1, keepdims=False) for i in range(array.shape[-1])]


def _selection(*components: Array) -> list[Array]:
    # LLVM unrolls only short selections, so a matrix is built row by row.
    side = math.isqrt(len(components))
    if side < 3 or side * side != len(components):
        return [_stack(components, -1)]
    rows = [_stack(components[i : i + side], -1) for i in range(0, side * side, side)]
    return [_stack(rows, -2).reshape(*rows[0].shape[:-1], len(components))]


def _stack(options: Sequence[Array], axis: int) -> Array:
    """Return `jnp.stack(options, axis)` for a negative `axis`, in the form that vectorises."""
    *others, last = (jnp.expand_dims(option, axis) for option in options)
    shape = list(last.shape)
    shape[axis] = len(options)
    stacked = jnp.broadcast_to(last, shape)
    # XLA would hoist the masks out of a loop, and then no longer know what they hold. This zero seems to depend on the
    # data, so they stay, and LLVM removes it.
    zero = (stacked == stacked).astype(jnp.int32) >> 1
    index = zero + jax.lax.broadcasted_iota(jnp.int32, shape, len(shape) + axis)
    for i, option in enumerate(others):
        stacked = jnp.where(index == i, option, stacked)
    return stacked


def _stored_selection(*components: Array) -> list[Array]:
    """End the fused loop here. XLA's CPU backend would else copy it into every reader of every component."""
    (packed,) = _selection(*components)
    if jax.__version_info__ >= (0, 12):
        return [jax.lax.optimization_barrier(packed)]
    # Older XLA drops barriers before it fuses. But it never copies a division, and LLVM removes this one.
    return [packed / jax.lax.optimization_barrier(jnp.ones_like(packed))]


def _linear_primitive(name: str, plain: Callable[..., Any], transpose: Callable[..., Any]) -> Primitive:
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(plain)
    primitive.def_abstract_eval(lambda *types: jax.make_jaxpr(plain)(*types).out_avals)
    mlir.register_lowering(primitive, mlir.lower_fun(plain, multiple_results=True))
    ad.deflinear2(primitive, lambda cotangents, *_: transpose(*map(ad.instantiate_zeros, cotangents)))

    def batched(values: Sequence[Array], axes: Sequence[int | None]) -> tuple[Any, list[int]]:
        in_front = [x[None] if i is None else jnp.moveaxis(x, i, 0) for x, i in zip(values, axes, strict=True)]
        results = primitive.bind(*broadcast_together(in_front))
        return results, [0] * len(results)

    batching.primitive_batchers[primitive] = batched
    return primitive


_unpack = _linear_primitive("jquat_unpack", _slices, lambda *components: [pack(components)])
_pack = _linear_primitive("jquat_pack", lambda *components: [jnp.stack(components, -1)], unpack)
mlir.register_lowering(_pack, mlir.lower_fun(_stored_selection, multiple_results=True), platform="cpu")
