"""The size of the cost and of each input, state and constraint, read off the present path, so that units do not matter.

Far from a solution the path says little, as when the inputs are all zero. The sizes then come from what it would take
to meet the constraints.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.dense import or_one, small_product
from jquat._base.iteration import loop_while
from jquat.optim._control.transcription import Expansion, Path, Transcription, farthest


class Scales(NamedTuple):
    inputs: Array  # (m,)
    states: Array  # (n,)
    rows: Array
    cost: Array  # of one step
    is_settled: Array  # whether that has stopped falling
    state_noise: Array  # what rounding does to a defect
    row_noise: Array
    damping: Array  # (m + n,): the curvature that damping adds multiples of
    start_damping: Array  # (n,): likewise for a free first state
    largest_inputs: Array  # in any iteration
    curvatures: Array  # (m + n,): the cost's own, at the first guess

    def errors(self, defects: Array, residuals: Array) -> Array:
        """Return what is beyond rounding in each, as a fraction of its scale."""
        states = (jnp.abs(defects) - self.state_noise[None]) / self.states[None]
        return jnp.maximum(jnp.concatenate([states.ravel(), (jnp.abs(residuals) - self.row_noise) / self.rows]), 0)


def blank(path: Path, n: int, rows: Array) -> Scales:
    inputs, states = jnp.zeros_like(path.inputs[0]), jnp.zeros(n, path.inputs.dtype)
    both = jnp.concatenate([inputs, states])
    return Scales(inputs, states, rows, inputs.sum(), jnp.array(False), states, rows, both, states, inputs, both)


def measure(problem: Transcription, path: Path, model: Expansion, old: Scales, first: Array, is_far: Array) -> Scales:
    chart, (horizon, m), eps = problem.chart, path.inputs.shape, jnp.finfo(path.inputs.dtype).eps

    def per_step(steps: Array, final: Array) -> Array:
        return jnp.abs(steps).mean(0) + jnp.pad(jnp.abs(final), (m, 0)) / horizon

    # At first the multipliers are zero, so that the Hessian is the cost's.
    curvatures = per_step(jnp.diagonal(model.steps.hessian, 0, 1, 2), jnp.diagonal(model.final.hessian))
    curvatures, slopes = (
        jnp.where(first, curvatures, old.curvatures),
        per_step(model.steps.gradient, model.final.gradient),
    )
    used, magnitudes = jnp.abs(path.inputs).max(0), jax.vmap(chart.magnitudes)(path.states)
    largest, (lowest, highest) = jnp.maximum(old.largest_inputs, used), (magnitudes.min(0), magnitudes.max(0))
    spans = jnp.maximum(
        jnp.where(chart.is_angle | problem.is_free, highest, highest - lowest), jnp.abs(model.values.defects).max(0)
    )
    widths = (problem.bounds[1] - problem.bounds[0]) / 2 if problem.bounds else jnp.zeros_like(path.inputs)
    widths, is_costly = jnp.where(widths < farthest(widths.dtype), widths, 0).max(0), curvatures[:m] > 0

    # A loop of one round or none, which unlike `cond` is skipped under `vmap` too.
    needs = first | is_far, 0 * used, 0 * used[0], 0 * used[0]
    compute = partial(_needs, problem, model, curvatures[:m], widths)
    _, needed, mending, nearest = loop_while(lambda state: state[0], lambda state: (~state[0], *compute()), needs, used)
    # An input that costs nothing will reach its bounds, unless the path stays far inside them all.
    usage = jnp.where(widths > 0, largest / or_one(widths), 0).max()
    inputs = 2 * jnp.maximum(used, 1e-3 * largest)
    inputs = jnp.where(
        is_costly,
        inputs,
        jnp.where(widths > 0, widths * jnp.minimum(30 * or_one(usage), 1), jnp.maximum(inputs, needed)),
    )
    sizes = jnp.concatenate([inputs, spans])
    to_target = jnp.where(curvatures > 0, slopes * (slopes / or_one(curvatures)) / 2, 0)
    wanted = jnp.maximum(jnp.maximum(sizes * (slopes + curvatures * sizes / 2), to_target).max(), mending)
    wanted = jnp.where(wanted > 0, wanted, jnp.where(first, or_one(nearest), old.cost))
    cost = jnp.maximum(wanted, old.cost / 100)  # the multipliers could not follow a faster fall
    inputs = jnp.where(is_costly, jnp.sqrt(2 * cost) / jnp.sqrt(or_one(curvatures[:m])), inputs)
    inputs = jnp.where(widths > 0, jnp.minimum(inputs, widths), inputs)

    dynamics, rows, final = (
        jnp.abs(model.steps.dynamics).max(0),
        jnp.abs(model.steps.rows).max(0),
        jnp.abs(model.final.rows),
    )

    def felt(inputs: Array, states: Array) -> tuple[Array, Array, Array]:
        """Return the most that such changes do to the next state, to a step's rows and to the last rows."""
        both = jnp.concatenate([inputs, states])[None]
        return (dynamics * both).max(1), (rows * both).max(1), (final * states[None]).max(1)

    def flat(rows: Array, last: Array) -> Array:
        return jnp.concatenate([jnp.tile(rows, horizon), last])

    states = spans
    for _ in range(2):  # A state that stands still takes its scale from what drives it.
        states = jnp.where(chart.is_angle, 1, jnp.maximum(spans, felt(inputs, states)[0]))
    (values, last), (state_noise, *row_noise) = (
        model.split(jnp.abs(model.values.rows)),
        felt(8 * eps * used, 8 * eps * highest),
    )
    row_sizes = or_one(jnp.maximum(flat(values.max(0), last), flat(*felt(inputs, states)[1:])))

    inputs, states = or_one(inputs), or_one(states)
    # Plain states follow the inputs. Their scale is too small at first to damp them by.
    damping = jnp.concatenate([cost / inputs / inputs, jnp.where(chart.is_angle, cost, 0)])
    noises, start_damping = (
        (jnp.maximum(state_noise, 8 * eps * highest), flat(*row_noise)),
        horizon * cost / states / states,
    )
    return Scales(inputs, states, row_sizes, cost, cost <= wanted, *noises, damping, start_damping, largest, curvatures)


def _needs(problem: Transcription, model: Expansion, curvatures: Array, widths: Array) -> tuple[Array, Array, Array]:
    """Return what it takes to mend the constraints and the defects, from the response to each input held constant.

    That is the least size of each input that mends one, the cost of a step that mends any, and the least such cost that
    reaches a constraint's limit.
    """
    m, (is_equality, _) = len(curvatures), problem.kinds_of_rows(len(model.values.defects))

    def respond(response: Array, dynamics: Array) -> tuple[Array, Array]:
        return dynamics[:, :m] + small_product(dynamics[:, m:], response), response

    last, responses = jax.lax.scan(respond, jnp.zeros_like(model.steps.dynamics[0, :, :m]), model.steps.dynamics)
    rows = jnp.abs(model.steps.rows[..., :m] + small_product(model.steps.rows[..., m:], responses)).max(0)
    gains = jnp.concatenate(
        [rows, jnp.abs(small_product(model.final.rows, last)), jnp.maximum(jnp.abs(responses).max(0), jnp.abs(last))]
    )
    gains = jnp.nan_to_num(gains, posinf=0)  # an unstable system may overflow

    def inputs_for(rows: Array, defects: Array) -> tuple[Array, Array]:
        steps, final = model.split(rows)
        amounts = jnp.concatenate([steps.max(0), final, defects])[:, None]
        # Coming to rest again takes several times a constant input.
        sizes = jnp.minimum(8 * amounts / gains, jnp.where(widths > 0, widths, jnp.inf)[None])
        sizes = jnp.where(amounts > 0, sizes, jnp.inf)
        return sizes.min(0), jnp.where(curvatures[None] > 0, curvatures[None] * sizes * sizes / 2, jnp.inf).min(1)

    values, defects = model.values.rows, jnp.abs(model.values.defects).sum(0)
    needed, costs = inputs_for(jnp.where(is_equality, jnp.abs(values), values), defects)
    nearest = inputs_for(jnp.abs(values), 0 * defects)[1].min()
    needed, costs, nearest = (jnp.nan_to_num(x, posinf=0) for x in (needed, costs, nearest))
    return needed, costs.max(), nearest
