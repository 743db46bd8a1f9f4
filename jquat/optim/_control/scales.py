"""The size of each input, state, constraint and of the cost, read off the present path, so that units do not matter."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.dense import or_one
from jquat.optim._control.transcription import Expansion, Path, Transcription


class Scales(NamedTuple):
    inputs: Array  # (m,)
    states: Array  # (n,)
    rows: Array
    cost: Array  # of one step
    damping: Array  # (m + n,): the curvature that damping adds multiples of
    start_damping: Array  # (n,): likewise for a free first state
    # These are kept from one iteration to the next.
    largest_inputs: Array
    recent_cost: Array
    curvatures: Array  # (m + n,): the cost's own, at the first guess


def blank(path: Path, n: int, rows: Array) -> Scales:
    inputs, states = jnp.zeros_like(path.inputs[0]), jnp.zeros(n, path.inputs.dtype)
    both = jnp.concatenate([inputs, states])
    return Scales(inputs, states, rows, inputs.sum(), both, states, inputs, inputs.sum(), both)


def measure(problem: Transcription, path: Path, model: Expansion, old: Scales, first: Array, rounding: float) -> Scales:
    """`rounding` is the least scale of a number, as a fraction of its magnitude."""
    chart, (horizon, m) = problem.chart, path.inputs.shape
    steps, final = jax.tree.map(lambda x: jnp.abs(x).max(0), model.steps[1:3]), jax.tree.map(jnp.abs, model.final)
    largest = inputs = jnp.maximum(old.largest_inputs, jnp.abs(path.inputs).max(0))
    if problem.bounds:  # These give the scale, unless the path stays far inside them.
        widths = (problem.bounds[1] - problem.bounds[0]) / 2
        widths = jnp.where(widths < jnp.inf, widths, 0).max(0)
        usage = jnp.where(widths > 0, largest / or_one(widths), 0).max()
        inputs = jnp.where(widths > 0, widths * jnp.minimum(30 * or_one(usage), 1), inputs)

    magnitudes = jax.vmap(chart.magnitudes)(path.states)
    own = jnp.where(
        chart.is_angle | problem.is_free, magnitudes.max(0), (1 + rounding) * magnitudes.max(0) - magnitudes.min(0)
    )
    states = own = jnp.maximum(own, jnp.abs(model.values.defects).max(0))
    for _ in range(2):  # A state that stays at zero takes its scale from what drives it.
        driven = (steps[0] * jnp.concatenate([inputs, states])[None]).max(1)
        states = jnp.where(chart.is_angle, 1, jnp.maximum(own, driven))
    sizes = jnp.concatenate([inputs, states])

    values, last = model.split(jnp.abs(model.values.rows))
    rows = jnp.maximum(values.max(0), (steps[1] * sizes[None]).max(1))
    last = jnp.maximum(last, (final.rows * states[None]).max(1))
    rows = or_one(jnp.concatenate([jnp.tile(rows, horizon), last]))

    def per_step(steps: Array, final: Array) -> Array:
        return jnp.abs(steps).mean(0) + jnp.pad(final, (m, 0)) / horizon

    # At first the multipliers are zero, so that the Hessian is the cost's.
    curvatures = per_step(jnp.diagonal(model.steps.hessian, 0, 1, 2), jnp.diagonal(final.hessian))
    curvatures, slopes = jnp.where(first, curvatures, old.curvatures), per_step(model.steps.gradient, final.gradient)
    cost, fallback = (jnp.max(x * (slopes + curvatures * x / 2)) for x in (sizes, or_one(sizes)))
    cost = or_one(jnp.where(cost > 0, cost, fallback))

    damping = cost / or_one(sizes) / or_one(sizes)
    # An input that is zero but for rounding must not be frozen.
    damping = jnp.where(
        (jnp.arange(len(sizes)) < m) & (curvatures > 0), jnp.minimum(damping, 1e3 * curvatures), damping
    )
    # Plain states follow the inputs. Their scale is too small at first to damp them by.
    damping = jnp.where(jnp.concatenate([jnp.ones(m, bool), chart.is_angle]), damping, 0)
    recent = jnp.clip(old.recent_cost / 2, cost, 1e3 * cost)  # so that a short first step does not slacken the rows
    start = horizon * cost / or_one(states) / or_one(states)
    return Scales(
        or_one(inputs),
        or_one(states),
        rows,
        cost,
        damping,
        start,
        largest,
        recent,
        curvatures,
    )
