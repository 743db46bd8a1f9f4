"""The line search: shorten the step until a filter accepts it, as Wächter and Biegler (2006) do.

A trial has to lower the violation or the objective, and no point in the filter may beat it in both.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import or_one
from jquat._base.iteration import loop_while, when
from jquat._base.vectors import where
from jquat.optim._control import riccati
from jquat.optim._control.iterate import Direction, Iterate
from jquat.optim._control.model import Values
from jquat.optim._control.subproblem import Subproblem
from jquat.optim._control.transcription import Path

FILTER_SIZE = 16  # the oldest point makes way
RAISED_DAMPING = 1e-2  # the least after a short step
_SHORT, _SHORTEST = 0.1, 0.01  # of the longest step. Below the second, damping is a better remedy than halving
_MARGINS = 1e-4, 0.05  # a step leaves the barrier's fraction of each slack, within these
_REFITTED_MARGIN = 1e-3  # after a refit, what still crosses a bound is clipped to this
_FREE_CHANGE, _LEAST_FREE = 0.5, 0.01  # a duration stays positive, but a free number can leave zero
_INPUT_CHANGE, _EXACT = 0.7, 1e-3  # a longer change, which could wrap an angle, has to end this near feasible
_LESS_VIOLATION, _LESS_COST = 0.1, 1e-5  # the filter's margins. With less of the first, it zigzags across a kink
_MORE_VIOLATION = 2  # the most by which a violation that is beyond its scale may grow
_FEASIBLE = 1e-6  # below this violation, a point does not enter the filter
_PROBE = 0.05  # of the scales, so that curvature shows above rounding
_TINY = 1e-8  # a smaller gain is taken on trust, as is one that rounding would hide


class _Trial(NamedTuple):
    length: Array
    path: Path
    values: Values
    slacks: Array
    objective: Array


class _Attempt(NamedTuple):
    change: Array  # to try next
    length: Array
    is_corrected: Array
    is_accepted: Array
    last: _Trial


def search(now: Iterate, posed: Subproblem, direction: Direction) -> tuple[Iterate, Array]:
    """Return the iterate after the step, and the fraction of the direction that it took, which is 0 if it failed."""
    old, m, scales = posed.model.values, now.path.inputs.shape[1], posed.scales.variables
    margin = jnp.where(direction.is_refitted, _REFITTED_MARGIN, jnp.clip(now.barrier, *_MARGINS))
    clear = posed.longest(posed.slacks, direction.slacks, margin)
    free = jnp.abs(direction.change[0, m:]) / jnp.maximum(posed.sizes.magnitudes[0, m:], _LEAST_FREE * scales[m:])
    longest = 1 / jnp.maximum(free.max() / _FREE_CHANGE, 1) if len(posed.slacks) else clear
    longest, usual = jnp.where(direction.is_refitted, longest, jnp.minimum(longest, clear)), jnp.minimum(longest, clear)
    trusted = 1 / jnp.maximum(jnp.abs(direction.change / scales[None])[:, :m].max() / _INPUT_CHANGE, 1)

    violation, objective = _measures(posed, old, posed.slacks)
    eps, cost_rounding = float(jnp.finfo(clear.dtype).eps), jnp.where(posed.is_restoring, 0, posed.sizes.cost_rounding)
    rounding = 10 * (eps * (1 + jnp.abs(objective)) + cost_rounding / posed.whole_cost)
    # A warm start's first step answers a new measurement. Half of it would leave half the disturbance unanswered.
    is_exempt = (direction.decrement < max(_TINY, 10 * eps) * posed.whole_cost) | (now.warm_barrier > 0)
    most = jnp.where(posed.is_restoring, jnp.inf, jnp.maximum(_MORE_VIOLATION * posed.worst(old, posed.slacks), 1))
    sizes_after = posed.sizes.after(posed.model, direction.change)

    def attempt(state: _Attempt) -> _Attempt:
        length, (path, values) = state.length, posed.problem.moved(now.path, state.change, margin)
        slacks = posed.fitted(values, jnp.maximum(posed.slacks + length * direction.slacks, margin * posed.slacks))
        new_violation, new_objective = _measures(posed, values, slacks)
        is_closer = new_violation < (1 - _LESS_VIOLATION * length) * violation
        is_lower = new_objective < objective - _LESS_COST * violation + rounding
        is_beaten = ((new_violation >= now.filter[:, 0]) & (new_objective >= now.filter[:, 1] + rounding)).any()
        is_finite, is_near = jnp.isfinite(new_violation + new_objective + values.cost), length <= trusted
        reached = posed._replace(sizes=sizes_after(length))
        is_sane = is_finite & (reached.worst(values, slacks) <= jnp.where(is_near, most, _EXACT))
        is_accepted = is_sane & (is_exempt | ((is_closer | is_lower) & ~is_beaten))

        corrects = ~is_accepted & ~state.is_corrected & is_finite & is_near
        shorter = jnp.where(corrects, length, jnp.where(is_near, length / 2, trusted))
        change = when(corrects, lambda: _corrected(posed, direction, length, values), shorter * direction.change)
        return _Attempt(change, shorter, is_near, is_accepted, _Trial(length, path, values, slacks, new_objective))

    stay, no = _Trial(jnp.zeros_like(clear), now.path, old, posed.slacks, objective), jnp.array(False)
    start, shortest = (
        _Attempt(longest * direction.change, longest, no, no, stay),
        _SHORTEST * jnp.minimum(usual, trusted),
    )
    end = loop_while(lambda state: ~state.is_accepted & (state.length > shortest), attempt, start, now.costates)
    length, path, values, slacks, new_objective = where(end.is_accepted, end.last, stay)

    y, dy = posed.multipliers, direction.multipliers
    moved = y + dy * jnp.where(posed.has_slack & (length <= clear), posed.longest(y, dy, margin), length)
    duals = (
        now.costates + length * direction.costates,
        jnp.where(posed.has_slack, jnp.maximum(moved, margin * y), moved),
    )
    costates, multipliers = where(length > 0, duals, (now.costates, y))
    enters = (violation > _FEASIBLE) & (new_objective >= objective - violation**2)
    entered = jnp.concatenate([jnp.stack([violation, objective])[None], now.filter[:-1]])
    least = _least_damping(now, direction.damping, length < _SHORT * usual, length < longest)
    if not posed.problem.is_exact:
        left_out = _left_out(now.path, posed, direction.change, costates, multipliers)
        least = jnp.where(length > _SHORT * usual, left_out, jnp.maximum(least, left_out))
    return now._replace(
        path=path,
        values=values,
        slacks=slacks,
        costates=costates,
        multipliers=multipliers,
        filter=jnp.where(length == 0, jnp.inf, jnp.where(enters, entered, now.filter)),
        damping=direction.damping,
        least_damping=least,
    ), length


def _measures(posed: Subproblem, values: Values, slacks: Array) -> tuple[Array, Array]:
    """Return the violation, and the objective with its barrier, as fractions of their scales."""
    defects, rows = posed.errors(values, slacks)
    violation = jnp.where(posed.is_restoring, 0, defects.sum() + jnp.sum(posed.weights * rows))
    barrier = posed.mu * jnp.where(posed.has_slack, jnp.log(or_one(slacks) / posed.scales.rows), 0).sum()
    return violation, (posed.objective(values, slacks) - barrier) / posed.whole_cost


def _corrected(posed: Subproblem, direction: Direction, length: Array, reached: Values) -> Array:
    """Return the step with a second-order correction, which undoes what the linear model did not foresee."""
    defects, rows = _unforeseen(posed, change := length * direction.change, reached)
    forces = posed.model.forces(0 * defects, direction.stiffness * rows)
    return change + riccati.solve(direction.factors, forces, defects)[0]


def _unforeseen(posed: Subproblem, change: Array, reached: Values) -> tuple[Array, Array]:
    model, is_linear = posed.model, posed.kinds.is_bound
    rows = jnp.where(is_linear, 0, reached.rows - model.values.rows - model.along(change))
    return reached.defects - model.values.defects - model.on_defects(change), rows


def _left_out(path: Path, posed: Subproblem, change: Array, costates: Array, multipliers: Array) -> Array:
    """Return a damping that stands in for the curvature along `change` that the cost's Hessian lacks.

    Where the multipliers are large, as at saturation, steps without it overshoot for ever. Half of it is enough.
    """
    scaled, y = change / posed.scales.variables[None], jnp.where(posed.kinds.is_excess, 0, multipliers)
    stretch = _PROBE / or_one(jnp.abs(scaled).max())
    probed, values = posed.problem.moved(path, stretch * change, 0 * stretch)
    m = path.inputs.shape[1]  # the bounds may have clipped the inputs
    defects, rows = _unforeseen(posed, (stretch * change).at[:-1, :m].set(probed.inputs - path.inputs), values)
    half = jnp.sum(costates * defects) + jnp.sum(y * rows)
    return jnp.where(half > 0, half, 0) / or_one(posed.cost * jnp.sum((stretch * scaled) ** 2))


def _least_damping(now: Iterate, damping: Array, is_short: Array, is_cut: Array) -> Array:
    """A short step raises it tenfold, and others lower it. Restoration changes it more gently, as Marquardt does."""
    eased = jnp.where(now.least_damping > RAISED_DAMPING / 10, now.least_damping / 10, 0)
    eased = jnp.where(now.goal > 0, jnp.where(is_cut, 2 * damping, now.least_damping / 5), eased)
    return jnp.where(is_short, jnp.maximum(10 * damping, RAISED_DAMPING), eased)
