"""What `trajectory` returns."""

from typing import Any, NamedTuple

from jax import Array


class Constraints(NamedTuple):
    """One array for each argument that constrains a plan. A callback's leaves are flattened into rows.

    Attributes:
        dynamics: `(T, n)`. As residuals, `minus(dynamics(x, u, t), next x)`, flat. As multipliers, the costates: the
            gradient of the cost to go in the next state.
        bounds: `(T, m)`. The residuals are zero. A multiplier is positive at the high bound, and negative at the low.
        equality: `(T, rows)`. A multiplier is y in the Lagrangian, cost + Σ y · row.
        inequality: `(T, rows)`.
        final_equality: `(rows,)`.
        final_inequality: `(rows,)`.
    """

    dynamics: Array
    bounds: Array
    equality: Array
    inequality: Array
    final_equality: Array
    final_inequality: Array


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
