"""The direction: Newton's step for the subproblem, with about the least damping that makes its model convex.

A step that a bound cuts short wastes its derivatives. So it is refitted: the slacks and the multipliers move alone, and
the same model is solved again.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import apply, or_one
from jquat._base.iteration import loop_while
from jquat.optim._control import riccati
from jquat.optim._control.iterate import Direction, Iterate
from jquat.optim._control.subproblem import Subproblem

# The search for a damping follows Wächter and Biegler (2006), Algorithm IC.
_FIRST_DAMPING, _MOST_DAMPING = 1e-8, 1e20
_FIRST_GROWTH, _GROWTH, _DECAY = 100, 6, 4
_KEPT_DAMPING = 0.1  # after more than this, it is not worth trying none
_MOST_REFITS = 2  # more did not save steps on the published problems
_MOST_WARM_REFITS = 16  # a warm start's first step may be its only one, and has to find the active bounds
_CLEAR = 0.9  # a step that gets this far before a bound needs no refit
_REFIT_MARGIN = 0.01  # what a refit leaves of each slack and multiplier


class _Round(NamedTuple):
    slacks: Array
    multipliers: Array
    damping: Array
    refits: Array
    is_done: Array
    direction: Direction


def newton(now: Iterate, posed: Subproblem) -> Direction:
    most = jnp.where(now.warm_barrier > 0, _MOST_WARM_REFITS, _MOST_REFITS)

    def improve(old: _Round) -> _Round:
        found = _solve(now.costates, posed, old.slacks, old.multipliers, old.damping)
        is_convex, length = found.factors.is_convex, posed.longest(old.slacks, found.slacks, _REFIT_MARGIN)
        is_cut = is_convex & (length <= _CLEAR) & (old.refits < most) & ~now.is_cautious
        dual = jnp.where(posed.has_slack, posed.longest(old.multipliers, found.multipliers, _REFIT_MARGIN), length)
        grown = jnp.where(now.damping > 0, _GROWTH * old.damping, _FIRST_GROWTH * old.damping)
        more = jnp.maximum(jnp.where(old.damping > 0, grown, now.damping / _DECAY), _FIRST_DAMPING)
        return _Round(
            jnp.where(is_cut, old.slacks + length * found.slacks, old.slacks),
            jnp.where(is_cut, old.multipliers + dual * found.multipliers, old.multipliers),
            jnp.where(is_convex, old.damping, more),
            jnp.where(is_cut, old.refits + 1, old.refits),
            jnp.where(is_convex, ~is_cut, ~(more < _MOST_DAMPING)),
            found,
        )

    damping = jnp.maximum(now.least_damping, jnp.where(now.damping > _KEPT_DAMPING, now.damping / _DECAY, 0))
    rows, no, factors = posed.slacks, jnp.array(False), riccati.blank(now.gains)
    blank = Direction(posed.model.gradient, rows, rows, rows, now.costates, rows, factors, damping, no, damping)
    start = _Round(posed.slacks, posed.multipliers, damping, jnp.int32(0), no, blank)
    end = loop_while(lambda state: ~state.is_done, improve, start, now.costates)

    found, change, is_refitted = end.direction, end.direction.change, end.refits > 0
    kept = jnp.where(posed.has_slack & is_refitted, _REFIT_MARGIN * end.multipliers, -jnp.inf)
    curved = jnp.sum(change * apply(posed.model.hessian, change)) + jnp.sum(found.stiffness * found.rows * found.rows)
    return found._replace(
        slacks=jnp.where(posed.kinds.is_bound, -found.rows, end.slacks - posed.slacks + found.slacks),
        multipliers=jnp.maximum(end.multipliers + found.multipliers, kept) - posed.multipliers,
        is_refitted=is_refitted,
        decrement=jnp.abs(curved) + jnp.sum(_diagonal(posed, found.damping)[None] * change * change),
    )


def _solve(costates: Array, posed: Subproblem, s: Array, y: Array, damping: Array) -> Direction:
    """Return the step from the slacks `s` and the multipliers `y`. Each row acts on the path as a spring."""
    model, has_slack = posed.model, posed.has_slack
    defects, residuals = posed.residuals(model.values, posed.slacks)
    kinds, compliance = posed.kinds, jnp.where(has_slack, s / or_one(y), 0)
    stiffness = 1 / or_one(posed.softness + compliance + kinds.other(compliance))
    stiffness = jnp.where(posed.is_off | kinds.is_excess, 0, stiffness)
    stretch = residuals + kinds.less_excess(jnp.where(has_slack, posed.mu / or_one(y) - posed.slacks, 0))
    pull = stiffness * (stretch - jnp.where(posed.is_restoring, posed.softness * y, 0))

    hessians = model.stiffened(stiffness, _diagonal(posed, damping), len(posed.problem.bounds))
    factors = riccati.factorise(*hessians, model.dynamics, posed.problem.is_free, posed.give)
    # Solving for the changes in the multipliers keeps the rounding in proportion to what is left to do.
    gradient = model.gradient + model.forces(costates, y + pull)
    change, costate_changes = riccati.solve(factors, gradient, defects - posed.give[None] * costates)
    rows = model.along(change)
    dy = pull + stiffness * rows
    dy = jnp.where(kinds.is_excess, -kinds.other(dy), dy)
    ds = jnp.where(has_slack, (posed.mu - s * (y + dy)) / or_one(y), 0)
    return Direction(change, rows, ds, dy, costate_changes, stiffness, factors, damping, jnp.array(False), damping)


def _diagonal(posed: Subproblem, damping: Array) -> Array:
    return damping * posed.cost / posed.scales.variables / posed.scales.variables
