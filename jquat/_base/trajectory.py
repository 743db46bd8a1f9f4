"""Stepping a state through a series of inputs."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp

from jquat._base.broadcasting import with_rank, zero_item
from jquat._base.sequences import concatenate

State = TypeVar("State")


def trajectory(advance: Callable[[State, Any], State], start: State, inputs: Any) -> State:
    """Return `start` and the state after each of `inputs`, whose first axis is time.

    A state holds arrays `(..., n)`, and the result holds arrays `(..., T + 1, n)`.
    """

    @jax.jit
    def run(start: State, inputs: Any) -> State:
        # A step may bring batch axes or a sharding, which the scan's first carry must have already.
        stepped = advance(start, jax.tree.map(lambda series: zero_item(series, 0), inputs))
        start = jax.tree.map(lambda x, like: with_rank(x, like.ndim) + jnp.zeros_like(like), start, stepped)
        first = jax.tree.map(lambda x: x[..., None, :], start)
        if jax.tree.leaves(inputs)[0].shape[0] == 0:  # which a scan refuses under `jax.disable_jit`
            return first
        _, rest = jax.lax.scan(lambda state, item: (advance(state, item),) * 2, start, inputs)
        return concatenate(first, jax.tree.map(lambda x: jnp.moveaxis(x, 0, -2), rest), axis=-2)

    return run(start, inputs)
