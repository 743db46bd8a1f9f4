"""The running product of a series of turns, which is what a rollout is."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.length import unit
from jquat._base.sequences import chain, take
from jquat._base.types import Frame
from jquat._base.vectors import Vector
from jquat._rotation.algebra import conj, pure
from jquat._tangent.difference import compose

_BLOCK = 32


def running_product(q0: Vector, turns: Vector, frame: Frame) -> Vector:
    """Return `q0` and the attitude after each of the unit `turns`, which run along the last axis."""
    return _products(chain(take(unit(q0), None), turns), frame)


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def _products(factors: Vector, frame: Frame) -> Vector:
    return unit(_accumulate(factors, frame))


@_products.defjvp
def _products_jvp(frame: Frame, primals: tuple[Vector], tangents: tuple[Vector]) -> tuple[Vector, Vector]:
    (factors,), (dfactors,) = primals, tangents
    q = _products(factors, frame)
    nudges = compose(compose(q, compose(conj(factors), dfactors, frame), frame), conj(q), frame)
    return q, compose(pure(nudges[1:].map(lambda part: jnp.cumsum(part, axis=-1))), q, frame)


def _accumulate(series: Vector, frame: Frame) -> Vector:
    def advance(total: Array, item: Array) -> tuple[Array, Array]:
        total = compose(Vector.of(total), Vector.of(item), frame).array()
        return total, total

    by_time = jnp.moveaxis(series.array(), -2, 0)
    _, totals = jax.lax.scan(advance, by_time[0], by_time[1:])
    return Vector.of(jnp.moveaxis(jnp.concatenate([by_time[:1], totals]), 0, -2))
