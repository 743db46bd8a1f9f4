"""Where query times fall among the knots of a curve."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.stamps import Stamps
from jquat._arguments.types import Outside
from jquat._base.rounding import minus_multiple, trimmed
from jquat._base.sequences import take
from jquat._base.vectors import Vector

_END_ULPS = 4


class Place(NamedTuple):
    """Each query's interval, and how far through it the query is. All but `interval` suit the curves."""

    interval: Array
    fraction: Array
    duration: Array
    valid: Array
    held: Array  # beyond an end, and at rest there


def locate(function: str, times: Stamps, t: Stamps, outside: Outside, curves: Vector) -> Place:
    """Place `t` among `times`. A query on a knot takes the interval after it."""
    _check(function, t)
    times, t, count = times.widened_for(t), t.widened_for(times), times.shape[0] - 1
    steps = times.steps()
    ordered = jnp.isfinite(steps).all()
    interval = _bisect(*jax.lax.stop_gradient((times[:-1], t)))
    duration = jnp.where(ordered, take(steps, interval), 1)

    size = jnp.maximum(jnp.abs(times.reading[0]), jnp.abs(times.reading[-1]))
    rounding = max(times.eps, t.eps) * size / duration
    resolved = _is_resolved(t, (times[-1] - times[0]) / count)
    return _place(interval, t - times[interval], duration, ordered, resolved, rounding, outside, curves)


def locate_uniform(
    function: str, start: Stamps, spacing: Stamps, count: int, t: Stamps, outside: Outside, curves: Vector
) -> Place:
    """Place `t` among `count` intervals of one length."""
    _check(function, t)
    t = t.widened_for(start).widened_for(spacing)
    start, spacing = start.widened_for(t), spacing.widened_for(t)
    ordered = (spacing.coarse > 0) & (spacing.coarse < jnp.inf)
    duration = jnp.where(ordered, spacing.coarse, 1)

    def elapsed(whole: Array) -> Array:
        return minus_multiple(t.coarse - start.coarse, whole, duration) + (t.fine - start.fine - whole * spacing.fine)

    whole = jnp.zeros_like(t.coarse)
    for _ in range(2):  # the first quotient may round across a knot
        whole = jax.lax.stop_gradient(
            jnp.clip(whole + jnp.floor(jnp.nan_to_num(elapsed(whole) / duration)), 0, count - 1)
        )

    size = jnp.abs(start.reading) / duration + count
    rounding = max(start.eps, spacing.eps, t.eps) * size + float(jnp.finfo(duration.dtype).eps)
    resolved = _is_resolved(t, duration) & _is_resolved(start, duration)
    return _place(whole.astype(int), elapsed(whole), duration, ordered, resolved, rounding, outside, curves)


def _bisect(starts: Stamps, t: Stamps) -> Array:
    """Return the position of the last of `starts` that is not after `t`, or 0."""
    last = starts.shape[0] - 1

    def halve(state: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], None]:
        position, stride = state
        further = jnp.minimum(position + stride, last)
        return (jnp.where(t - starts[further] >= 0, further, position), stride // 2), None

    first = jnp.zeros_like(t - starts[0], jnp.int32), jnp.int32(2 ** last.bit_length() // 2)
    return jax.lax.scan(halve, first, length=last.bit_length())[0][0]


def _check(function: str, t: Stamps) -> None:
    if len(t.shape) > 1:
        raise ValueError(f"{function}: t has shape {t.shape}, but needs () or (M,)")


def _is_resolved(t: Stamps, spacing: Array) -> Array:
    """Whether `t` still means something: it was not rounded more coarsely than the knots are spaced."""
    return t.eps * jnp.abs(t.reading) <= 2 * spacing


def _place(
    interval: Array,
    elapsed: Array,
    duration: Array,
    ordered: Array,
    resolved: Array,
    rounding: Array,
    outside: Outside,
    curves: Vector,
) -> Place:
    known = jnp.isfinite(elapsed)
    fraction = jnp.where(known, elapsed, 0) / duration
    beyond = jnp.maximum(-fraction, fraction - 1) > jnp.minimum(_END_ULPS * rounding, 0.5)
    valid = ordered & known & jnp.where(beyond, outside != "nan", True) & (resolved | (beyond & (outside == "hold")))
    held = beyond & (outside == "hold")
    if outside != "extrapolate":
        fraction = jnp.where(beyond, jax.lax.stop_gradient(jnp.clip(fraction, 0, 1)), trimmed(fraction, 0, 1))

    rank, dtype = curves[0].ndim - 1 + interval.ndim, curves[0].dtype
    fraction, duration = (jnp.array(x, dtype, ndmin=rank) for x in (fraction, duration))
    return Place(interval, fraction, duration, jnp.array(valid, ndmin=rank), jnp.array(held, ndmin=rank))
