"""Check a claim that a plan is a local minimum, in float64 and without jquat.

The claim is false if the plan breaks a constraint, or if IPOPT finds a lower cost when it starts from the plan.
"""

from collections.abc import Callable
from typing import NamedTuple

import casadi
import numpy as np
from numpy.typing import DTypeLike

from benchmarks.published.problem import Problem, Trajectory
from benchmarks.published.solvers import Programme

VIOLATION_TOLERANCE = {"float64": 1e-6, "float32": 1e-4}
COST_TOLERANCE = {"float64": 1e-5, "float32": 1e-3}
LEAST_SIZE = 1e-2  # of a variable, or one that stays at 0 would be compared with its own rounding errors
# With its usual barrier and push away from the bounds, IPOPT would leave the plan and could end in another minimum.
STAY_CLOSE = {
    "mu_init": 1e-9,
    "bound_push": 1e-9,
    "bound_frac": 1e-9,
    "slack_bound_push": 1e-9,
    "slack_bound_frac": 1e-9,
    "bound_mult_init_method": "mu-based",
    "constr_mult_init_max": 1e20,
}


class Verdict(NamedTuple):
    is_false: bool
    violation: float  # the worst of the dynamics, constraints and bounds, as a fraction of the size of its terms
    cost: float  # of the plan
    polished_cost: float | None  # IPOPT's from the plan. If it fails, this is None and only the violation counts
    saving: float  # how much lower that is, as a fraction of the size of the cost's terms

    def __str__(self) -> str:
        polished = "fails" if self.polished_cost is None else f"gets {self.polished_cost:.9g}, saving {self.saving:.1e}"
        return f"violation {self.violation:.1e}, cost {self.cost:.9g}; from there IPOPT {polished}"


def checker(problem: Problem) -> Callable[[Trajectory, DTypeLike], Verdict]:
    """Return a function that checks a plan, to the tolerances of the dtype that it was found in."""
    programme = Programme(problem)
    polish = programme.ipopt(**STAY_CLOSE)
    sizes = casadi.SX.sym("sizes", programme.variables.numel())
    row_sizes = casadi.fabs(casadi.jacobian(programme.rows, programme.variables)) @ sizes
    evaluate = casadi.Function(
        "evaluate", [programme.variables, sizes], [programme.rows, row_sizes, programme.cost_terms]
    )

    def check(plan: Trajectory, dtype: DTypeLike) -> Verdict:
        variables, sizes = programme.pack(plan), np.maximum(programme.pack(_peaks(plan)), LEAST_SIZE)
        rows, row_sizes, cost_terms = (result.full().ravel() for result in evaluate(variables, sizes))
        broken = np.where(programme.is_equality, np.abs(rows), np.maximum(rows, 0))
        outside = np.maximum(programme.low - variables, variables - programme.high)
        violation = float(np.max(np.r_[broken / np.maximum(row_sizes, np.finfo(float).tiny), outside / sizes]))

        cost, polished = float(cost_terms.sum()), polish(plan)
        saving = float((cost - polished.cost) / np.abs(cost_terms).sum()) if polished.converged else 0.0
        name = np.dtype(dtype).name
        holds = np.isfinite(cost) and violation <= VIOLATION_TOLERANCE[name] and saving <= COST_TOLERANCE[name]
        return Verdict(not holds, violation, cost, polished.cost if polished.converged else None, saving)

    return check


def _peaks(plan: Trajectory) -> Trajectory:
    """Replace each variable by its greatest magnitude over time. Its value is no guide to its size where that is 0."""
    states, inputs = (np.broadcast_to(np.abs(x).max(axis=0), x.shape) for x in (plan.states, plan.inputs))
    return Trajectory(states, inputs, abs(plan.duration))
