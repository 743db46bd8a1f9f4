"""Running totals in logarithmic depth: combine neighbours in pairs, accumulate the pairs, and fill in."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.broadcasting import broadcast_together, zero_item
from jquat._base.sequences import concatenate
from jquat._base.vectors import Vector

Combine = Callable[[Vector, Vector], Vector]

_LONGEST_LOOP = 40  # on a CPU, a short loop runs about as fast as more levels of pairs, and compiles faster


def accumulate(combine: Combine, start: Vector, items: Vector) -> Vector:
    """Return `start` and the total after each of `items`, which run along the last axis.

    `combine` must be associative. If it is linear, so is this function, and JAX can transpose it.
    """
    packed = items.array()
    first, _ = broadcast_together([start.array(), zero_item(packed, -2)])
    count = packed.shape[-2] + 1
    levels = ((count - 1) // _LONGEST_LOOP).bit_length()
    # The filler reaches no result. Taking it from the items keeps XLA from fusing their kernel into the padding.
    filler = packed[..., -1:, :].sum(-2, keepdims=True).repeat(1 + -count % 2**levels, -2)
    padded = jnp.concatenate([packed, filler], -2)

    def finish(first: Array, few: Array) -> Array:
        # A GPU launches kernels for each round of a loop.
        return jax.lax.platform_dependent(
            first, few, cpu=partial(in_a_loop, combine), default=partial(by_doubling, combine)
        )

    totals = _by_pairs(combine, levels, finish, first, padded)
    return Vector.of(totals[..., :count, :])


def _by_pairs(combine: Combine, levels: int, finish: Callable[..., Array], first: Array, items: Array) -> Array:
    """Return the total before each item, halving the work `levels` times before `finish` does the rest."""
    if levels == 0:
        return finish(first, items)
    size = items.shape[-1]
    pairs = Vector.of(_regrouped(items, 2 * size))
    even = Vector.of(_by_pairs(combine, levels - 1, finish, first, combine(pairs[:size], pairs[size:]).array()))
    return _regrouped(Vector(*even, *combine(even, pairs[:size])).array(), size)


def _regrouped(rows: Array, width: int) -> Array:
    """Reshape the last two axes. Explicit sharding follows a merge or a split, but not both at once."""
    *batch, count, size = rows.shape
    return rows.reshape(*batch, count * size).reshape(*batch, count * size // width, width)


def in_a_loop(combine: Combine, first: Array, items: Array) -> Array:
    """Return the total before each item, one after another."""

    def advance(total: Array, item: Array) -> tuple[Array, Array]:
        return combine(Vector.of(total), Vector.of(item)).array(), total

    return jnp.moveaxis(jax.lax.scan(advance, first, jnp.moveaxis(items, -2, 0))[1], 0, -2)


def by_doubling(combine: Combine, first: Array, items: Array) -> Array:
    """Return the total before each item, all at once: each level doubles how far back every total reaches."""
    totals = concatenate(first[..., None, :], items[..., :-1, :], axis=-2)
    for level in range((items.shape[-2] - 1).bit_length()):
        reach = 2**level
        longer = combine(Vector.of(totals[..., :-reach, :]), Vector.of(totals[..., reach:, :])).array()
        totals = jnp.concatenate([totals[..., :reach, :], longer], axis=-2)
    return totals
