"""From a posed control problem to its `Plan`: the guess, the iteration, the derivative and the report."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import underivable
from jquat._groups.kinds import each, moving
from jquat.optim._control import convergence, derivative, guess, interior_point
from jquat.optim._control.iterate import Iterate
from jquat.optim._control.model import split
from jquat.optim._control.transcription import Path, Transcription, farthest
from jquat.optim._plan import Constraints, Plan
from jquat.optim._status import Status


@partial(jax.jit, static_argnames=["is_fed_back", "verbose"])
def planned(
    problem: Transcription,
    inputs: Array,
    states: list[Array] | None,
    max_steps: Array,
    is_fed_back: bool,
    verbose: bool,
) -> Plan:
    groups, inputs, states = list(problem.groups), *jax.lax.stop_gradient((inputs, states))
    problem = replace(problem, start=each("normalize", groups, problem.start))
    states = None if states is None else jax.vmap(lambda x: moving(groups, x))(states)
    path = guess.first_path(jax.lax.stop_gradient(problem), inputs, states)
    carried = guess.carrying(problem, path)
    constant = jax.lax.stop_gradient(carried)
    path = Path(constant.with_start(path.states), path.inputs)
    kinds = constant.kinds(path)
    end = interior_point.solve(constant, kinds, path, max_steps, verbose)
    if is_fed_back:
        end = _with_own_leaves(guess.carrying(jax.lax.stop_gradient(problem), end.path), end)

    violation = kinds.violation(end.values)
    path, cost = derivative.differentiable(carried, kinds, end)
    states = guess.carrying(problem, path).whole(path.states)
    by_argument = partial(_by_argument, problem, inputs.shape[1])
    rows = jnp.where(end.values.rows <= -farthest(cost.dtype), -jnp.inf, end.values.rows)
    residuals = by_argument(end.values.defects, rows)._replace(bounds=jnp.zeros_like(inputs))
    others = end.gains, violation, residuals, by_argument(end.costates, end.multipliers)
    gains, violation, *constraints = underivable(others, [cost])
    converged = end.status == Status.CONVERGED
    return Plan(states, path.inputs, gains, cost, violation, end.steps, converged, end.status, *constraints)


def _with_own_leaves(problem: Transcription, end: Iterate) -> Iterate:
    """The iteration kept the guess's fixed leaves. A plan has converged only if it holds with its own."""
    values, n = problem.values(end.path), len(problem.is_free)
    allowed = convergence.TOLERANCES[values.cost.dtype.itemsize].violation * problem.magnitudes(end.path)[:, -n:].max(0)
    fails = (end.status == Status.CONVERGED) & ~(jnp.abs(values.defects - end.values.defects) <= allowed[None]).all()
    return end._replace(values=values, status=jnp.where(fails, Status.STALLED, end.status))


def _by_argument(problem: Transcription, m: int, dynamics: Array, rows: Array) -> Constraints:
    equalities, inequalities = (x.size for x in problem.step.shapes[-2:])
    steps, final = split(rows, (len(dynamics), equalities + inequalities + m * len(problem.bounds)))
    equality, inequality, bounds = jnp.split(steps, [equalities, equalities + inequalities], 1)
    bounds = bounds[:, m:] - bounds[:, :m] if problem.bounds else jnp.zeros((len(dynamics), m), rows.dtype)
    return Constraints(dynamics, bounds, equality, inequality, *jnp.split(final, [problem.final.shapes[1].size]))
