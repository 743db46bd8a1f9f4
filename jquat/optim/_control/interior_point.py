"""The iteration: a primal-dual interior-point method with a filter, after Wächter and Biegler (2006)."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.iteration import loop_while
from jquat.optim._control import barrier, convergence, direction, line_search, restoration, saddles, subproblem
from jquat.optim._control.iterate import Iterate
from jquat.optim._control.model import Model, Values
from jquat.optim._control.scales import Scales
from jquat.optim._control.transcription import Kinds, Path, Transcription
from jquat.optim._status import Status

_FIRST_SOFTENING = 1e-4  # with no inequality, the barrier only softens the rows, and a linear problem needs them stiff


def solve(problem: Transcription, kinds: Kinds, first: Iterate, max_steps: Array, verbose: bool) -> Iterate:
    def advance(now: Iterate) -> Iterate:
        now, posed = subproblem.pose(problem, kinds, now, _model(problem, now))
        step = direction.newton(now, posed)
        now, length = line_search.search(now, posed, step)
        now = now._replace(gains=step.factors.gains, steps=now.steps + 1, warm_barrier=0 * length)
        if verbose:
            cost, violation = kinds.cost(now.values), kinds.violation(now.values)
            jax.debug.callback(_log, now.steps, cost, violation, now.barrier, now.damping, length, now.goal)
        now = convergence.test(now, posed, step)
        now = saddles.leave(now, posed, step) if problem.is_exact else now._replace(is_stale=jnp.array(False))
        now = barrier.lower(now, posed, step, length)
        return restoration.switch(start, now, posed, step, length)

    def unfinished(now: Iterate) -> Array:
        return (now.status == Status.MAX_STEPS) & (now.steps < jnp.maximum(max_steps, 1))

    start = cold_start(problem, kinds, first.path)
    return loop_while(unfinished, advance, first, first.path.inputs)


def _model(problem: Transcription, now: Iterate) -> Model:
    """Restoration leaves out the cost. It starts as Gauss and Newton would, with no curvature of the constraints."""
    weight = (now.goal == 0).astype(now.goal.dtype)
    curved = jnp.where(now.barrier < subproblem.FIRST_BARRIER, 1, weight)
    return problem.model(now.path, weight, curved * now.costates, curved * now.multipliers)


def _log(step: int, cost: float, violation: float, barrier: float, damping: float, length: float, goal: float) -> None:
    numbers = f"violation {violation:7.1e}  barrier {barrier:7.1e}  damping {damping:7.1e}  length {length:7.1e}"
    print(f"step {step:3}  cost {cost:<14.8g} {numbers}" + "  restoring" * bool(goal))


def cold_start(problem: Transcription, kinds: Kinds, guess: Path) -> Iterate:
    (horizon, m), n = guess.inputs.shape, len(problem.is_free)
    zeros = partial(jnp.zeros, dtype=guess.inputs.dtype)
    zero, rows, variables = zeros(()), zeros(len(kinds.is_bound)), zeros(m + n)
    return Iterate(
        path=guess,
        values=Values(zero, zeros((horizon, n)), rows),
        costates=zeros((horizon, n)),
        multipliers=rows,
        slacks=rows,
        gains=zeros((horizon, m, n)),
        scales=Scales(variables, variables, rows, zero, variables, variables),
        is_stale=jnp.array(True),
        filter=zeros((line_search.FILTER_SIZE, 2)),
        barrier=jnp.where(kinds.is_equality.all(), zero + _FIRST_SOFTENING, subproblem.FIRST_BARRIER),
        warm_barrier=zero,
        damping=zero,
        least_damping=zero,
        goal=zero,
        jams=jnp.int32(0),
        is_cautious=jnp.array(False),
        nudged_at=zero + jnp.inf,
        steps=jnp.int32(0),
        status=jnp.int32(Status.MAX_STEPS),
    )
