"""The running product of a series of turns."""

from functools import partial

import jax
import jax.numpy as jnp

from jquat._arguments.types import Frame
from jquat._base.accumulate import accumulate
from jquat._base.length import unit
from jquat._base.sequences import earlier, later
from jquat._base.vectors import Vector
from jquat._rotation.algebra import conj, pure
from jquat._tangent.difference import compose


@partial(jax.custom_jvp, nondiff_argnums=(2,))
def running_product(q0: Vector, turns: Vector, frame: Frame) -> Vector:
    """Return `q0` and the attitude after each of `turns`, which run along the last axis. All are unit."""
    return unit(accumulate(partial(compose, frame=frame), q0, turns))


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
    swings = then(then(earlier(known), dturns.stored()), conj(later(known)))
    swung = accumulate(Vector.__add__, then(dq0, conj(q0))[1:], swings[1:])
    return q, then(pure(swung), known)
