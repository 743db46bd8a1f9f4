"""Giving arrays one type: the same shape, dtype and sharding, as a concatenation or a scan's carry needs."""

from collections.abc import Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import PartitionSpec

Tree = TypeVar("Tree")


def with_rank(values: Tree, rank: int) -> Tree:
    """Return the arrays in `values` with leading axes of size 1 added, up to `rank` axes."""
    return jax.tree.map(lambda x: jnp.expand_dims(x, range(rank - x.ndim)) if x.ndim < rank else x, values)


def broadcast_together(values: Sequence[Any]) -> Sequence[Array]:
    """Return `values` with one type. Adding zeros does that under every kind of sharding, and XLA removes them."""
    distinct = {jax.typeof(value): value for value in values}
    if len(distinct) == 1:
        return values
    zero = sum(jnp.zeros_like(value) for value in distinct.values())
    return [value if jax.typeof(value) == jax.typeof(zero) else value + zero for value in values]


def zero_item(series: Array, axis: int, keepdims: bool = False) -> Array:
    """Return zeros with the type of one item of `series`, which may be empty."""
    return jnp.zeros_like(series.sum(axis, series.dtype, keepdims=keepdims))


def replicated(values: Tree) -> Tree:
    """Return `values` whole on each device, if they are explicitly sharded."""

    def gathered(x: Array) -> Array:
        sharding = jax.typeof(x).sharding
        return jax.sharding.reshard(x, sharding.update(spec=PartitionSpec())) if any(sharding.spec) else x

    return jax.tree.map(gathered, values)
