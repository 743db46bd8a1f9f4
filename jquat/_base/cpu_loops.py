"""How packing and unpacking are lowered for a CPU, so that XLA makes one vectorised loop of each kernel.

XLA's CPU backend vectorises a kernel that reads by slices and writes by selecting on the index, and runs several times
slower when it writes by `stack`. It also has to be told where one loop ends and the next begins.
The arithmetic is `lax`'s, since each new shape would trace `jax.numpy`'s again.
"""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

_HAS_BARRIERS = jax.__version_info__ >= (0, 12)  # older XLA drops them before it fuses
_CACHED = 2**15  # items that can be copied without leaving the cache


def fits_inside(outer: Sequence[Any], length: Any) -> bool:
    """Whether a loop of `length` should run inside the `outer` ones, as only the innermost loop vectorises."""
    return all(map(_is_short, outer)) and math.prod(outer) > 1 and not _is_short(length)


def before_reading(array: Array, differentiated: bool) -> Array:
    """Return a kernel's input, stored if that pays.

    In a scan's backward pass, a batch does not vectorise if its loop also has to look up the step's residuals. A few
    items never vectorise, but storing them makes their derivatives' loops alike, so that XLA compiles only one.
    """
    items = math.prod(array.shape[:-1])
    # A barrier is free on an array that is already in memory. Without one, storing is a copy.
    is_cheap = _HAS_BARRIERS or (isinstance(items, int) and items <= _CACHED)
    return stored(array) if is_cheap and (differentiated or not _is_short(items)) else array


def write(*components: Array) -> list[Array]:
    """Return the components along a new last axis, stored. XLA would else compute them again in every reader."""
    side, batch = math.isqrt(len(components)), components[0].shape
    if side > 2 and side * side == len(components):
        return [_matrix([components[i : i + side] for i in range(0, side * side, side)])]
    # A short axis beside a long one may be a Jacobian's, whose closing transpose or pad would swallow the kernel.
    short = [_is_short(length) for length in batch]
    return [stored(_stack(components, -1), firmly=any(short) and not all(short))]


def _matrix(rows: Sequence[Sequence[Array]]) -> Array:
    """Return a matrix's entries along one axis. LLVM unrolls only short selections, so it is built in pieces."""
    side, batch = len(rows), rows[0][0].shape
    if side == 6:
        blocks = [[_matrix([row[j : j + 3] for row in rows[i : i + 3]]) for j in (0, 3)] for i in (0, 3)]
        halves = [_stack([block.reshape(*batch, 3, 3) for block in pair], -2).reshape(*batch, 3, 6) for pair in blocks]
        return _stack(halves, -3).reshape(*batch, 36)
    flat = _stack([_stack(row, -1) for row in rows], -2).reshape(*batch, side * side)
    return stored(flat, firmly=side == 3 and not _is_short(math.prod(batch)))  # nine vectorise, if they stay flat


def _stack(options: Sequence[Array], axis: int) -> Array:
    """Return `jnp.stack(options, axis)` for a negative `axis`, in the form that vectorises."""
    shape, at = list(options[0].shape), options[0].ndim + 1 + axis
    shape.insert(at, len(options))
    *others, stacked = (jax.lax.broadcast_in_dim(x, shape, [i + (i >= at) for i in range(x.ndim)]) for x in options)
    # XLA would hoist constant masks out of a scan, and LLVM would then not know what they hold.
    index = jax.lax.add(_opaque_zero(stacked), jax.lax.broadcasted_iota(jnp.int32, shape, at))
    for i, option in enumerate(others):
        stacked = jax.lax.select(jax.lax.eq(index, np.int32(i)), option, stacked)
    return stacked


def stored(array: Array, firmly: bool = False) -> Array:
    """End the fused loop here. Without barriers, a lone reader still joins it, unless `firmly`."""
    if _HAS_BARRIERS:
        return jax.lax.optimization_barrier(array)
    # XLA never computes a division twice, so it stores one for a reader that seems to read an element twice.
    array = jax.lax.div(array, jax.lax.add(_opaque_zero(array), np.int32(1)).astype(array.dtype))
    return jnp.where(_opaque_zero(jnp.broadcast_to(array[..., :1], array.shape)) == 0, array, 0) if firmly else array


def _is_short(length: Any) -> bool:
    """Whether a loop is too short to vectorise. A symbolic length is taken to be long."""
    return isinstance(length, int) and length < 8


def _opaque_zero(like: Array) -> Array:
    """Return zeros that XLA takes to depend on `like`, so it neither folds nor hoists them. LLVM then removes them."""
    return jax.lax.shift_right_arithmetic(jax.lax.eq(like, like).astype(jnp.int32), np.int32(1))
