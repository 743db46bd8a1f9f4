"""How a plan moves with its problem: so that the conditions of optimality keep holding.

That is one more linear-quadratic problem, with the Hessians at the plan. A row that is active is as stiff as in the
last Newton step, and any other is as slack.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from jquat._base.dense import apply
from jquat._base.implicit import implicit
from jquat._base.invalid import invalidated_whole
from jquat.optim._control import riccati
from jquat.optim._control.interior_point import Iterate
from jquat.optim._control.transcription import Expansion, Path, Transcription


def differentiable(problem: Transcription, end: Iterate) -> tuple[list[Array], Array, Array]:
    """Return the states, the inputs and the cost of `end`, with their derivatives in the arrays of `problem`."""

    def plan(problem: Transcription) -> tuple[list[Array], Array, Array]:
        path = implicit(_found, _conditions, _newton_step)(problem, end)[0]
        return path.states, path.inputs, problem.values(path).cost

    return invalidated_whole(
        jnp.isfinite(end.values.cost + end.values.defects.sum() + end.values.rows.sum()), plan, problem
    )


def _found(_: Transcription, end: Iterate) -> tuple[Path, Array, Array]:
    return end.path, end.costates, end.multipliers


def _conditions(found: Any, problem: Transcription, _: Iterate) -> tuple[Array, ...]:
    states, inputs, values = problem.slopes(*found)
    return states, inputs, values.defects, values.rows


def _newton_step(found: Any, changes: tuple[Array, ...], problem: Transcription, end: Iterate) -> Any:
    model, m = problem.expansion(*found), end.path.inputs.shape[1]
    stiffness, damping, size = end.stiffness, end.damping, end.scales
    movable = problem.movable(len(end.costates), damping.dtype)

    def product(step: tuple[Array, ...]) -> tuple[Array, ...]:
        """Apply the conditions' Jacobian, from which the multipliers of the rows have been eliminated."""
        dx, du, costates = step[0] * movable, *step[1:]
        w, states, inputs = (
            jnp.concatenate([du, dx[:-1]], 1),
            *_pulled_back(model, stiffness * model.rows_along(dx, du)),
        )
        steps = apply(model.steps.hessian, w) + apply(model.steps.dynamics.swapaxes(1, 2), costates)
        states += jnp.concatenate([steps[:, m:], apply(model.final.hessian, dx[-1])[None]]) - jnp.pad(
            costates, ((1, 0), (0, 0))
        )
        return states * movable, inputs + steps[:, :m], apply(model.steps.dynamics, w) - dx[1:]

    def solve(right: tuple[Array, ...]) -> tuple[Array, ...]:
        states, inputs, defects = (-x for x in right)
        quadratic = Expansion(
            model.values._replace(defects=defects),
            model.steps._replace(gradient=jnp.concatenate([inputs, states[:-1]], 1)),
            model.final._replace(gradient=states[-1]),
        ).quadratic(stiffness, jnp.zeros_like(stiffness))
        return riccati.forward(
            quadratic,
            riccati.backward(quadratic, problem.is_free, damping * size.damping, damping * size.start_damping),
        )

    states, inputs = _pulled_back(model, stiffness * changes[3])
    right = -(changes[0] + states) * movable, -(changes[1] + inputs), -changes[2]
    flat, unravel = ravel_pytree(right)  # JAX transposes a solve only if every leaf of its right side is linear
    forward, back = lambda x: ravel_pytree(product(unravel(x)))[0], lambda _, x: ravel_pytree(solve(unravel(x)))[0]
    dx, du, costates = unravel(jax.lax.custom_linear_solve(forward, flat, back, symmetric=True))
    path = Path(jax.vmap(problem.chart.change)(found[0].states, dx), du)
    return path, costates, stiffness * (model.rows_along(dx, du) + changes[3])


def _pulled_back(model: Expansion, forces: Array) -> tuple[Array, Array]:
    """Return the gradient of forces · rows in the states and in the inputs."""
    steps, final = (
        apply(block.rows.swapaxes(-1, -2), x) for block, x in zip(model[1:], model.split(forces), strict=True)
    )
    m = steps.shape[1] - len(final)
    return jnp.concatenate([steps[:, m:], final[None]]), steps[:, :m]
