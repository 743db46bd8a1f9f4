"""Saying why a solver stopped, and what to try."""

from collections import Counter

import jax
import numpy as np

from jquat._arguments.errors import BadType, naming_errors
from jquat.optim._plan import Plan
from jquat.optim._solvers import Solution
from jquat.optim._status import Status

_REASONS = {
    Status.CONVERGED: "Converged to a local minimum in {steps}",
    Status.MAX_STEPS: "Stopped at max_steps, after {steps}",
    Status.INFEASIBLE: "Infeasible after {steps}: no plan nearby violates the constraints less",
    Status.STALLED: "Stalled after {steps}: no step makes progress",
    Status.NOT_FINITE: "Stopped after {steps}, at a value or a derivative that is not finite",
}
_REMEDIES = {
    Status.MAX_STEPS: "Raise max_steps or give a better guess. verbose=True shows whether it is making progress.",
    Status.INFEASIBLE: "Relax that constraint, allow more time or wider bounds, or try another guess of the states.",
    Status.STALLED: (
        "Look for a kink, as from abs, clip or a norm at zero, and for a fixed leaf that the inputs change. Or try "
        "another guess, or float64."
    ),
    Status.NOT_FINITE: (
        "Call each callback on the guess, and check that the bounds do not cross. A norm or a root has no derivative "
        "at zero."
    ),
}
_SOLUTION_REMEDIES = {
    Status.MAX_STEPS: "Raise max_steps or start nearer. The check of a minimum needs steps too.",
    Status.STALLED: "The cost is flat here, or falls without end. Start where each unknown affects it, or try float64.",
    Status.NOT_FINITE: "Call the function at the start. If it is finite there, the way down leads out of its domain.",
}


@naming_errors
def explain(result: Plan | Solution) -> str:
    """Return a few sentences on why a solver stopped, and what to try. For a batch, count each status.

    For a plan, it names the constraint that fails most, by its argument, its row and its step. Call it outside `jit`.

    Examples:
        >>> glide, effort = lambda x, u, t: x + u, lambda x, u, t: u @ u
        >>> far = dict(bounds=(-1, 1), final_equality=lambda x: x - 5)
        >>> plan = jq.optim.trajectory(glide, effort, jnp.zeros(1), jnp.zeros((3, 1)), "vector", **far)
        >>> jq.optim.explain(plan).split(". ")[1]
        'The worst constraint is row 0 of final_equality, which is -2'
    """
    if not isinstance(result, Plan | Solution):
        raise BadType(f"result is a {type(result).__name__}, but needs a Plan or a Solution")
    try:
        stateless = result._replace(states=None) if isinstance(result, Plan) else result._replace(x=None)
        result = jax.tree.map(np.asarray, stateless)  # a state may hold a PRNG key
    except jax.errors.TracerArrayConversionError:
        raise BadType("result is traced, so return it from jit or vmap first") from None
    if result.status.ndim:
        counts = Counter(Status(status).name for status in result.status.flat).most_common()
        return f"Of {result.status.size}: " + ", ".join(f"{count} {name}" for name, count in counts) + "."
    status = Status(int(result.status))
    reason = _REASONS[status].format(steps=f"{result.steps} step" + "s" * int(result.steps != 1)) + "."
    if status == Status.CONVERGED:
        return reason
    advice = [*_worst(result), _REMEDIES[status]] if isinstance(result, Plan) else [_SOLUTION_REMEDIES[status]]
    return " ".join([reason, *advice])


def _worst(plan: Plan) -> list[str]:
    """Name the first residual that is not finite, or else the one that is the plan's violation."""
    constraints = {
        name: x for name, x in plan.residuals._asdict().items() if "penalty" not in name or np.isnan(x).any()
    }
    for is_worst in (lambda x: np.isnan(x) | (x == np.inf), lambda x: (x == plan.violation) & (x > 0)):
        for name, values in constraints.items():
            for place in np.argwhere(is_worst(values if "inequality" in name else np.abs(values))):
                step = f" at step {place[0]}" * (len(place) == 2)
                return [f"The worst constraint is row {place[-1]} of {name}{step}, which is {values[*place]:.3g}."]
    return ["The constraints hold, but the cost is not finite."] * int(not np.isfinite(plan.cost))
