"""Series along the last axis of an array, or of each component of a `Vector`."""

from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import NamedSharding, PartitionSpec

from jquat._base.broadcasting import broadcast_together, zero_item
from jquat._base.vectors import Vector

Series = TypeVar("Series")


def take(series: Series, index: Any) -> Series:
    """Return the items at `index`: a position, a slice, None for a new axis, or an array of positions."""
    return jax.tree.map(lambda part: _indexed(part, index), series)


def gather(series: Vector, index: Array) -> Vector:
    """Return `take(series, index)`, in one lookup for all the components."""
    return Vector.of(_indexed(series.array(), index, slice(None)))


def _indexed(array: Any, index: Any, *trailing: slice) -> Array:
    shardings = [jax.typeof(x).sharding for x in (array, index)] if isinstance(index, Array) else []
    if not (mesh := next((sharding.mesh for sharding in shardings if any(sharding.spec)), None)):
        return array[..., index, *trailing]
    # Under explicit sharding, JAX wants to be told that the result follows the positions.
    spec = PartitionSpec(*tuple(shardings[0].spec)[: -1 - len(trailing)], *shardings[1].spec)
    return jnp.asarray(array).at[..., index, *trailing].get(out_sharding=NamedSharding(mesh, spec))


def summed(series: Any, keepdims: bool = False) -> Any:
    return jax.tree.map(lambda part: part.sum(-1, keepdims=keepdims), series)


def earlier(series: Series, by: int = 1) -> Series:
    """Return all but the last `by` items."""
    return take(series, slice(None, -by))


def later(series: Series, by: int = 1) -> Series:
    """Return all but the first `by` items."""
    return take(series, slice(by, None))


def first(series: Series) -> Series:
    """Return the first item, as a series of one."""
    return take(series, slice(None, 1))


def last(series: Series) -> Series:
    """Return the last item, as a series of one."""
    return take(series, slice(-1, None))


def shifted(series: Series, by: int, *, repeat_end: bool = False) -> Series:
    """Return the item `by` places after each one. Beyond the ends it is zero, or else the end item."""

    def shift(part: Array) -> Array:
        if not (repeat_end and part.shape[-1]):
            return jax.lax.pad(part, part.dtype.type(0), [(0, 0, 0)] * (part.ndim - 1) + [(-by, by, 0)])
        count = min(abs(by), part.shape[-1])
        pieces = (
            [later(part, count), *[last(part)] * count] if by > 0 else [*[first(part)] * count, earlier(part, count)]
        )
        return jnp.concatenate(pieces, -1)

    return jax.tree.map(shift, series)


def concatenate(*series: Series, axis: int = -1) -> Series:
    """Return the series end to end. Their other axes broadcast."""

    def join(*parts: Array) -> Array:
        zero = broadcast_together([zero_item(part, axis, keepdims=True) for part in parts])[0]
        return jnp.concatenate([part + zero for part in parts], axis)

    return jax.tree.map(join, *series)
