"""What `trajectory` returns."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.errors import BadType, naming_errors


class Constraints(NamedTuple):
    """One array for each argument that constrains a plan. A callback's leaves are flattened into rows.

    Attributes:
        dynamics: `(T, n)`. As residuals, `minus(dynamics(x, u, t), next x)`, flat. As multipliers, the costates: the
            gradient of the cost to go in the next state.
        bounds: `(T, m)`. The residuals are zero. A multiplier is positive at the high bound, and negative at the low.
        equality: `(T, rows)`. A multiplier is y in the Lagrangian, cost + Σ y · row.
        inequality: `(T, rows)`.
        penalty: `(T, rows)`. A multiplier is from 0, where the row is negative, to 1, where it is positive.
        final_equality: `(rows,)`.
        final_inequality: `(rows,)`.
        final_penalty: `(rows,)`.
    """

    dynamics: Array
    bounds: Array
    equality: Array
    inequality: Array
    penalty: Array
    final_equality: Array
    final_inequality: Array
    final_penalty: Array


class Memory(NamedTuple):
    """What a warm start needs besides the states, the inputs and the multipliers."""

    inputs: Array  # of the last plan that was sound
    soundness: Array  # zero if the path is of no use as a guess
    variables: Array  # the scales
    curvatures: Array
    cost: Array  # zero if the next solve starts cold
    barrier: Array
    warm_barrier: Array
    damping: Array
    least_damping: Array


class Plan(NamedTuple):
    """What [`trajectory`][jquat.optim.trajectory] found.

    Attributes:
        states: The T + 1 states, with time first in each leaf.
        inputs: `(T, m)`.
        gains: `(T, m, n)`. Near the plan, the best input is `inputs[t] + gains[t] @ δ`, for the flat tangent
            `δ = minus(x, states[t])`.
        cost: The sum of the costs.
        violation: The most by which a constraint or the dynamics fails, in its own unit.
        steps: How many times the derivatives were evaluated.
        converged: Whether `status` is `Status.CONVERGED`.
        status: Why it stopped, as a [`Status`][jquat.optim.Status]. [`explain`][jquat.optim.explain] puts it in words.
        residuals: The value of each constraint, as [`Constraints`][jquat.optim.Constraints].
        multipliers: Their multipliers, likewise.
        memory: The solver's own notes for a warm start.
    """

    states: Any
    inputs: Array
    gains: Array
    cost: Array
    violation: Array
    steps: Array
    converged: Array
    status: Array
    residuals: Constraints
    multipliers: Constraints
    memory: Memory


@naming_errors
def shift(plan: Plan) -> Plan:
    """Return `plan` one step later, as the initial guess for the next tick of a receding horizon.

    Each series, such as the inputs `(T, m)`, drops its first step and repeats its last.

    Examples:
        >>> glide, cost = lambda x, u, t: x + u, lambda x, u, t: (u[0] - t) ** 2
        >>> jq.optim.shift(jq.optim.trajectory(glide, cost, jnp.zeros(1), jnp.zeros((3, 1)), "vector")).inputs[:, 0]
        Array([1., 2., 2.], dtype=float32)
    """
    if not isinstance(plan, Plan):
        raise BadType(f"plan is a {type(plan).__name__}, but needs a Plan")
    axis = jnp.ndim(plan.status)

    def later(series: Array) -> Array:
        parts = (jax.lax.slice_in_dim(series, start, None, axis=axis) for start in (1, -1))
        return jnp.concatenate(list(parts), axis)

    def later_steps(constraints: Constraints) -> Constraints:
        return Constraints(*(x if name.startswith("final") else later(x) for name, x in constraints._asdict().items()))

    return plan._replace(
        states=jax.tree.map(later, plan.states),
        inputs=later(plan.inputs),
        gains=later(plan.gains),
        residuals=later_steps(plan.residuals),
        multipliers=later_steps(plan.multipliers),
        memory=plan.memory._replace(inputs=later(plan.memory.inputs)),
    )
