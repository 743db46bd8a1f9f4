"""Repeating an update: a fixed number of times, or until it changes nothing beyond rounding."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.vectors import Tree, Vector, where

_UNROLLED = 10  # steps; more would save few launches, and compile slowly
_MOST_ROUNDS = 10_000
_MOST_ROUNDING = 4096  # in eps: a larger change is never put down to rounding
_PATIENCE = 6  # rounds of such small changes that double the tolerance


def repeat(count: int, update: Callable[[Array, Tree], Tree], start: Tree) -> Tree:
    """Return `start` after `update(n, ...)` for each n below `count`."""
    loop = partial(jax.lax.fori_loop, 0, count, update)
    # A GPU launches kernels for each round of a loop, and fuses the rounds if they are unrolled.
    return jax.lax.platform_dependent(start, cpu=loop, default=partial(loop, unroll=True))


def short_scan(step: Callable[[Any, Any], Any], start: Any, series: Any, reverse: bool = False) -> Any:
    """Return `lax.scan` of a step so short that a GPU would spend most of its launches on the loop itself."""
    return jax.lax.scan(step, start, series, reverse=reverse, unroll=1 if jax.default_backend() == "cpu" else _UNROLLED)


def converge(update: Callable[[Vector], tuple[Vector, Array]], start: Vector) -> Vector:
    """Return the fixed point of `update`, or NaN for an item that reaches none. Not differentiable.

    `update` gives the next value, and per item the relative size of the change. Only the latest change
    counts, since an iteration may slow down and then move on. The tolerance starts at eps, and rises to
    meet the item's rounding for as long as the changes stay small. An item that has converged is left
    alone, so its result does not depend on the rest of the batch.
    """
    # Only the types are wanted, so that the program holds one copy of `update`, which is traced once.
    update = jax.jit(update)
    value, change = jax.tree.map(jnp.zeros_like, update(start))
    eps = float(jnp.finfo(change.dtype).eps)

    def unfinished(state: Any) -> Array:
        rounds, _, excess, _ = state
        return (rounds < _MOST_ROUNDS) & (excess > 0).any()

    def advance(state: Any) -> Any:
        rounds, packed, excess, waited = state
        (value, change), active = update(Vector.of(packed)), excess > 0
        waited = jnp.where(change <= _MOST_ROUNDING * eps, waited + 1, 0)
        excess = jnp.where(active, change - eps * jnp.exp2(waited / _PATIENCE), excess)
        return rounds + 1, where(active, value, Vector.of(packed)).array(), excess, waited

    _, packed, excess, _ = jax.lax.while_loop(unfinished, advance, (0, (start + value).array(), change + 1, change))
    return nan_unless(excess <= 0, Vector.of(packed))


def loop_while(unfinished: Callable[[Tree], Array], advance: Callable[[Tree], Tree], start: Tree, like: Array) -> Tree:
    return jax.lax.while_loop(unfinished, lambda state: varying_like(advance(state), like), varying_like(start, like))


def one_by_one(function: Callable[..., Tree]) -> Callable[..., Tree]:
    """Return an iteration that `vmap` turns into a loop on a CPU, where in a batch each item waits for the slowest."""

    def call(*args: Any) -> Tree:
        single = jax.custom_batching.custom_vmap(function)

        @single.def_vmap
        def _(_: int, is_batched: Any, *args: Any) -> Any:
            (leaves, structure), marks = jax.tree.flatten(args), jax.tree.leaves(is_batched)

            def item(own: list[Array]) -> Tree:
                remaining = iter(own)
                merged = [next(remaining) if mark else x for x, mark in zip(leaves, marks, strict=True)]
                return call(*jax.tree.unflatten(structure, merged))

            results = jax.lax.map(item, [x for x, mark in zip(leaves, marks, strict=True) if mark])
            return results, jax.tree.map(lambda _: True, results)

        return single(*args)

    is_sharded = jax.sharding.get_abstract_mesh().explicit_axes
    return call if jax.default_backend() == "cpu" and not is_sharded else function


def when(condition: Array, compute: Callable[[], Tree], otherwise: Tree) -> Tree:
    """Return `compute()` or `otherwise`. Unlike `cond`, it skips the work under `vmap` too, if no item needs it."""

    return if_any(condition, lambda: where(condition, compute(), otherwise), lambda: otherwise)


def if_any(condition: Array, general: Callable[[], Tree], special: Callable[[], Tree]) -> Tree:
    """Return `general()` if `condition` holds for any item of a `vmap`, and else `special()`."""
    branches = (lambda branch=branch: varying_like(branch(), condition) for branch in (general, special))
    return jax.lax.cond(_in_any_item(condition), *branches)


@jax.custom_batching.custom_vmap
def _in_any_item(condition: Array) -> Array:
    return condition


_in_any_item.def_vmap(lambda _, __, conditions: (_in_any_item(conditions.any()), False))


def varying_like(values: Tree, like: Array) -> Tree:
    """Return `values` on the present mesh, and in `shard_map` varying between devices as `like` does."""
    if not jax.sharding.get_abstract_mesh().axis_names:
        return values

    def joined(x: Array) -> Array:
        x = jnp.where(jnp.zeros((), bool), x, x)
        axes = jax.typeof(like).manual_axis_type.varying - jax.typeof(x).manual_axis_type.varying
        return jax.lax.pcast(x, tuple(axes), to="varying") if axes else x

    return jax.tree.map(joined, values)
