"""Where query times fall among the knots of a curve."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.stamps import Stamps
from jquat._base.types import Outside

_END_ULPS = 4


class Place(NamedTuple):
    """A query's interval, how far through it is, and whether it has an answer at all."""

    interval: Array
    fraction: Array
    valid: Array
    held: Array  # beyond an end and at rest there


def locate(function: str, times: Stamps, t: Stamps, outside: Outside) -> Place:
    """Place `t`, of shape `()` or `(M,)`, among `times`. A query on a knot takes the interval after it."""
    if len(t.shape) > 1:
        raise ValueError(f"{function}: t has shape {t.shape}, but needs () or (M,)")
    times, t, count = times.widened_for(t), t.widened_for(times), times.shape[0] - 1
    steps = times.steps()
    ordered = jnp.isfinite(steps).all()
    index = jnp.clip(jnp.searchsorted(times.sortable(), t.sortable(), side="right") - 1, 0, count - 1)
    fraction = (t - times[index]) / jnp.where(ordered, steps[index], 1)

    size = jnp.maximum(jnp.abs(times.reading[0]), jnp.abs(times.reading[-1]))
    slack = _END_ULPS * max(times.eps, t.eps) * size
    beyond = (times[0] - t > slack) | (t - times[-1] > slack)
    resolved = t.eps * size * count <= 2 * (times[-1] - times[0])  # or rounding has merged the queries
    return _place(index, fraction, ordered & (resolved | beyond), beyond, outside)


def _place(index: Array, fraction: Array, valid: Array, beyond: Array, outside: Outside) -> Place:
    valid &= jnp.isfinite(fraction) & ~(beyond & (outside == "nan"))
    held = beyond & (outside == "hold")
    fraction = jnp.where(held, jax.lax.stop_gradient(jnp.clip(fraction, 0, 1)), fraction)
    return Place(index, jnp.where(valid, fraction, 0), valid, held)
