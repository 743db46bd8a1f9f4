"""From a posed control problem to its `Plan`: the guess, the iteration, the derivative and the report."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._base.invalid import derivable_if, underivable
from jquat._base.iteration import one_by_one
from jquat._base.tracing import remembered
from jquat._groups.kinds import each, moving
from jquat.optim._control import convergence, derivative, guess, interior_point, warm_start
from jquat.optim._control.iterate import Iterate
from jquat.optim._control.model import split
from jquat.optim._control.transcription import Path, Transcription, farthest, row_counts
from jquat.optim._plan import Constraints, Memory, Plan
from jquat.optim._status import Status


@remembered(5, 6)
def planned(
    problem: Transcription,
    inputs: Array,
    states: list[Array] | None,
    earlier: tuple[Constraints, Memory] | None,
    max_steps: Array | None,
    is_fed_back: bool,
    verbose: bool,
) -> Plan:
    """`earlier` has what a warm start needs besides its path. With no `max_steps`, the guess is the plan."""
    groups, (inputs, states, earlier) = list(problem.groups), jax.lax.stop_gradient((inputs, states, earlier))
    problem = replace(problem, start=each("normalize", groups, problem.start))
    given = jax.lax.stop_gradient(problem)
    states = None if states is None else jax.vmap(lambda x: moving(groups, x))(states)
    if earlier is None or states is None:
        path = guess.first_path(given, inputs, states)
    else:
        path, earlier = warm_start.path_from(given, Path(states, inputs), *earlier)
    carried = guess.carrying(problem, path)
    constant = jax.lax.stop_gradient(carried)
    path = Path(constant.with_start(path.states), path.inputs)
    kinds = constant.kinds(path)
    first = interior_point.cold_start(constant, kinds, path)
    if max_steps is None:
        end = first._replace(values=constant.values(path))
    else:
        first = first if earlier is None else warm_start.resumed(first, problem, *earlier)
        end = one_by_one(partial(interior_point.solve, verbose=verbose))(constant, kinds, first, max_steps)
    if is_fed_back:
        end = _with_own_leaves(guess.carrying(given, end.path), end)

    if max_steps is None:
        found, cost = derivable_if(jnp.array(False), lambda _: (end.path, kinds.cost(end.values)), carried)
    else:
        found, cost = derivative.differentiable(carried, kinds, end)
    states = guess.carrying(problem, found).whole(found.states)
    by_argument = partial(_by_argument, problem, inputs.shape[1])
    rows = jnp.where(end.values.rows <= -farthest(cost.dtype), -jnp.inf, end.values.rows)
    residuals = by_argument(end.values.defects, rows)._replace(bounds=jnp.zeros_like(inputs))
    others = end.gains, kinds.violation(end.values), residuals, by_argument(end.costates, end.multipliers)
    gains, violation, residuals, multipliers, memory = underivable((*others, warm_start.remembered(first, end)), [cost])
    outcome = end.steps, end.status == Status.CONVERGED, end.status
    return Plan(states, found.inputs, gains, cost, violation, *outcome, residuals, multipliers, memory)


def _with_own_leaves(problem: Transcription, end: Iterate) -> Iterate:
    """The iteration kept the guess's fixed leaves. A plan has converged only if it holds with its own."""
    values, n = problem.values(end.path), len(problem.is_free)
    allowed = convergence.TOLERANCES[values.cost.dtype.itemsize].violation * problem.magnitudes(end.path)[:, -n:].max(0)
    fails = (end.status == Status.CONVERGED) & ~(jnp.abs(values.defects - end.values.defects) <= allowed[None]).all()
    return end._replace(values=values, status=jnp.where(fails, jnp.int32(Status.STALLED), end.status))


def _by_argument(problem: Transcription, m: int, dynamics: Array, rows: Array) -> Constraints:
    counts, last = row_counts(problem.step), row_counts(problem.final)
    steps, final = split(rows, (len(dynamics), sum(counts) + m * len(problem.bounds)))
    *callbacks, _, bounds = jnp.split(steps, np.cumsum(counts), 1)
    bounds = bounds[:, m:] - bounds[:, :m] if problem.bounds else jnp.zeros((len(dynamics), m), rows.dtype)
    return Constraints(dynamics, bounds, *callbacks, *jnp.split(final, np.cumsum(last))[:3])
