"""Moré's trust-region Levenberg-Marquardt method, which moves the state at each step.

Each unknown is measured by the largest norm that its column of the Jacobian has had, so its unit does not matter.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.dense import dot, norm, or_one, triangular
from jquat._base.rounding import of_cost
from jquat._base.vectors import where
from jquat.optim._descent.problem import End, Problem, best_gain
from jquat.optim._descent.saddles import Survey, calibrated
from jquat.optim._status import Status, first_of

_NUDGE = 0.03  # of the residuals, for each unknown
_ACCEPTED, _POOR, _GOOD = 1e-4, 0.25, 0.75  # of the expected gain, as in Moré (1978)
_EXACT, _WILD = 1e-3, -99  # a model that is this near the truth has no limit, and one this far off a much shorter one
_LEAST_GAIN = 1.25  # a power of eps. The slopes tell a gain that the cost's rounding hides


class _Fit(NamedTuple):
    x: Any
    magnitudes: Array  # of the unknowns
    jacobian: Array
    columns: Array  # its norms
    residuals: Array
    size: Array  # their norm
    rounding: Array  # what rounding the state does to each


class _State(NamedTuple):
    fit: _Fit
    scales: Array
    sizes: Array
    radius: Array
    delta: Array  # the step to try next
    length: Array  # of that, scaled
    expected: Array  # the fraction of the cost that it should remove, or zero if that is negligible
    steps: Array
    is_fresh: Array  # no point has been evaluated yet
    is_blocked: Array  # what limits the radius is a NaN
    has_turned: Array  # which slopes have changed sign
    is_flat: Array  # which unknowns have lost their effect, though the cost still slopes along them


def survey(problem: Problem, at: End, is_check: Array) -> Survey:
    """Find a nudge in which each unknown matters, by leaving out one at a time. Alone, x does nothing to x y at 0."""
    (draws, uneven), no = problem.random(2), jnp.array(False)
    kept = jnp.vstack([jnp.ones_like(draws), 1 - problem.chart.directions()])

    def probe(reach: Array) -> Any:
        values = jax.vmap(problem.value_at, (None, 0))(at.x, kept * (draws * reach)[None])
        return problem.chart.shared(norm((values[1:] - values[:1]).T)), _NUDGE * jnp.sqrt(2 * at.cost), ()

    reach, is_flat, _ = calibrated(problem, at._replace(sizes=0 * at.sizes), probe, (), is_check)
    # Scaling by the columns alone can line a nudge up with the way back to a saddle, as it does for x y - 1.
    return Survey((draws * reach)[None], 1 + jnp.where(is_check, jnp.abs(uneven), 0), is_flat, no, no)


def descend(problem: Problem, start: End, nudge: Array, weights: Array, max_steps: Array) -> End:
    chart, eps = problem.chart, problem.eps

    def advance(old: _State) -> _State:
        new = _fit(problem, old.fit.x, old.delta)
        is_finite, is_trial = jnp.isfinite(new.size + new.columns.sum()), ~old.is_fresh
        gain, bend, secant, has_turned = _compare(old.fit, new, old.delta, eps)
        ratio = jnp.where(is_finite, gain / old.expected, -jnp.inf)
        fit, secant = where(old.is_fresh | (ratio > _ACCEPTED), (new, secant), (old.fit, 0 * old.scales))
        largest = jnp.maximum(old.scales, jnp.maximum(fit.columns, secant))
        scales = chart.shared(jnp.where(is_trial, largest, weights * fit.columns))
        radius = jnp.where(is_trial, _radius(old, ratio), jnp.maximum(dot(scales, fit.magnitudes), fit.size))
        sizes, bend = jnp.maximum(old.sizes, fit.magnitudes), jnp.where(is_finite & is_trial, bend, 0)
        delta, length, expected = _step(problem, fit, or_one(scales), sizes, radius, old.delta, bend)
        is_blocked = jnp.where(ratio < _POOR, ~is_finite, old.is_blocked & (length > radius / 2))
        has_turned, is_flat = old.has_turned | (is_finite & is_trial & has_turned), _flat(fit, sizes, old.is_flat, eps)
        steps = old.steps + is_trial.astype(old.steps.dtype)
        return _State(fit, scales, sizes, radius, delta, length, expected, steps, no, is_blocked, has_turned, is_flat)

    zero, one, no = chart.zero, jnp.ones_like(start.cost), jnp.array(False)
    blank = _Fit(start.x, zero, jnp.outer(problem.like, zero), zero, problem.like, one, problem.like)
    first = _State(blank, zero, start.sizes, one, nudge, one, one, jnp.int32(0), ~no, no, zero < 0, zero < 0)
    end = problem.loop(lambda s: s.is_fresh | ((s.expected > 0) & (s.steps < max_steps)), advance, first)

    fit, is_flat = end.fit, (end.is_flat & ~end.has_turned & ~chart.is_angle).any()
    is_exact, cost = (jnp.abs(fit.residuals) <= 4 * fit.rounding).all(), fit.size**2 / 2
    failures = {Status.MAX_STEPS: end.expected > 0, Status.NOT_FINITE: end.is_blocked, Status.STALLED: is_flat}
    rounding = jnp.where(is_exact, cost, of_cost(eps, cost, fit.residuals * (fit.rounding / eps)))
    reach = jnp.where(fit.columns > 0, _NUDGE * fit.size / or_one(chart.shared(end.scales)), 0)
    reach = jnp.where((reach * eps > end.sizes) & (end.sizes > 0), 0, reach)  # the survey must see such a plateau
    return End(fit.x, cost, rounding, end.sizes, reach, end.steps, first_of({Status.CONVERGED: is_exact} | failures))


def _fit(problem: Problem, x: Any, delta: Array) -> _Fit:
    x, residuals, jacobian = problem.at(x, delta)
    magnitudes = problem.chart.magnitudes(x)
    rounding = problem.eps * dot(jnp.abs(jacobian), magnitudes)
    return _Fit(x, magnitudes, jacobian, norm(jacobian), residuals, norm(residuals), rounding)


def _compare(old: _Fit, new: _Fit, delta: Array, eps: float) -> tuple[Array, Array, Array, Array]:
    """Return the fraction of the cost that a trial removed, how far the residuals bent, scales, and turned slopes."""
    size, linear = or_one(old.size), dot(old.jacobian, delta)
    first, second = old.residuals / size, new.residuals / size
    gain, changed = dot(first - second, first + second), jnp.where(first == second, 0, first)
    before, after, mixed = dot(first, old.jacobian), dot(second, new.jacobian), dot(second, old.jacobian)
    rounding = of_cost(eps, dot(changed, changed), 2 * first * (old.rounding / eps) / size)
    gain = best_gain(gain, -dot(before + after, delta) / size, rounding)
    # Where the residuals stay large and their own curvature outweighs the Jacobian's, it should set the scales.
    curvature = dot(after - mixed, delta) / size
    is_large = (jnp.abs(gain) < 0.2) & (curvature > dot(linear / size, linear / size))
    scales = jnp.where(is_large, jnp.abs(after - mixed) / jnp.sqrt(or_one(curvature)), 0)
    return gain, new.residuals - old.residuals - linear, scales, jnp.sign(before) * jnp.sign(after) < 0


def _radius(old: _State, ratio: Array) -> Array:
    growth = jnp.where(ratio < _GOOD, 1, jnp.where(jnp.abs(ratio - 1) < _EXACT, 1 / _EXACT, 2))
    shorter = jnp.where(ratio < _WILD, 0.1, 0.4) * old.length
    return jnp.where(ratio < _POOR, shorter, jnp.maximum(old.radius, growth * old.length))


def _flat(fit: _Fit, sizes: Array, was_flat: Array, eps: float) -> Array:
    slopes = jnp.abs(dot(fit.residuals / or_one(fit.size), fit.jacobian))
    is_flat = (fit.columns * sizes < eps**0.5 * fit.size) & (sizes > 0) & (slopes > fit.columns / 100)
    return jnp.where(fit.columns > 0, is_flat, was_flat)  # on a plateau, the column may underflow


def _step(problem: Problem, fit: _Fit, scales: Array, sizes: Array, radius: Array, last: Array, bend: Array) -> Any:
    """Return the best δ for the linear model with |scales δ| ≤ radius, that length, and its expected gain."""
    eps, size, jacobian = problem.eps, or_one(fit.size), fit.jacobian / scales[None]
    units, residuals = size / scales, jnp.where(jacobian.any(1), fit.residuals / size, 0)
    step, correction = _within_radius(jacobian, jnp.column_stack([residuals, bend / size]), radius / size, eps)
    step = jnp.where(jnp.abs(step) * units > eps / 2 * fit.magnitudes, step, 0)  # the rest would be lost
    change, square, last = dot(jacobian, step), dot(step, step), last / units
    expected = -dot(change, 2 * residuals + change)
    # Each unknown's gain is judged beside the residuals that it moves, so that a large one elsewhere hides nothing.
    moved = dot(jnp.abs(residuals), jnp.abs(fit.jacobian)) / or_one(jnp.abs(fit.jacobian).max(0))
    is_small = jnp.abs(step * dot(residuals, jacobian)) <= eps**_LEAST_GAIN * moved * moved
    is_small |= jnp.abs(step) * units <= 8 * problem.resolution(fit.x, sizes)
    is_done = ((expected <= eps**_LEAST_GAIN) & is_small.all()) | (jnp.abs(size * change) <= fit.rounding).all()
    is_done |= (expected > 0.5) & (jnp.abs(step) * units <= eps**1.5 * sizes).all()  # towards a minimum at zero
    # Allowing for how the residuals bent along the last trial follows a curved valley in longer steps.
    correction *= (dot(step, last) / or_one(dot(last, last))) ** 2
    step += jnp.where(dot(correction, correction) < 0.1 * square, correction, 0)
    return step * units, size * jnp.sqrt(square), jnp.where(is_done, 0, expected)


def _within_radius(matrix: Array, sides: Array, radius: Array, eps: float) -> Array:
    """Return the damped solution of r + matrix δ = 0 for each column r of `sides`. The first is within `radius`."""
    reduced, sides = jnp.split(triangular(jnp.nan_to_num(jnp.hstack([matrix, sides]))), [matrix.shape[1]], 1)
    left, singular, right = jnp.linalg.svd(reduced, full_matrices=False)
    singular = jnp.where(singular > 2 * eps * singular[0], singular, 0)
    pulls, squares = -singular[None] * dot(sides.T, left), or_one(singular) ** 2

    def improve(_: Array, damping: Array) -> Array:  # Newton's method on 1 / |δ|, which is nearly linear in the damping
        step = pulls[0] / (squares + damping)
        length = jnp.sqrt(square := dot(step, step))
        rate = dot(step, step / (squares + damping)) / or_one(square)
        return jnp.where(length > radius, damping + (length / or_one(radius) - 1) / or_one(rate), damping)

    return dot(pulls / (squares + jax.lax.fori_loop(0, 8, improve, jnp.zeros_like(radius * singular[0])))[None], right)
