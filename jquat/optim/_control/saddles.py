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

_CONCAVE = 1e-7, 1e-3  # within these, a damping that only makes up for the stiff rows' rounding shows nothing
_STATIONARY = 1e-6  # Newton's decrement, so near a saddle that the steps would take long to leave it
_FLAT = 0.03  # a smaller curvature, beside the cost's size, could be outweighed by the third derivative in a nudge
_NUDGE = 0.1  # of the scales
_CLEARLY = 10  # times a tolerance or a damping


def leave(now: Iterate, posed: Subproblem, direction: Direction) -> Iterate:
    """Return `now`, nudged if its model is concave, or if it is flat and a nudge to either side pays."""
    stiffness = jnp.where(posed.kinds.is_bound, 0, direction.stiffness * posed.scales.rows * posed.scales.rows)
    rounding = _CLEARLY * float(jnp.finfo(stiffness.dtype).eps) * stiffness.max(initial=0) / posed.cost
    is_concave = direction.damping > jnp.maximum(jnp.clip(rounding, *_CONCAVE), now.least_damping)
    is_trapped = is_concave & (direction.decrement < _STATIONARY * posed.whole_cost)
    objective, allowed = posed.objective(now.values, now.slacks), convergence.negligible_gain(now, posed)
    # If the last nudge led to nothing lower, another would not either.
    is_due = ((now.status != Status.MAX_STEPS) | is_trapped) & (objective < now.nudged_at - _CLEARLY * allowed)
    nudge, rows = when(is_due, lambda: _nudge(now, posed, direction), (0 * direction.change, 0 * now.slacks))

    def merit(values: Values, slacks: Array) -> Array:
        forced = jnp.sum(now.costates * (values.defects - now.values.defects))
        forced += jnp.sum(now.multipliers * (values.rows - now.values.rows))
        return jnp.where(
            posed.is_restoring, posed.objective(values, slacks), posed.objective(values, now.slacks) + forced
        )

    def side(state: Any) -> Any:
        sign, lowest, best = state
        length = sign * posed.longest(now.slacks, -sign * rows, 0.5)
        path, values = posed.problem.moved(now.path, length * nudge, 0 * sign)
        slacks = posed.fitted(values, now.slacks - length * rows)
        new = merit(values, slacks)
        return sign - 2, *where(new < lowest, (new, (path, values, slacks)), (lowest, best))

    bar, is_due = jnp.where(is_concave, jnp.inf, objective - allowed), is_due & nudge.any()
    start = jnp.ones_like(bar), bar, (now.path, now.values, now.slacks)
    _, lowest, (path, values, slacks) = loop_while(lambda state: is_due & (state[0] >= -1), side, start, now.costates)
    status, nudged_at = where(lowest < bar, (jnp.int32(Status.MAX_STEPS), objective), (now.status, now.nudged_at))
    return now._replace(
        path=path, values=values, slacks=slacks, nudged_at=nudged_at, is_stale=lowest < bar, status=status
    )


def _nudge(now: Iterate, posed: Subproblem, direction: Direction) -> tuple[Array, Array]:
    """Return a change of the flat inputs, which the later ones make up for, and its effect on the rows."""
    factors, scales, horizon = direction.factors, posed.scales.variables[None], len(now.costates)
    inputs = jnp.pad(jnp.diagonal(factors.inverses, 0, 1, 2), ((0, 1), (0, 0)))
    compliance = jnp.concatenate([inputs, jnp.pad(jnp.diagonal(factors.start)[None], ((0, horizon), (0, 0)))], 1)
    added = direction.damping * posed.cost + jnp.where(posed.has_slack.any(), posed.mu, 0)  # not the problem's own
    whole = convergence.cost_size(now, posed)
    flat = jnp.maximum(_FLAT * whole / horizon, _CLEARLY * added)
    # A model that needed damping may be concave in a direction that no single input shows.
    is_unsized = (direction.damping > 0) | (compliance / scales * _FLAT * flat / scales > _CLEARLY) | (whole == 0)
    scales = jnp.where(is_unsized, scales, posed.sizes.spans[None])
    wanted = uneven((direction.damping > 0) | (compliance * flat > scales * scales), scales.dtype) * scales
    # An inflection is approached from its convex side, so the way down from it is onward.
    is_onward = (direction.change != 0) & (direction.damping == 0)
    wanted = jnp.where(is_onward, jnp.abs(wanted) * jnp.sign(direction.change), wanted)
    nudge = riccati.solve(factors, wanted / or_one(compliance), 0 * now.costates)[0]
    nudge *= _NUDGE / or_one(jnp.abs(nudge / posed.scales.variables[None]).max())
    return nudge, posed.model.along(nudge)
