"""Moré's trust-region Levenberg-Marquardt method, which moves the state at each step.

Each unknown is measured by the largest norm that its column of the Jacobian has had, so its unit does not matter.
The residual is evaluated in one place, for the start, the nudge and each trial, so that it is compiled once.
"""

from typing import Any, NamedTuple, cast

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import dot, norm, or_one, trust_region
from jquat._base.vectors import where
from jquat.optim._problem import End, Problem


class _Fit(NamedTuple):
    x: Any
    magnitudes: Array  # of the unknowns
    table: Array  # the Jacobian's columns, and last the residuals
    norms: Array  # of those
    rounding: Array  # what rounding the state does to each residual

    @property
    def direction(self) -> Array:
        return self.table[:, -1] / or_one(self.norms[-1])


class _State(NamedTuple):
    fit: _Fit
    scales: Array
    sizes: Array
    radius: Array  # infinite until the start, and its nudge, have been accepted
    delta: Array  # the step to try next
    length: Array  # of that, scaled
    expected: Array  # the fraction of the cost that it should remove
    steps: Array
    blocked: Array  # what limits the radius is a NaN
    turned: Array  # which slopes have changed sign
    flat: Array  # which unknowns have lost their effect, though the cost still slopes along them


def descend(problem: Problem, start: End, check: Array, max_steps: Array) -> End:
    """Descend from `start`, or as a check from a little way off it."""
    chart, eps = problem.chart, problem.eps
    # Scaling by the columns alone can line a nudge up with the way back to a saddle, as it does for x y - 1.
    uneven = 1 + jnp.where(check > 0, jnp.abs(problem.random(2)[1]), 0)

    def advance(state: _State) -> _State:
        x, residuals, jacobian = problem.at(state.fit.x, state.delta)
        table, magnitudes = jnp.column_stack([jacobian, residuals]), chart.magnitudes(x)
        new = _Fit(x, magnitudes, table, norm(table), eps * dot(jnp.abs(table), jnp.pad(magnitudes, (0, 1))))
        first, starting, finite = state.steps < 0, state.radius == jnp.inf, jnp.isfinite(dot(0 * new.norms, new.norms))
        gain, bend, secant, turned = _compare(state.fit, new, state.delta, eps)
        ratio, (nudge, fits) = jnp.where(finite, gain / state.expected, -jnp.inf), _nudge(problem, state, new)
        accepted = first | jnp.where(starting, finite & (fits | (state.steps > 12)), ratio > 1e-4)
        fit = where(accepted, new, state.fit)

        scales = jnp.maximum(state.scales, jnp.maximum(fit.norms[:-1], jnp.where(accepted, secant, 0)))
        scales, sizes = (
            chart.shared(jnp.where(starting, fit.norms[:-1] * uneven, scales)),
            jnp.maximum(state.sizes, fit.magnitudes),
        )
        growth = jnp.where(ratio < 0.75, 1, jnp.where(jnp.abs(ratio - 1) < 1e-3, 1e3, 2))  # an exact model has no limit
        radius = jnp.where(
            ratio < 0.25,
            jnp.where(ratio < -99, 0.1, 0.4) * state.length,
            jnp.maximum(state.radius, growth * state.length),
        )
        radius = jnp.where(starting, jnp.maximum(dot(scales, fit.magnitudes), fit.norms[-1]), radius)

        plan: Any = (
            radius,
            *_step(problem, fit, or_one(scales), sizes, radius, state.delta, jnp.where(finite & ~starting, bend, 0)),
        )
        blocked = ~starting & jnp.where(ratio < 0.25, ~finite, state.blocked & (plan[2] > radius / 2))
        radius, delta, length, expected = where(
            jnp.where(first, check > 0, starting & ~accepted), cast(Any, (jnp.inf, nudge, 0.0, 1.0)), plan
        )
        columns, slopes = fit.norms[:-1], jnp.abs(dot(fit.direction, fit.table)[:-1])
        flat = (columns * fit.magnitudes < eps**0.5 * fit.norms[-1]) & (fit.magnitudes > 0) & (slopes > 0.01 * columns)
        flat = jnp.where(columns > 0, flat, state.flat)  # on a plateau, the column may underflow
        return _State(
            fit,
            scales,
            sizes,
            radius,
            delta,
            length,
            expected,
            state.steps + 1,
            blocked,
            state.turned | (finite & turned),
            flat,
        )

    zero, one, padded = chart.zero, jnp.ones_like(start.cost), jnp.pad(chart.zero, (0, 1))
    blank = _Fit(start.x, zero, jnp.outer(problem.like, padded), padded, problem.like)
    state = _State(blank, zero, start.sizes, one * jnp.inf, zero, one, one, jnp.int32(-1), one < 0, zero < 0, zero < 0)
    end = problem.loop(lambda s: (s.expected > eps**1.25) & (s.steps < max_steps), advance, state)

    fit, size, flat = end.fit, end.fit.norms[-1], end.flat & ~end.turned & ~chart.is_angle
    stalled, exact = (
        (end.expected <= eps**1.25) & ~end.blocked & ~flat.any(),
        _within(fit.table[:, -1], 4 * fit.rounding),
    )
    cost, confirms = size**2 / 2, stalled | (end.steps >= max_steps)
    return End(
        fit.x, cost, cost * _noise(fit, eps), end.sizes, end.steps, exact | stalled, exact | (check > 0), confirms
    )


def _noise(fit: _Fit, eps: float) -> Array:
    """Return what rounding the state does to the cost, as a fraction of it."""
    return 4 * eps + 2 * jnp.sqrt(dot(terms := fit.direction * fit.rounding / or_one(fit.norms[-1]), terms))


def _within(values: Array, limits: Array) -> Array:
    return dot(beyond := jnp.where(jnp.abs(values) <= limits, 0, jnp.ones_like(values)), beyond) == 0


def _compare(old: _Fit, new: _Fit, delta: Array, eps: float) -> tuple[Array, Array, Array, Array]:
    """Return the fraction of the cost that a trial removed, how far the residuals bent, scales, and turned slopes."""
    size, linear = or_one(old.norms[-1]), dot(old.table, jnp.pad(delta, (0, 1)))
    residuals, gain = new.table[:, -1] / size, 1 - (new.norms[-1] / size) ** 2
    before, after, mixed = (
        dot(*pair)[:-1] for pair in ((old.direction, old.table), (residuals, new.table), (residuals, old.table))
    )
    # Below the cost's rounding, the mean of the slopes at the two ends still tells what a step gained.
    gain = jnp.where(jnp.abs(gain) > _noise(old, eps), gain, -dot(before + after, delta) / size)
    # Where the residuals stay large and their own curvature outweighs the Jacobian's, it should set the scales.
    curvature = dot(after - mixed, delta) / size
    is_large = (jnp.abs(gain) < 0.2) & (curvature > dot(linear / size, linear / size))
    scales = jnp.where(is_large, jnp.abs(after - mixed) / jnp.sqrt(or_one(curvature)), 0)
    return gain, (new.table - old.table)[:, -1] - linear, scales, jnp.sign(before) * jnp.sign(after) < 0


def _step(problem: Problem, fit: _Fit, scales: Array, sizes: Array, radius: Array, last: Array, bend: Array) -> Any:
    """Return the best δ for the linear model with |scales δ| ≤ radius, that length, and its expected gain."""
    size, jacobian = or_one(fit.norms[-1]), fit.table[:, :-1] / scales[None]
    units, solve = size / scales, trust_region(jacobian, fit.direction, radius / size, problem.eps)
    step = solve(fit.direction)
    step = jnp.where(jnp.abs(step) * units > problem.eps / 2 * fit.magnitudes, step, 0)  # the rest would be lost
    change, square, last = dot(jacobian, step), dot(step, step), last / units
    expected = -dot(change, 2 * fit.direction + change)
    vanishing = (expected > 0.5) & _within(step * units, problem.eps**1.5 * sizes)  # towards a minimum at zero
    expected = jnp.where(_within(size * change, fit.rounding) | vanishing, 0, expected)
    # Allowing for how the residuals bent along the last trial follows a curved valley in longer steps.
    correction = solve(bend / size) * (dot(step, last) / or_one(dot(last, last))) ** 2
    return (
        (step + jnp.where(dot(correction, correction) < 0.1 * square, correction, 0)) * units,
        size * jnp.sqrt(square),
        expected,
    )


def _nudge(problem: Problem, state: _State, new: _Fit) -> tuple[Array, Array]:
    """Return a step in which each unknown changes the residuals by a few per cent, and whether the last was one."""
    draws, tried, first = 0.03 * problem.random(1)[0], state.delta, state.steps < 0
    columns = problem.chart.shared(jnp.maximum(state.fit.norms, new.norms)[:-1])
    wanted = draws * jnp.where(first, new.norms[-1], state.fit.norms[-1]) / or_one(columns)
    # At a stationary point a column may be zero. It then has to be found from the trials, as it grows with the step.
    guess = jnp.where(columns > 0, wanted, draws * or_one(new.magnitudes))
    growth = jnp.where(jnp.isfinite(columns + new.norms[-1]), jnp.clip(jnp.cbrt(wanted / tried), 0.01, 100), 0.01)
    most = jnp.where(problem.chart.is_angle, 3 * jnp.abs(draws), jnp.inf)
    nudge = jnp.clip(jnp.where(first, guess, jnp.where(columns == 0, 0, tried * growth)), -most, most)
    return nudge, _within(nudge - tried, jnp.abs(nudge + tried) / 3)
