"""How a plan moves with its problem: so that the conditions of optimality keep holding.

That is one more linear-quadratic problem, in which the active rows are equalities and the others are absent. The
recursion solves it with soft rows and perhaps damping, and a Krylov method removes both.
"""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from jquat._base.dense import apply, or_one
from jquat._base.implicit import implicit
from jquat._base.invalid import derivable_if, nan_unless
from jquat._base.krylov import refined
from jquat.optim._control import direction, riccati, subproblem
from jquat.optim._control.iterate import Direction, Iterate
from jquat.optim._control.model import Model
from jquat.optim._control.transcription import Kinds, Path, Transcription
from jquat.optim._status import Status


def differentiable(problem: Transcription, kinds: Kinds, end: Iterate) -> tuple[Path, Array]:
    """Return the path and the cost of `end`, with their derivatives in the arrays of `problem`."""

    def plan(problem: Transcription) -> tuple[Path, Array]:
        path, _, _, cost = implicit(_found, _conditions, _newton_step)(replace(problem, is_exact=True), kinds, end)
        is_finite = jnp.isfinite(end.values.cost + kinds.violation(end.values))
        return nan_unless(is_finite, (Path(problem.with_start(path.states), path.inputs), cost))

    return derivable_if(end.status == Status.CONVERGED, plan, problem)


def _found(_: Transcription, kinds: Kinds, end: Iterate) -> tuple[Path, Array, Array, Array]:
    return end.path, end.costates, end.multipliers, kinds.cost(end.values)


def _conditions(found: Any, problem: Transcription, *_: Any) -> Any:
    return problem.slopes(*found[:3])


def _newton_step(found: Any, changes: Any, problem: Transcription, kinds: Kinds, end: Iterate) -> Any:
    (path, costates, multipliers, _), (slopes, values), m = found, changes, end.path.inputs.shape[1]
    model, movable = problem.model(path, jnp.ones_like(end.barrier), costates, multipliers), problem.movable(path)
    fixed = jax.lax.stop_gradient(model)
    held, units = _holding_active_rows(jax.lax.stop_gradient(problem), kinds, end, fixed)

    def kept(gradient: Array, defects: Array, rows: Array) -> Any:
        return jnp.where(movable, gradient, 0), defects, jnp.where(held.stiffness > 0, rows, 0)

    def product(model: Model, change: Array, costates: Array, multipliers: Array) -> Any:
        change, costates, multipliers = kept(change, costates, multipliers)
        gradient = apply(model.hessian, change) + model.forces(costates, multipliers)
        return kept(gradient, model.on_defects(change), model.along(change))

    def roughly(gradient: Array, defects: Array, rows: Array) -> Any:
        gradient += fixed.forces(0 * defects, held.stiffness * rows)
        change, costates = riccati.solve(held.factors, -gradient, -defects)
        return change, costates, held.stiffness * (fixed.along(change) - rows)

    # JAX transposes a solve only if every leaf of its right side is linear, so that is one vector.
    right, unravel = ravel_pytree(kept(-slopes, -values.defects, -values.rows))
    solution = jax.lax.custom_linear_solve(
        lambda x: ravel_pytree(product(model, *unravel(x)))[0],
        right,
        lambda exact, b: refined(exact, lambda r: ravel_pytree(roughly(*unravel(r)))[0], b, ravel_pytree(units)[0]),
        symmetric=True,
    )
    change, *duals = unravel(solution)
    cost = values.cost + jnp.sum(costates * values.defects) + jnp.sum(multipliers * values.rows)  # the envelope theorem
    return Path(jax.vmap(problem.chart.change)(path.states, change[:, m:]), change[:-1, :m]), *duals, cost


def _holding_active_rows(problem: Transcription, kinds: Kinds, end: Iterate, model: Model) -> tuple[Direction, Any]:
    """Return a direction whose factors hold the active rows alone, and the units of its unknowns."""
    end = end._replace(is_cautious=jnp.array(True), least_damping=0 * end.damping, goal=0 * end.goal)
    _, posed = subproblem.pose(problem, kinds, end._replace(is_stale=jnp.array(False)), model)
    posed = posed._replace(mu=0 * posed.mu)
    # Without the barrier, an active row loses its slack and any other its multiplier: the indicator of Tapia (1980).
    step = direction.newton(end, posed)
    is_active = step.slacks / or_one(posed.slacks) < step.multipliers / or_one(posed.multipliers)
    is_active = jnp.where(end.multipliers > 0, is_active, step.slacks < -posed.slacks)  # the test let go of the others
    is_active &= ~kinds.is_excess & (~kinds.is_penalty | kinds.other(is_active))  # a penalty holds only at its kink
    softness = subproblem.softness(model, kinds, posed.scales, 0 * posed.slacks, posed.mu)
    held = posed._replace(is_off=posed.is_off | (posed.has_slack & ~is_active), softness=softness, slacks=0 * softness)
    variables = jnp.broadcast_to(posed.scales.variables, model.gradient.shape)
    units = variables, posed.whole_cost / variables[1:, -len(posed.give) :], posed.whole_cost / posed.scales.rows
    return direction.newton(end, held), units
