"""The test: whether the conditions of optimality hold, each beside the size of its own terms at its own step.

It reads the path, its model and its multipliers. No scale that steers, and no limit that is not active, can loosen it.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.dense import apply, or_one
from jquat._base.iteration import when
from jquat._base.vectors import where
from jquat.optim._control.barrier import LAST_RESTORING
from jquat.optim._control.iterate import Direction, Iterate
from jquat.optim._control.subproblem import Subproblem
from jquat.optim._status import Status, first_of

_ROUNDINGS = 8  # an error of this many times its rounding is allowed besides
_VANISHED = 1e-8  # of a number's largest span. It ends the approach to a plan that is all zeros
_SHARE = 0.03  # where a term passes through zero, it still counts as this much of its size nearby
_GROSS = 1e-3  # of a defect's largest terms so far
_LEAST_VIOLATION = 3e-3  # the fraction of restoration's objective that may be left to gain


class Tolerances(NamedTuple):
    violation: float
    gradient: float
    cost: float
    unseen: float  # of the cost, for a force on a part of the plan that the cost ignores


TOLERANCES = {4: Tolerances(1e-5, 1e-3, 1e-6, 1e-10), 8: Tolerances(1e-8, 1e-5, 1e-9, 1e-13)}  # by the dtype's bytes


def test(now: Iterate, posed: Subproblem, direction: Direction) -> Iterate:
    """Return `now`, which `direction` led to, with its status. A minimum gets the multipliers that show it."""
    model, limits, spans = posed.model, TOLERANCES[posed.mu.dtype.itemsize], _spans(now, posed)
    allowed, kinds = negligible_gain(now, posed), posed.kinds
    # Where the cost is level, multipliers of zero will do. A large barrier would hide a saddle there.
    is_level = ~model.gradient.any() & (now.values.cost == model.values.cost) & ~posed.is_restoring
    is_level &= posed.kinds.cost(now.values) == now.values.cost
    is_level &= (now.barrier <= limits.gradient) | ~posed.has_slack.any()

    def judged() -> tuple[Array, Array, Array]:
        multipliers, row_spans = posed.multipliers + direction.multipliers, model.absolute().along(spans)
        row_spans, rounding = (x + kinds.other(x) for x in (row_spans, _ROUNDINGS * posed.sizes.row_rounding))
        room = jnp.where(posed.has_slack, jnp.maximum(-now.values.rows - rounding, 0), 0)
        is_near = (room <= limits.gradient * row_spans) | posed.is_restoring  # any other row may exert no force
        held = jnp.where(posed.has_slack, jnp.where(is_near, jnp.maximum(multipliers, 0), 0), multipliers)
        held = jnp.where(kinds.is_penalty, jnp.where(kinds.other(is_near), jnp.minimum(held, 1), 1), held)
        gradient = jnp.where(posed.problem.movable(now.path), model.gradient + model.forces(now.costates, held), 0)
        is_optimal = (jnp.abs(gradient) <= _allowed_gradient(now, posed, held, limits)).all()
        is_optimal &= jnp.sum(jnp.minimum(room, row_spans) * jnp.abs(multipliers)) + direction.decrement <= allowed
        is_optimal = (is_optimal | is_level) & _is_feasible(now, posed, limits) & ~posed.is_restoring

        # Beside a saddle of the violation the gradient is small too. There the inputs hardly matter yet, and grow.
        m, effects = (
            now.path.inputs.shape[1],
            model.absolute().pulled_back(jnp.abs(now.costates), jnp.abs(held)) * spans,
        )
        is_steady = (jnp.abs(direction.change) <= _SHARE * spans)[:, :m].all() & (now.least_damping <= LAST_RESTORING)
        is_least = jnp.sum(jnp.abs(gradient) * spans) <= allowed
        is_least &= is_steady | (_SHARE * effects[:, :m].sum() > allowed)
        is_least &= posed.is_restoring & (now.barrier <= LAST_RESTORING) & (posed.worst(now.values) > now.goal)
        status = first_of({Status.CONVERGED: is_optimal, Status.INFEASIBLE: is_least, Status.MAX_STEPS: ~is_optimal})
        shown = where(is_level, (0 * now.costates, 0 * held), (now.costates, held))
        return status, *where(is_optimal, shown, (now.costates, now.multipliers))

    is_close = ((direction.decrement <= allowed) | is_level) & direction.factors.is_convex
    status, costates, multipliers = when(is_close, judged, (now.status, now.costates, now.multipliers))
    return now._replace(status=status, costates=costates, multipliers=multipliers)


def cost_size(now: Iterate, posed: Subproblem) -> Array:
    """Return how much the cost changes as each number crosses its span."""
    terms, local = posed.model.absolute(), _local(now, posed)
    return jnp.sum(posed.slopes * _spans(now, posed) + jnp.diagonal(terms.hessian, 0, 1, 2) * local * local)


def negligible_gain(now: Iterate, posed: Subproblem) -> Array:
    gain = TOLERANCES[posed.mu.dtype.itemsize].cost * cost_size(now, posed) + posed.sizes.cost_rounding
    rounding = _ROUNDINGS * jnp.sum(jnp.abs(now.costates) * posed.sizes.defect_rounding)
    return jnp.where(posed.is_restoring, _LEAST_VIOLATION * posed.objective(now.values, now.slacks) + rounding, gain)


def _spans(now: Iterate, posed: Subproblem) -> Array:
    return jnp.broadcast_to(jnp.maximum(posed.sizes.spans, _VANISHED * now.scales.largest), posed.model.gradient.shape)


def _local(now: Iterate, posed: Subproblem) -> Array:
    """Return each number's size at each step, without an offset that it keeps throughout."""
    spans = _spans(now, posed)
    return jnp.minimum(posed.sizes.magnitudes, spans) + _SHARE * spans


def _is_feasible(now: Iterate, posed: Subproblem, limits: Tolerances) -> Array:
    terms, sizes, errors = posed.model.absolute(), posed.sizes, limits.violation * _local(now, posed)
    defects = terms.arriving(errors) + _ROUNDINGS * sizes.defect_rounding
    # Nor may a path that blows up later excuse an early defect, if the state has a size of its own to go by.
    own = posed.problem.magnitudes(now.path)
    is_sized = (own[0, -len(sizes.is_noise) :] > 0) & ~sizes.is_noise
    defects = jnp.where(is_sized[None], jnp.minimum(defects, _GROSS * jax.lax.cummax(terms.arriving(own))), defects)
    rows = terms.along(errors) + _ROUNDINGS * sizes.row_rounding
    return (jnp.abs(now.values.defects) <= defects).all() & (posed.kinds.violations(now.values.rows) <= rows).all()


def _allowed_gradient(now: Iterate, posed: Subproblem, multipliers: Array, limits: Tolerances) -> Array:
    model, terms, spans, (horizon, n) = posed.model, posed.model.absolute(), _spans(now, posed), now.costates.shape
    curved, costates = apply(terms.hessian, spans), jnp.abs(now.costates)
    # A costate's terms are its changes in a step. Its whole value would let errors add up over the horizon.
    changes = terms._replace(
        dynamics=jnp.abs(model.dynamics - jnp.eye(n, len(spans.T), len(spans.T) - n, spans.dtype)[None])
    )
    # It may pass through zero, so curvature counts too: the horizon's, but not that of a large price at earlier steps.
    to_go = jax.lax.cumsum(curved[:, -n:], reverse=True)
    felt = jnp.clip(horizon * curved[:-1, -n:], to_go[1:], to_go[:1])
    forces = changes.pulled_back(costates + _SHARE * felt, jnp.abs(multipliers))
    parts = terms.gradient + curved + forces + _SHARE * model.on_next_states(costates)
    eps, usual = _ROUNDINGS * float(jnp.finfo(spans.dtype).eps), cost_size(now, posed) / (horizon * or_one(spans))
    # The recursion rounds each costate with the largest.
    floor = limits.unseen * usual + eps * model.on_next_states(usual[1:, -n:])
    return limits.gradient * parts + eps * apply(terms.hessian, posed.sizes.magnitudes) + floor
