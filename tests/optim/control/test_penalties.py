"""Penalties, against the same problems with slack inputs."""

import casadi
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jquat.optim import trajectory
from tests.optim.control.problems import drift, integrator
from tests.support import assert_close, central_difference

pytestmark = pytest.mark.slow
START, GOAL, PRICES = np.array([-1, 0.1, 1.5, 0]), np.array([1.0, 0, 0, 0]), 10.0 ** np.arange(7)


def passing(price, limit, is_hard=False):
    """A point mass passes a round obstacle, which it cannot miss if `limit` is low, and should end beyond x = 0.9."""

    def intrusion(x, *_):
        return 0.25 - x[:2] @ x[:2]

    def shortfall(x):
        return 0.9 - x[0]

    hard = {"inequality": intrusion, "final_inequality": shortfall}
    soft = {"penalty": lambda x, u, t: price * intrusion(x), "final_penalty": lambda x: price * shortfall(x)}
    start, goal, guess = (x.astype(price.dtype) for x in (START, GOAL, np.zeros((15, 2))))
    return trajectory(
        integrator(0.1),
        lambda x, u, t: (x - goal) @ (x - goal) + u @ u,
        *(start, guess, "vector"),
        bounds=(-limit, limit),
        **(hard if is_hard else soft),
    )


def by_ipopt(price, limit, guess):
    problem = casadi.Opti()
    inputs, slacks, x, cost = problem.variable(15, 2), problem.variable(16), casadi.DM(START), 0
    for t in range(15):
        u = inputs[t, :].T
        problem.subject_to(0.25 - casadi.sumsqr(x[:2]) <= slacks[t])
        cost += casadi.sumsqr(x - GOAL) + casadi.sumsqr(u)
        x = casadi.vertcat(x[:2] + 0.1 * x[2:] + 0.005 * u, x[2:] + 0.1 * u)
    problem.subject_to([0.9 - x[0] <= slacks[15], slacks >= 0, problem.bounded(-limit, casadi.vec(inputs), limit)])
    problem.minimize(cost + price * casadi.sum1(slacks))
    problem.set_initial(inputs, guess)
    options = {"print_level": 0, "sb": "yes", "bound_relax_factor": 0, "tol": 1e-12, "mu_init": 1e-3}
    problem.solver("ipopt", {"print_time": False, "expand": True}, options)
    solution = problem.solve()
    return solution.value(inputs), solution.value(problem.f)


@pytest.mark.parametrize("limit", [20.0, 1.0])
def test_the_plan_is_ipopts_at_any_price(limit, dtype):
    plan = jax.device_get(jax.jit(jax.vmap(passing, (0, None)))(dtype(PRICES), dtype(limit)))
    assert plan.converged.all()
    assert plan.violation.max() < 1e-5
    assert 0 <= plan.multipliers.penalty.min() <= plan.multipliers.penalty.max() <= 1
    for price, inputs, cost in zip(PRICES, plan.inputs, plan.cost, strict=True):
        expected, least = by_ipopt(price, limit, inputs)
        assert_close(inputs, expected, atol=1e-2 if dtype == np.float32 else 1e-5)
        # The price multiplies the rounding of each row that is at its kink.
        assert_close(cost, least, atol=1e-5 * least + 16 * price * np.finfo(dtype).eps)


def test_a_price_above_the_multiplier_gives_the_hard_constraints_plan(dtype):
    hard = passing(dtype(1), 20.0, is_hard=True)
    most = max(hard.multipliers.inequality.max(), hard.multipliers.final_inequality.max())
    soft = jax.jit(jax.vmap(passing, (0, None)))(most * dtype([0.5, 1.1, 1e3]), dtype(20))
    differences = np.abs(soft.inputs - hard.inputs[None]).max((1, 2))
    assert differences[0] > 0.1
    assert differences[1:].max() < (1e-2 if dtype == np.float32 else 1e-5)


def test_an_absolute_value_shrinks_each_input_and_has_its_derivative(dtype):
    wanted = np.array([-2, -0.5, 0.2, 3], dtype)

    def inputs(price):
        def cost(x, u, t):
            return (u[0] - jnp.asarray(wanted)[t]) ** 2 / 2

        return drift(dtype, cost, 4, penalty=lambda x, u, t: (price * u, -price * u)).inputs[:, 0]

    values, slopes = jax.jvp(inputs, [dtype(1)], [dtype(1)])
    assert_close(values, [-1, 0, 0, 2], atol=1e-4)
    assert_close(slopes, [1, 0, 0, -1], atol=1e-4)


def test_the_derivative_with_rows_on_either_side_of_their_kinks():
    def flat(p):
        plan = passing(*p)
        return jnp.append(plan.inputs.ravel(), plan.cost)

    p = np.array([30.0, 2.0])
    assert_close(jax.jit(jax.jacrev(flat))(p), central_difference(jax.jit(flat), p, 1e-4), atol=1e-5)
