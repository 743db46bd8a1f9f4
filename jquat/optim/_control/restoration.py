"""Recovering from a line search that gets nowhere.

Far from feasible, restoration minimises the violation alone, and the multipliers then start afresh. If that does not
help, a cautious second try does without refits and without the barrier's quick fall.
"""

import jax.numpy as jnp
from jax import Array

from jquat._base.vectors import where
from jquat.optim._control.iterate import Direction, Iterate
from jquat.optim._control.line_search import RAISED_DAMPING
from jquat.optim._control.subproblem import FIRST_BARRIER, Subproblem
from jquat.optim._status import Status

_JAMMED_LENGTH, _JAMMED_DAMPING = 1e-2, 1e4  # a shorter or a more damped step gets nowhere
_IDLE = 1e-3  # nor does one that moves nothing by this much of its scale
_PATIENCE = 6  # such steps in a row before restoration, and as many again before giving up
_NEARLY_FEASIBLE = 1e-4  # there is then nothing to restore
_GAIN = 0.01  # restoration ends at this fraction of the violation that began it


def switch(start: Iterate, now: Iterate, posed: Subproblem, direction: Direction, length: Array) -> Iterate:
    """Return `now`, or where a new phase begins, the iterate `start` with a new path."""
    model, worst = posed.model, posed.worst(now.values, now.slacks)
    is_finite = jnp.isfinite(model.values.cost + worst + (0 * jnp.diagonal(model.hessian, 0, 1, 2)).sum())
    is_solvable = is_finite & direction.factors.is_convex
    # Soft rows let a whole step go nowhere, if the rows cannot be met.
    is_idle = (jnp.abs(direction.change) < _IDLE * posed.scales.variables[None]).all() & (worst > _NEARLY_FEASIBLE)
    jams = jnp.where(
        (is_idle & ~posed.is_restoring) | (length < _JAMMED_LENGTH) | (direction.damping > _JAMMED_DAMPING),
        now.jams + 1,
        0,
    )
    is_jammed = ((length == 0) & (direction.damping >= RAISED_DAMPING)) | (jams >= _PATIENCE)
    begins = ~posed.is_restoring & is_jammed & (worst > _NEARLY_FEASIBLE) & is_solvable
    ends = posed.is_restoring & (posed.worst(now.values) <= now.goal)
    is_stuck = ((jams >= 2 * _PATIENCE) | ~is_solvable) & ~ends
    retries = is_stuck & ~now.is_cautious & (now.steps > 1)

    fresh = start._replace(
        path=where(retries & ~(worst <= _NEARLY_FEASIBLE), start.path, now.path),
        values=now.values,
        gains=now.gains,
        scales=where(retries, start.scales, now.scales),
        barrier=jnp.where(begins, FIRST_BARRIER, start.barrier),
        goal=jnp.where(begins, _GAIN * jnp.minimum(worst, 1), 0),
        least_damping=jnp.where(begins, RAISED_DAMPING, start.least_damping),
        is_cautious=now.is_cautious | retries,
        steps=now.steps,
    )
    failure = jnp.where(is_finite, jnp.int32(Status.STALLED), jnp.int32(Status.NOT_FINITE))
    is_running = now.status == Status.MAX_STEPS
    now = now._replace(jams=jams, status=jnp.where(is_running & is_stuck, failure, now.status))
    return where(is_running & (begins | ends | retries), fresh, now)
