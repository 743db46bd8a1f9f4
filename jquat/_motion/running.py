"""The running product of a series of turns, which is what a rollout is."""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.types import Frame
from jquat._base.vectors import join, parts, unit
from jquat._rotation.algebra import conj, hamilton, pure
from jquat._tangent.difference import compose

Components = Sequence[Array]
Combine = Callable[[Components, Components], Components]

_BLOCK = 32


def running_product(q0: Array, turns: Array, frame: Frame) -> Array:
    """Return `q0` and the attitude after each of the unit `turns`. `(..., 4), (..., T, 4)`."""
    start = unit(q0)[..., None, :]
    # Adding zeros broadcasts both to one batch shape, and to one sharding.
    zeros = jnp.zeros_like(start) + jnp.zeros_like(turns.sum(-2, keepdims=True))
    return _products(jnp.concatenate([start + zeros, turns + zeros], axis=-2), frame)


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def _products(factors: Array, frame: Frame) -> Array:
    combine = hamilton if frame == "body" else lambda a, b: hamilton(b, a)
    return unit(join(*_accumulate(combine, parts(factors))))


@_products.defjvp
def _products_jvp(frame: Frame, primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    # Nudging one factor turns all that follows rigidly. So the tangent is a running sum of small turns,
    # and the backward pass is a running sum too, with no products to replay and nothing stored.
    (factors,), (dfactors,) = primals, tangents
    q = _products(factors, frame)
    nudges = compose(compose(q, compose(conj(factors), dfactors, frame), frame), conj(q), frame)
    return q, compose(pure(jnp.cumsum(nudges[..., 1:], axis=-2)), q, frame)


def _accumulate(combine: Combine, series: Components) -> Components:
    """Return the running totals along the last axis, scanning short blocks side by side."""
    *batch, length = series[0].shape
    if length <= 2 * _BLOCK:
        return _scan(combine, series)
    count = -(-length // _BLOCK)
    padding = [(0, 0)] * len(batch) + [(0, count * _BLOCK - length)]
    blocks = _scan(
        combine, [jnp.pad(part, padding, mode="edge").reshape(*batch, count, _BLOCK) for part in series]
    )
    before = _accumulate(combine, [part[..., :-1, -1] for part in blocks])
    later = combine([part[..., None] for part in before], [part[..., 1:, :] for part in blocks])
    return [
        jnp.concatenate([first[..., :1, :], rest], axis=-2).reshape(*batch, count * _BLOCK)[..., :length]
        for first, rest in zip(blocks, later, strict=True)
    ]


def _scan(combine: Combine, series: Components) -> Components:
    def advance(total: Components, item: Components) -> tuple[Components, Components]:
        total = combine(total, item)
        return total, total

    by_time = [jnp.moveaxis(part, -1, 0) for part in series]
    _, totals = jax.lax.scan(advance, [part[0] for part in by_time], [part[1:] for part in by_time])
    return [jnp.moveaxis(jnp.concatenate([a[:1], b]), 0, -1) for a, b in zip(by_time, totals, strict=True)]
