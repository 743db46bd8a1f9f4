"""Lowering the barrier. The scales and the filter start afresh with it, so that the filter compares like with like."""

import jax.numpy as jnp
from jax import Array

from jquat.optim._control.iterate import Direction, Iterate
from jquat.optim._control.subproblem import Subproblem

LAST_RESTORING = 1e-6  # the dynamics then give way by about 1e-4 of what the rows do
# As in Wächter and Biegler (2006), section 2.1: a subproblem is solved when its error is a few times the barrier.
_SOLVED, _FALL, _POWER = 3, 0.2, 1.5
_FULL_STEP, _LIGHT_DAMPING = 0.9, 1e-3  # signs that Newton's method is working
_NEWTON_FALL = 0.02  # while it is. Without this a solve takes half as many steps again
_LAG = 0.1  # of the decrement, most of which only made up for the barrier's last fall
_FASTEST_FALL, _WITHOUT_SLACKS = 1e-3, 1e-6  # with no inequality, the barrier only softens the rows
_LEAST = {4: 1e-30, 8: 1e-100}  # by the dtype's bytes, and well inside its range
_SETTLED, _SLOW = 1e-3, 0.01  # restoration has settled if it expects, or makes, less gain than these
_OUTGROWN_SPAN, _OUTGROWN_COST = 2, 10  # times their scales, which are then measured again


def lower(now: Iterate, posed: Subproblem, direction: Direction, length: Array) -> Iterate:
    barrier, old, decrement = now.barrier, posed.model.values, direction.decrement / posed.whole_cost
    gap = jnp.where(posed.has_slack, jnp.abs(posed.slacks * posed.multipliers - posed.mu), 0).max(initial=0)
    error = jnp.stack([posed.worst(old, posed.slacks), jnp.sqrt(decrement), gap / posed.cost]).max()
    lowered = jnp.where(error <= _SOLVED * barrier, jnp.minimum(_FALL * barrier, barrier**_POWER), barrier)
    is_working = (length > _FULL_STEP) & (direction.damping <= _LIGHT_DAMPING) & ~now.is_cautious
    lowered = jnp.where(
        is_working, jnp.minimum(lowered, _NEWTON_FALL * jnp.maximum(_LAG * decrement, barrier)), lowered
    )
    lowered = jnp.maximum(lowered, _FASTEST_FALL * barrier)
    lowered = jnp.maximum(
        jnp.where(is_working & ~posed.has_slack.any(), _WITHOUT_SLACKS * barrier, lowered),
        _LEAST[barrier.dtype.itemsize],
    )

    is_slow = posed.objective(now.values, now.slacks) > (1 - _SLOW) * posed.objective(old, posed.slacks)
    is_settled = (decrement < _SETTLED) | (is_slow & (length > _FULL_STEP))
    restoring = jnp.where(is_settled, jnp.maximum(_FALL * barrier, LAST_RESTORING), barrier)
    lowered = jnp.where(posed.is_restoring, restoring, lowered)

    variables, slopes = posed.scales.variables, posed.slopes.mean(0)
    is_outgrown = (posed.sizes.spans > _OUTGROWN_SPAN * variables) | (slopes * variables > _OUTGROWN_COST * posed.cost)
    return now._replace(barrier=lowered, is_stale=now.is_stale | (lowered < barrier) | is_outgrown.any())
