"""A failure explains itself."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jquat.optim import Status, explain, trajectory
from tests.optim.control.problems import cart, drift, effort


@pytest.mark.slow
def test_explain_names_the_worst_constraint_and_verbose_shows_each_step(capsys):
    @jax.jit
    def solve(waypoint, root, max_steps):
        def limits(x, u, t):  # the first state is far past the second row, and is spared
            return u[0] - 3, jnp.where(t == 0, 9, -1) + x[0], jnp.where(t == 30, jnp.sqrt(root) * waypoint - x[0], -1)

        options = {"bounds": (-1, 1), "inequality": limits, "final_equality": None}
        return cart(np.float64, **options, max_steps=max_steps, verbose=True)

    plan = solve(0.1, 1.0, 256)
    jax.effects_barrier()
    lines = capsys.readouterr().out.splitlines()
    assert explain(plan) == f"Converged to a local minimum in {plan.steps} steps."
    assert len(lines) == plan.steps
    last = re.fullmatch(r"step +\d+ +cost (\S+) +violation \S+ +barrier \S+ +damping \S+ +length \S+", lines[-1])
    assert float(last[1]) == pytest.approx(float(plan.cost), rel=1e-7)

    worst = "The worst constraint is row 2 of inequality at step 30, which is"
    assert re.match(rf"Infeasible .* {worst} 0.219\. Relax", explain(solve(0.5, 1.0, 256)))  # 0.5 - 0.75² / 2
    assert re.match(rf"Stopped at max_steps, after 1 step\. {worst}", explain(solve(0.5, 1.0, 1)))
    assert re.match(rf"Stopped after 1 step, .* not finite\. {worst} nan", explain(solve(0.5, -1.0, 256)))


def test_explain_needs_a_plan_outside_jit():
    with pytest.raises(TypeError, match="explain: result is a tuple"):
        explain(())
    with pytest.raises(TypeError, match="explain: result is traced"):
        jax.eval_shape(lambda: explain(cart(np.float64)))


@pytest.mark.slow
def test_a_minimum_at_a_kink_is_not_claimed():
    plan = drift(np.float64, lambda x, u, t: jnp.abs(u[0] - 0.3) + 0.1 * u[0] ** 2, 3)
    assert plan.status in (Status.STALLED, Status.MAX_STEPS)
    assert plan.cost < 0.9  # the guess's


def delayed(x, u, t):
    return {"x": x["x"] + x["late"], "late": x["early"], "early": u[0], "count": x["count"] + 1}


START, KINDS = (
    {"x": 1.0, "late": 0.0, "early": 0.0, "count": 0},
    {"x": "vector"} | dict.fromkeys(["late", "early", "count"], "fixed"),
)


@pytest.mark.parametrize("argument", ["cost", "inequality", "final_cost", "final_equality"])
def test_a_fixed_leaf_that_the_inputs_feed_may_not_be_judged(argument):
    options = {"cost": effort, argument: lambda x, *_: x["late"] ** 2 + 0.0 * x["count"].astype(float)}
    with pytest.raises(ValueError, match=r"trajectory: x0\['late'\] is fixed, but the dynamics compute it"):
        trajectory(delayed, x0=START, inputs=np.zeros((4, 1)), kinds=KINDS, **options)


@pytest.mark.slow
def test_a_plan_has_to_hold_with_the_fixed_leaves_that_it_returns():
    def solve(wanted):
        return trajectory(delayed, lambda x, u, t: (u[0] - wanted) ** 2, START, np.zeros((4, 1)), KINDS)

    plan = jax.vmap(solve)(np.array([0.0, 1.0]))
    assert plan.status.tolist() == [Status.CONVERGED, Status.STALLED]
    assert plan.violation.tolist() == pytest.approx([0, 1])
