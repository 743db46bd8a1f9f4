"""optax's L-BFGS, moving the state at each step, in units that are measured from the loss's gradient."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.dense import dot, norm, or_one
from jquat._base.rounding import of_cost
from jquat._base.vectors import where
from jquat.optim._descent.problem import End, Point, Problem, best_gain
from jquat.optim._descent.saddles import Survey, calibrated
from jquat.optim._status import Status, first_of

_MEMORY = 20
_PATIENCE, _STILL = 10, 1e-3  # steps in a row that gain only rounding, and move no unknown by this much of its size
_RUNAWAY = 1.1  # a step that outgrows a size by this, for no gain, is on a slope that never ends
_SUFFICIENT, _CURVATURE, _MOST_TRIALS = 1e-4, 0.9, 30  # Wolfe's conditions, as in Nocedal and Wright (2006)
_MOST_TURN = 1.5  # in radians, so that a step cannot wrap


class _State(NamedTuple):
    point: Point
    memory: Any
    step: Array  # the last, in the units
    sizes: Array
    steps: Array
    idle: Array
    is_blocked: Array  # by a NaN


def survey(problem: Problem, at: End, _: Array) -> Survey:
    """Read the gradients at a few random steps. The first nudge is small, and two more go far to either side."""
    chart, eps, probes = problem.chart, problem.eps, problem.random(4)
    probes, magnitudes = jnp.concatenate([0 * probes[:1], probes, -probes]), chart.magnitudes(at.x)

    def probe(reach: Array) -> Any:
        _, costs, slopes = jax.vmap(problem.at, (None, 0))(at.x, probes * reach[None])
        energy = eps**0.5 * jnp.maximum(jnp.abs(costs[0]), norm(slopes[0] * magnitudes))
        change = chart.shared(norm(slopes - slopes[:1]) / 8**0.5 + eps**0.5 * jnp.abs(slopes[0]))
        is_uphill = probes * jnp.sign(slopes[:1]) > 0
        is_sloping = ((is_uphill | (jnp.abs(slopes) <= 2 * jnp.abs(slopes[:1]))).all(0) & (slopes[0] != 0)).any()
        is_lopsided = (norm(slopes[1:5] + slopes[5:] - 2 * slopes[:1]) > 2 * change).any()
        return reach * change + 0 * costs.sum(), energy, (change, is_sloping, is_lopsided)

    no = jnp.array(False)
    reach, is_flat, (change, *signs) = calibrated(problem, at, probe, (chart.zero, no, no), ~no)
    units = jnp.sqrt(reach) / jnp.sqrt(or_one(change))  # in these, the Hessian is near the identity
    far = jnp.clip(0.05 * magnitudes, reach, 30 * eps**-0.25 * reach)
    return Survey(problem.random(1) * jnp.stack([reach, far, -far]), units, is_flat, *signs)


def descend(problem: Problem, start: End, nudge: Array, units: Array, max_steps: Array) -> End:
    import optax  # here, so that importing jquat stays quick

    chart, lbfgs = problem.chart, optax.scale_by_lbfgs(_MEMORY)

    def rounding(point: Point) -> Array:
        return of_cost(problem.eps, point.value, point.slope * chart.magnitudes(point.x))

    def advance(old: _State) -> _State:
        point, gradient = old.point, units * old.point.slope
        is_curved = dot(old.step, gradient - old.memory.updates) > 0  # any other pair would spoil the estimate
        memory = old.memory._replace(params=chart.zero, updates=jnp.where(is_curved, old.memory.updates, gradient))
        with jax.debug_nans(False):  # optax divides 0 by 0 for an empty pair, and discards the result
            direction, memory = lbfgs.update(gradient, memory, old.step)
        least = problem.resolution(point.x, old.sizes)
        new, length, is_blocked = _line_search(problem, point, -units * direction, rounding(point), least)
        step, sizes = -length * direction, jnp.maximum(old.sizes, chart.magnitudes(new.x))
        is_moving = (jnp.abs(units * step) > _STILL * sizes).any() & (sizes <= _RUNAWAY * old.sizes).all()
        is_busy = (point.value - new.value > rounding(point)) | is_moving
        idle = jnp.where(length == 0, _PATIENCE, jnp.where(is_busy, 0, old.idle + 1))
        return _State(new, memory, step, sizes, old.steps + 1, idle, is_blocked)

    # The units make optax's cautious first step needless.
    memory = lbfgs.init(chart.zero)._replace(count=jnp.ones((), int), weights_memory=jnp.zeros(_MEMORY, units.dtype))
    none = jnp.int32(0)
    first = _State(problem.at(start.x, nudge), memory, chart.zero, start.sizes, none, none, jnp.array(False))
    end = problem.loop(lambda state: (state.idle < _PATIENCE) & (state.steps < max_steps), advance, first)
    status = first_of({Status.MAX_STEPS: end.idle < _PATIENCE, Status.NOT_FINITE: end.is_blocked})
    return End(end.point.x, end.point.value, rounding(end.point), end.sizes, chart.zero, end.steps, status)


def _line_search(problem: Problem, start: Point, delta: Array, noise: Array, least: Array) -> Any:
    """Return a point along `delta` that meets Wolfe's conditions, how far along it is, and whether NaN stopped it."""
    slope, turn = dot(start.slope, delta), jnp.abs(jnp.where(problem.chart.is_angle, delta, 0)).max()
    longest, magnitudes = jnp.where(turn > 0, _MOST_TURN / or_one(turn), jnp.inf), problem.chart.magnitudes(start.x)

    def attempt(state: Any) -> Any:
        rounds, t, low, high, best, is_blocked = state
        new = problem.at(start.x, t * delta)
        new_slope, gain = dot(new.slope, delta), start.value - new.value
        is_finite = jnp.isfinite(gain + new_slope)
        is_lost = (new_slope == 0) & (t * jnp.abs(delta) > magnitudes).any()  # on a plateau, where slopes tell nothing
        gain = best_gain(gain, -t * (slope + new_slope) / 2, jnp.where(is_lost, 0, noise))
        is_lower = is_finite & (gain > -_SUFFICIENT * t * slope)
        is_done = is_lower & ((new_slope > _CURVATURE * slope) | (t >= longest))
        low, high, best = jnp.where(is_lower, t, low), jnp.where(is_lower, high, t), where(is_lower, new, best)
        parabola = jnp.where(is_finite, jnp.clip(-t * slope / or_one(-2 * (gain + t * slope)), 0.01, 0.5), 0.1)
        inner = jnp.where(low > 0, (low + high) / 2, t * parabola)
        t = jnp.where(is_done, t, jnp.where(high < jnp.inf, inner, jnp.minimum(8 * t, longest)))
        return rounds + 1, t, low, high, best, ~is_finite | (is_blocked & is_lower & ~is_done)

    def unfinished(state: Any) -> Array:
        rounds, t, low, *_ = state
        return (rounds < _MOST_TRIALS) & (slope < 0) & ((t - low) * jnp.abs(delta) > least).any()

    zero = jnp.zeros_like(slope)
    first = 0, jnp.minimum(1, longest), zero, zero + jnp.inf, start, ~jnp.isfinite(slope)
    _, _, low, _, best, is_blocked = problem.loop(unfinished, attempt, first)
    return best, low, is_blocked
