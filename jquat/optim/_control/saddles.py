"""Leaving a stationary point that is no minimum: a saddle, or an inflection that second derivatives cannot tell."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import or_one
from jquat._base.iteration import loop_while, when
from jquat._base.vectors import where
from jquat.optim._control import convergence, riccati
from jquat.optim._control.iterate import Direction, Iterate
from jquat.optim._control.model import Values
from jquat.optim._control.subproblem import Subproblem
from jquat.optim._control.transcription import uneven
from jquat.optim._status import Status

_CONCAVE = 1e-3  # a smaller damping may only make up for rounding
_STATIONARY = 1e-6  # Newton's decrement, near enough to a saddle that the steps would take long to leave it
_FLAT = 0.03  # a smaller curvature, beside the cost's size, could be outweighed by the third derivative in a nudge
_NUDGE = 0.1  # of the scales
_CLEARLY = 10  # times a tolerance or a damping


def leave(now: Iterate, posed: Subproblem, direction: Direction) -> Iterate:
    """Return `now`, nudged if the model is concave there, or if it is flat and a nudge to either side pays."""
    factors, scales, horizon = direction.factors, posed.scales.variables[None], len(now.costates)
    inputs = jnp.pad(jnp.diagonal(factors.inverses, 0, 1, 2), ((0, 1), (0, 0)))
    compliance = jnp.concatenate([inputs, jnp.pad(jnp.diagonal(factors.start)[None], ((0, horizon), (0, 0)))], 1)
    flat = jnp.maximum(
        _FLAT * convergence.cost_size(now, posed) / horizon,
        _CLEARLY * posed.cost * (direction.damping + now.barrier * posed.has_slack.any().astype(scales.dtype)),
    )
    flatness = compliance / scales * flat / scales
    is_flat = flatness > 1
    is_concave = direction.damping > jnp.maximum(_CONCAVE, _CLEARLY * now.least_damping)
    is_stationary = (now.status != Status.MAX_STEPS) | (
        is_concave & (direction.decrement < _STATIONARY * posed.whole_cost)
    )
    objective = posed.objective(now.values, now.slacks)
    tolerance = jnp.where(posed.is_restoring, _CONCAVE * objective, convergence.cost_tolerance(now, posed))
    # If the last nudge led to nothing lower, another would not either.
    is_due = is_stationary & is_flat.any() & (objective < now.nudged_at - _CLEARLY * tolerance)

    def merit(values: Values, slacks: Array) -> Array:
        forced = jnp.sum(now.costates * values.defects) + jnp.sum(now.multipliers * (values.rows - now.values.rows))
        return posed.objective(values, slacks) + jnp.where(posed.is_restoring, 0, forced)

    def nudged() -> Any:
        # The later inputs make up for the nudge, so that it keeps the dynamics and the active rows.
        wanted = uneven(is_flat, scales.dtype) * scales * jnp.minimum(jnp.sqrt(_FLAT * flatness), 1)
        nudge = riccati.solve(factors, wanted / or_one(compliance), 0 * now.costates)[0]
        nudge *= _NUDGE / jnp.abs(nudge / scales).max()
        rows = posed.model.along(nudge)

        def side(state: Any) -> Any:
            sign, lowest, best = state
            length = sign * posed.longest(now.slacks, -sign * rows, 0.5)
            path, values = posed.problem.moved(now.path, length * nudge, 0 * sign)
            slacks = posed.fitted(values, now.slacks - length * rows)
            new = merit(values, slacks)
            return sign - 2, *where(new < lowest, (new, (jnp.array(True), path, values, slacks)), (lowest, best))

        bar = jnp.where(is_concave, jnp.inf, merit(now.values, now.slacks) - tolerance)
        return loop_while(lambda state: state[0] >= -1, side, (jnp.ones_like(bar), bar, stay), now.costates)[2]

    stay = jnp.array(False), now.path, now.values, now.slacks
    has_left, path, values, slacks = when(is_due, nudged, stay)
    status, nudged_at = jnp.where(has_left, Status.MAX_STEPS, now.status), jnp.where(has_left, objective, now.nudged_at)
    return now._replace(path=path, values=values, slacks=slacks, nudged_at=nudged_at, is_stale=has_left, status=status)
