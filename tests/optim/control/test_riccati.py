import jax
import numpy as np
import pytest
from scipy.linalg import block_diag

from jquat.optim._control import riccati
from tests.support import assert_close


def random_problem(rng, horizon, m, n):
    roots = rng.normal(size=(horizon + 1, m + n + 1, 2 * (m + n + 1)))
    costs = roots @ roots.swapaxes(1, 2)
    last_row = np.broadcast_to(np.eye(m + n + 1)[-1], (horizon, 1, m + n + 1))
    dynamics = np.concatenate([rng.normal(size=(horizon, n, m + n + 1)) / n**0.5, last_row], 1)
    return riccati.Quadratic(costs[:-1], dynamics, costs[-1, m:, m:])


def by_one_linear_system(problem, free):
    """The unknowns are u and x at each step, and the last x."""
    horizon, n = len(problem.costs), len(free)
    size = problem.costs.shape[1] - 1
    hessian = block_diag(*problem.costs[:, :-1, :-1], problem.final[:-1, :-1])
    gradient = np.r_[problem.costs[:, :-1, -1].ravel(), problem.final[:-1, -1]]
    states = np.eye(len(gradient))[np.r_[np.arange(horizon * size).reshape(horizon, size)[:, -n:].ravel(), -n:0]]
    rows = np.r_[np.pad(block_diag(*problem.dynamics[:, :-1, :-1]), ((0, 0), (0, n))) - states[n:], states[:n][~free]]
    offsets = np.r_[problem.dynamics[:, :-1, -1].ravel(), np.zeros((~free).sum())]
    solution = np.linalg.solve(
        np.block([[hessian, rows.T], [rows, np.zeros((len(rows),) * 2)]]), -np.r_[gradient, offsets]
    )
    z, multipliers = np.split(solution, [len(gradient)])
    return (states @ z).reshape(-1, n), z[:-n].reshape(horizon, size)[:, :-n], multipliers[: horizon * n].reshape(-1, n)


@pytest.mark.parametrize(("m", "n", "free"), [(1, 1, 0), (2, 4, 2), (10, 30, 30)])
def test_it_solves_the_conditions_of_optimality(m, n, free, rng):
    problem, free = random_problem(rng, 6, m, n), rng.permutation(n) < free
    solve = jax.jit(
        lambda problem: riccati.forward(problem, riccati.backward(problem, free, np.zeros(m + n), np.zeros(n)))
    )
    for ours, expected in zip(solve(problem), by_one_linear_system(problem, free), strict=True):
        assert_close(ours, expected, atol=1e-9)


def test_a_negative_curvature_is_noticed_and_damping_mends_it(rng):
    problem = random_problem(rng, 6, 2, 3)
    problem.costs[3, 1, 1] = -500
    convex = jax.jit(lambda damping: riccati.backward(problem, np.zeros(3, bool), damping, np.zeros(3)).convex)
    assert not convex(np.zeros(5))
    assert convex(np.r_[0, 600.0, 0, 0, 0])
