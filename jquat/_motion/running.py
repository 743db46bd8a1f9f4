"""The running product of a series of turns, which is what a rollout is."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.length import unit
from jquat._base.sequences import chain, earlier, later, take
from jquat._base.types import Frame
from jquat._base.vectors import Vector
from jquat._rotation.algebra import conj, pure
from jquat._tangent.difference import compose

_BLOCK = 63  # odd, because strides of a power of two collide in the cache
_LONGEST_LOOP = 300


@partial(jax.custom_jvp, nondiff_argnums=(2,))
def running_product(q0: Vector, turns: Vector, frame: Frame) -> Vector:
    """Return `q0` and the attitude after each of `turns`, which run along the last axis. All are unit."""
    return unit(Vector.of(_by_blocks(_prepended(q0, turns), frame)))


@running_product.defjvp
def _running_product_jvp(
    frame: Frame, primals: tuple[Vector, ...], tangents: tuple[Vector, ...]
) -> tuple[Vector, Vector]:
    # Nudging one turn swings all that follows rigidly. So the tangent is a running sum of small swings,
    # and so is the backward pass, which has no products to replay.
    (q0, turns), (dq0, dturns) = primals, tangents
    then = partial(compose, frame=frame)
    q = running_product(q0, turns, frame)
    known = q.map(lambda part: jnp.where(jnp.isnan(part), 0, part))  # or a bad step would spoil earlier ones
    swings = then(then(earlier(known), dturns), conj(later(known)))
    swung = jnp.cumsum(_prepended(then(dq0, conj(q0))[1:], swings[1:]), axis=-2)
    return q, then(pure(Vector.of(swung)), known)


def _prepended(start: Vector, items: Vector) -> Array:
    return chain(take(start, None).array(), items.array(), axis=-2)


def _composed(a: Array, b: Array, frame: Frame) -> Array:
    return compose(Vector.of(a), Vector.of(b), frame).array()


def _by_blocks(factors: Array, frame: Frame) -> Array:
    """Run short blocks side by side, then carry each on from the end of the one before."""
    *batch, length, _ = factors.shape
    if length <= _LONGEST_LOOP:
        return _one_by_one(factors, frame)
    count = -(-length // _BLOCK)
    padded = jnp.pad(factors, [*[(0, 0)] * len(batch), (0, count * _BLOCK - length), (0, 0)])
    blocks = _one_by_one(padded.reshape(*batch, count, _BLOCK, 4), frame)
    ends = _by_blocks(blocks[..., -1, :], frame)
    starts = chain(jnp.array([1, 0, 0, 0], ends.dtype, ndmin=ends.ndim), ends[..., :-1, :], axis=-2)
    return _composed(starts[..., None, :], blocks, frame).reshape(padded.shape)[..., :length, :]


def _one_by_one(factors: Array, frame: Frame) -> Array:
    def advance(n: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        series, q = state
        q = _composed(q, jax.lax.dynamic_index_in_dim(series, n, -2, keepdims=False), frame)
        return jax.lax.dynamic_update_index_in_dim(series, q, n, -2), q

    return jax.lax.fori_loop(1, factors.shape[-2], advance, (factors, factors[..., 0, :]))[0]
