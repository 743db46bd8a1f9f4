"""The running product of a series of turns."""

from functools import partial

import jax.numpy as jnp

from jquat._arguments.types import Frame
from jquat._base.accumulate import accumulate
from jquat._base.invalid import invalidated, nan_safe
from jquat._base.length import unit
from jquat._base.rules import custom_jvp
from jquat._base.sequences import earlier, later, take
from jquat._base.vectors import Vector, zero_unless
from jquat._rotation.algebra import conj, pure
from jquat._tangent.difference import compose


def running_product(q0: Vector, turns: Vector, frame: Frame) -> Vector:
    """Return `q0` and the attitude after each of the unit `turns`, which run along the last axis."""
    q = _running_product(nan_safe(unit)(q0), turns, frame)
    return invalidated(~jnp.isnan(q[0]), q)


@partial(custom_jvp, nondiff_argnums=(2,))
def _running_product(q0: Vector, turns: Vector, frame: Frame) -> Vector:
    return unit(accumulate(partial(compose, frame=frame), q0, turns))


@_running_product.defjvp
def _running_product_jvp(
    frame: Frame, primals: tuple[Vector, ...], tangents: tuple[Vector, ...]
) -> tuple[Vector, Vector]:
    # Nudging one turn swings all that follows rigidly. So the tangent is a running sum of small swings,
    # and so is the backward pass, which has no products to replay.
    (q0, turns), (dq0, dturns) = primals, tangents
    then = partial(compose, frame=frame)
    q = _running_product(q0, turns, frame)
    # Zeros replace the attitudes from a bad step on, so that they make no NaN of a zero cotangent.
    known = zero_unless(~jnp.isnan(q[0]), q)
    swings = then(then(earlier(known), dturns), conj(later(known)))
    swung = accumulate(Vector.__add__, then(dq0, conj(take(known, 0)))[1:], swings[1:])
    return q, then(pure(swung), known)
