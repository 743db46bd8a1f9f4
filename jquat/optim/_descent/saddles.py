"""Leaving a stationary point that is no minimum, by descending again from a little way off it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._base.dense import or_one
from jquat._base.vectors import where
from jquat.optim._descent.problem import End, Problem, cost_of

_MOST_ROUNDS, _BLIND_ROUNDS, _GROWTH = 16, 5, 100  # the search for an effect ends after those few
_HALVES = 4
_MOST_TURN = 0.1  # in radians
# Times each flat unknown's size: further and further away, and nearer and nearer to zero.
_LADDER = np.outer([1, -1], [*2 ** np.arange(-4, 8, 0.25), *1 - 0.5 ** np.arange(2, 25)]).ravel()


class Survey(NamedTuple):
    """What the cost looks like around a point."""

    nudges: Array  # (checks, n), with zero for an unknown that has no effect
    units: Array  # for the descent
    is_flat: Array  # which unknowns had no effect at the first probe
    is_sloping: Array  # along some unknown, the cost falls without curving up
    is_lopsided: Array  # some slope changes very differently to the two sides, as at an inflection


def calibrated(problem: Problem, at: End, probe: Callable[[Array], Any], blank: Any, is_wanted: Any) -> Any:
    """Return how far each unknown must move to change the cost by a little, which are flat, and the last finding.

    `probe(reach)` gives each unknown's effect, the effect that is wanted, and a finding like `blank`.
    """
    least, most = 32 * problem.resolution(at.x, at.sizes), jnp.where(problem.chart.is_angle, _MOST_TURN, jnp.inf)

    def improve(state: Any) -> Any:
        rounds, reach, _, _, is_flat, _ = state
        effect, wanted, finding = probe(reach)
        is_finite = jnp.isfinite(effect.sum() + wanted)
        # The cube root converges where the cost is quartic too.
        growth = jnp.where(effect > 0, jnp.cbrt(wanted / or_one(effect)), jnp.where(rounds < _BLIND_ROUNDS, _GROWTH, 1))
        growth = jnp.where(is_finite, jnp.where(wanted > 0, jnp.clip(growth, 1 / _GROWTH, _GROWTH), 1), 1 / _GROWTH)
        better = jnp.clip(reach * growth, least, most)
        is_open = (jnp.maximum(better, reach) > 2 * jnp.minimum(better, reach)).any()
        found = jnp.where(is_finite & (effect > 0), reach, 0)
        return rounds + 1, better, is_open, found, jnp.where(rounds == 0, effect == 0, is_flat), finding

    usual = problem.eps**0.25 * or_one(jnp.maximum(problem.chart.magnitudes(at.x), least / problem.eps / 16))
    first = jnp.where(at.reach > 0, jnp.clip(at.reach, least, most), usual)
    start = jnp.int32(0), first, is_wanted, 0 * usual, usual < 0, blank
    return problem.loop(lambda state: state[2] & (state[0] < _MOST_ROUNDS), improve, start)[3:]


def across_plateau(problem: Problem, at: End, is_flat: Array) -> Array:
    """Return a long step in some of the flat unknowns that lowers the cost, or zero."""
    units = jnp.where(is_flat, or_one(problem.chart.magnitudes(at.x)), 0)
    # All at once, and then, unless nothing changed, halves of them: an amplitude should stay while its peak moves.
    draws = problem.random(_HALVES)
    halves = jnp.where(jnp.abs(draws) > 1, jnp.sign(draws), 0)
    patterns, lengths = (
        jnp.vstack([jnp.ones_like(units), halves, 1 - jnp.abs(halves)]),
        jnp.asarray(_LADDER, units.dtype),
    )

    def along(state: Any) -> Any:
        count, _, lowest, best = state
        step = units * jnp.where(jnp.arange(len(patterns), dtype="i4")[:, None] == count, patterns, 0).sum(0)
        costs = jax.lax.map(lambda length: cost_of(problem.value_at(at.x, length * step)), lengths)
        is_best = jnp.arange(len(costs)) == jnp.argmin(jnp.where(costs < lowest, costs, jnp.inf))
        cost, length = (jnp.where(is_best, values, 0).sum() for values in (costs, lengths))
        has_edge = (count > 0) | (costs != costs[0]).any()
        return count + 1, has_edge, *where(cost < lowest, (cost, length * step), (lowest, best))

    start = jnp.int32(0), is_flat.any(), at.cost - at.rounding, 0 * units
    return problem.loop(lambda state: state[1] & (state[0] < len(patterns)), along, start)[-1]
