"""Where query times fall among the knots of a curve."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.rounding import trimmed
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
    slack = _END_ULPS * max(times.eps, t.eps) * size / steps[index]
    resolved = t.eps * jnp.abs(t.reading) * count <= 2 * (
        times[-1] - times[0]
    )  # or rounding has merged queries
    return _place(index, fraction, slack, ordered, resolved, outside)


def _place(
    index: Array, fraction: Array, slack: Array, valid: Array, resolved: Array, outside: Outside
) -> Place:
    beyond = jnp.maximum(-fraction, fraction - 1) > jnp.minimum(slack, 0.5)
    valid &= jnp.isfinite(fraction) & jnp.where(beyond, outside != "nan", resolved)
    held = beyond & (outside == "hold")
    if outside != "extrapolate":
        end = jax.lax.stop_gradient(jnp.clip(fraction, 0, 1))
        fraction = jnp.where(held, end, trimmed(fraction, 0, 1))
    return Place(index, jnp.where(valid, fraction, 0), valid, held)
