"""optax's L-BFGS, moving the state at each step, in units that are measured from the loss's gradient."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.dense import dot, norm, or_one
from jquat._base.vectors import where
from jquat.optim._problem import End, Point, Problem

_MEMORY = 20
_PATIENCE = 10  # steps in a row that gain only rounding


class _Units(NamedTuple):
    """A step of `reach` in one unknown changes its slope by `change`, and so the cost by about `energy`."""

    reach: Array
    change: Array
    energy: Array
    sloping: Array  # along some unknown, the cost falls as far as that without curving up
    lopsided: Array  # some slope changes very differently to the two sides, as at an inflection
    rounds: Array


def descend(problem: Problem, start: End, check: Array, max_steps: Array) -> End:
    """Descend from `start`. The first check starts a little way off it, and two more much further to either side."""
    import optax  # here, so that importing jquat stays quick

    chart, eps, lbfgs = problem.chart, problem.eps, optax.scale_by_lbfgs(_MEMORY)
    reach, change, energy, sloping, lopsided, _ = _measure(problem, start)
    energy = jnp.maximum(energy, jnp.mean(reach * change))
    units = jnp.where(change > 0, jnp.sqrt(reach) * jnp.sqrt(energy / or_one(change)), 0)
    far = jnp.clip(0.05 * chart.magnitudes(start.x), reach, 30 * eps**-0.25 * reach)
    nudge = problem.random(1)[0] * jnp.where(change > 0, jnp.stack([0 * reach, reach, far, -far])[check], 0)

    def noise(point: Point) -> Array:
        return eps * (4 * jnp.abs(point.value) + norm(point.slope * chart.magnitudes(point.x)))

    def advance(state: Any) -> Any:
        point, memory, step, sizes, steps, idle, _ = state
        gradient = units / or_one(energy) * point.slope
        curved = dot(step, gradient - memory.updates) > 0  # any other pair would spoil the estimate of the Hessian
        memory = memory._replace(params=chart.zero, updates=jnp.where(curved, memory.updates, gradient))
        direction, memory = lbfgs.update(gradient, memory, step)
        least = problem.resolution(point.x, sizes)
        new, length, blocked = _line_search(problem, point, -units * direction, noise(point), least)
        idle = jnp.where(length == 0, _PATIENCE, jnp.where(point.value - new.value > noise(point), 0, idle + 1))
        return new, memory, -length * direction, jnp.maximum(sizes, chart.magnitudes(new.x)), steps + 1, idle, blocked

    # In these units the Hessian is near the identity, so optax's cautious first step is skipped.
    memory = lbfgs.init(chart.zero)._replace(count=jnp.ones((), int), weights_memory=jnp.zeros(_MEMORY, energy.dtype))
    state = problem.at(start.x, nudge), memory, chart.zero, start.sizes, jnp.int32(0), 0, jnp.array(False)
    end, _, _, sizes, steps, idle, blocked = problem.loop(
        lambda s: (s[5] < _PATIENCE) & (s[4] < max_steps), advance, state
    )
    # If the nudge is not undone, there is a valley too narrow for the gradient to show whether it falls.
    returned = norm(chart.minus(end.x, start.x) / or_one(units)) < 0.1 * norm(nudge / or_one(units))
    stationary = (idle >= _PATIENCE) & ~blocked
    return End(
        end.x,
        end.value,
        noise(end),
        sizes,
        steps,
        stationary,
        (check == 3) | ((check == 1) & returned & ~lopsided),
        ~sloping,
    )


def _measure(problem: Problem, start: End) -> _Units:
    """Find how far each unknown must move to change the cost by a little, from the gradients at a few random steps."""
    chart, eps, probes = problem.chart, problem.eps, problem.random(4)
    probes, magnitudes = jnp.concatenate([0 * probes[:1], probes, -probes]), chart.magnitudes(start.x)
    least, most = 32 * problem.resolution(start.x, start.sizes), jnp.where(chart.is_angle, 0.1, jnp.inf)

    def improve(state: tuple[Array, _Units]) -> tuple[Array, _Units]:
        reach, rounds = state[0], state[1].rounds
        _, costs, slopes = jax.vmap(problem.at, (None, 0))(start.x, probes * reach[None])
        energy = eps**0.5 * jnp.maximum(jnp.abs(costs[0]), norm(slopes[0] * magnitudes))
        change = chart.shared(norm(slopes - slopes[:1]) / 8**0.5 + eps**0.5 * jnp.abs(slopes[0]))
        finite = jnp.isfinite(costs.sum() + change.sum())
        # The cube root converges where the cost is quartic too.
        growth = jnp.where((energy > 0) & ((change > 0) | (rounds < 4)), jnp.cbrt(energy / (reach * change)), 1)
        better = jnp.clip(reach * jnp.where(finite, jnp.clip(growth, 0.01, 100), 0.01), least, most)
        uphill = probes * jnp.sign(slopes[:1]) > 0
        sloping = ((uphill | (jnp.abs(slopes) <= 2 * jnp.abs(slopes[:1]))).all(0) & (slopes[0] != 0)).any()
        lopsided = (norm(slopes[1:5] + slopes[5:] - 2 * slopes[:1]) > 2 * change).any()
        return better, _Units(reach, jnp.where(finite, change, 0), energy, sloping, lopsided, rounds + 1)

    def unfinished(state: tuple[Array, _Units]) -> Array:
        return (state[1].rounds < 16) & (jnp.abs(jnp.log2(state[0] / state[1].reach)) > 1).any()

    first = _Units(chart.zero, chart.zero, start.cost, start.stationary, start.stationary, jnp.int32(0))
    return problem.loop(unfinished, improve, (eps**0.25 * or_one(jnp.maximum(magnitudes, least / eps / 16)), first))[1]


def _line_search(
    problem: Problem, start: Point, delta: Array, noise: Array, least: Array
) -> tuple[Point, Array, Array]:
    """Return a point along `delta` that meets Wolfe's conditions, how far along it is, and whether NaN stopped it."""
    slope, longest = dot(start.slope, delta), 1.5 / jnp.abs(jnp.where(problem.chart.is_angle, delta, 0)).max()

    def attempt(state: Any) -> Any:
        rounds, t, low, high, best, blocked = state
        new = problem.at(start.x, t * delta)
        new_slope, gain = dot(new.slope, delta), start.value - new.value
        # Below the cost's rounding, the mean of the slopes at the two ends still tells what a step gained.
        gain, finite = (
            jnp.where(jnp.abs(gain) > noise, gain, -t * (slope + new_slope) / 2),
            jnp.isfinite(gain + new_slope),
        )
        lower = finite & (gain > -1e-4 * t * slope)
        done = lower & ((new_slope > 0.9 * slope) | (t >= longest))
        low, high, best = jnp.where(lower, t, low), jnp.where(lower, high, t), where(lower, new, best)
        parabola = jnp.where(finite, jnp.clip(t * slope / (2 * (gain + t * slope)), 0.01, 0.5), 0.1)
        inner = jnp.where(low > 0, (low + high) / 2, t * parabola)
        t = jnp.where(done, t, jnp.where(high < jnp.inf, inner, jnp.minimum(8 * t, longest)))
        return rounds + 1, t, low, high, best, ~finite | (blocked & lower & ~done)

    def unfinished(state: Any) -> Array:
        return (state[0] < 30) & (slope < 0) & ((state[1] - state[2]) * jnp.abs(delta) > least).any()

    zero = jnp.zeros_like(slope)
    state = 0, jnp.minimum(1, longest), zero, zero + jnp.inf, start, ~jnp.isfinite(slope)
    _, _, low, _, best, blocked = problem.loop(unfinished, attempt, state)
    return best, low, blocked
