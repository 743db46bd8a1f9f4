"""The iteration: descend, and check the end by descending again from nearby, until that finds nothing lower."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import norm, or_one
from jquat._base.vectors import where
from jquat.optim._descent import lbfgs, levenberg_marquardt, saddles
from jquat.optim._descent.problem import End, Problem
from jquat.optim._status import Status

_PATIENCE = 3  # times max_steps, for a check. One that runs out confirms nothing, so it must outlast the descent
_LEAST_STEPS = 10  # a smaller max_steps counts as this, since L-BFGS needs as many to see that it has stopped
_CLEARLY = 32  # in eps, the gain for which a check may move to another point
_RUNAWAY = 1e3  # times its start, for an unknown that has lost its effect
_RETURNED = 0.1  # of the nudge. If more is left, there is a valley too narrow for the gradient to show whether it falls


def search(problem: Problem, x0: list[Array], max_steps: Array) -> End:
    chart, method = problem.chart, levenberg_marquardt if problem.like.ndim else lbfgs

    def again(state: Any) -> Any:
        best, check, _ = state  # check 0 is the first descent
        survey = method.survey(problem, best, check > 0)
        nudge = jnp.where(jnp.arange(1, len(survey.nudges) + 1, dtype="i4")[:, None] == check, survey.nudges, 0).sum(0)
        leap = saddles.across_plateau(problem, best, survey.is_flat & (check == 1))
        budget = jnp.where(check > 0, _PATIENCE * jnp.clip(max_steps, _LEAST_STEPS, 2**28), max_steps)
        end = method.descend(problem, best, jnp.where(leap.any(), leap, nudge), survey.units, budget)

        change, resolution = chart.minus(end.x, best.x), problem.resolution(best.x, best.sizes)
        is_back = norm(change / or_one(survey.units)) <= _RETURNED * norm(nudge / or_one(survey.units))
        least = jnp.where(is_back, problem.eps ** (2 / 3), _CLEARLY * problem.eps) * jnp.abs(best.cost)
        is_lower = (best.cost - end.cost > best.rounding + least) & (jnp.abs(change) > 8 * resolution).any()
        is_last = (check == len(survey.nudges)) | ((check == 1) & is_back & ~survey.is_lopsided)
        is_doubtful = survey.is_sloping | ((check == 1) & _is_plateau(problem, x0, best, survey))
        verdict = jnp.where((check == 1) | (end.status == Status.MAX_STEPS), end.status, best.status)
        verdict = jnp.where(is_doubtful, jnp.int32(Status.STALLED), verdict)
        checked = best._replace(status=jnp.where(best.status == Status.CONVERGED, verdict, best.status))

        steps = best.steps + end.steps
        found = end._replace(steps=steps, status=jnp.where(steps > max_steps, jnp.int32(Status.MAX_STEPS), end.status))
        is_exact = (end.cost <= end.rounding) & (end.status == Status.CONVERGED) & (problem.like.ndim > 0)
        is_over = (found.status == Status.MAX_STEPS) | ~jnp.isfinite(end.cost) | is_exact
        return where(is_lower | (check == 0), (found, jnp.int32(1), is_over), (checked, check + 1, is_last))

    zero, none = problem.like.sum(), jnp.int32(0)
    start = End(x0, zero, zero, chart.magnitudes(x0), chart.zero, none, none)
    end = problem.loop(lambda state: ~state[2], again, (start, none, jnp.array(False)))[0]
    status = jnp.where(jnp.isfinite(end.cost), end.status, jnp.int32(Status.NOT_FINITE))
    return end._replace(steps=jnp.minimum(end.steps, max_steps), status=status)


def _is_plateau(problem: Problem, x0: list[Array], at: End, survey: saddles.Survey) -> Array:
    """A hinge that is satisfied and a masked loss are flat too. But they cost 0, where a far well underflows to -0."""
    first, last = problem.chart.magnitudes(x0), problem.chart.magnitudes(at.x)
    is_level = (survey.is_flat & ((survey.nudges[0] == 0) | (last > 0))).all()
    has_run_away = (survey.is_flat & (last > _RUNAWAY * first) & (first > 0)).any()
    return (is_level | has_run_away) & ((at.cost != 0) | jnp.signbit(at.cost))
