import jax
import numpy as np
import pytest
from scipy.linalg import block_diag

from jquat.optim._control import riccati
from tests.support import assert_close


def random_problem(rng, horizon, m, n):
    roots = rng.normal(size=(horizon + 1, m + n, 2 * (m + n)))
    dynamics = rng.normal(size=(horizon, n, m + n)) / n**0.5
    return roots @ roots.mT, dynamics, rng.normal(size=(horizon + 1, m + n)), rng.normal(size=(horizon, n))


def factorise(hessian, dynamics, free, give):
    return riccati.factorise(hessian[:-1], hessian[-1, -len(free) :, -len(free) :], dynamics, free, give)


def by_one_linear_system(hessian, dynamics, gradient, defects, free, give):
    (horizon, n, size), count = dynamics.shape, gradient.size
    places = np.eye(count).reshape(horizon + 1, size, count)
    steps = np.pad(block_diag(*dynamics), ((0, 0), (0, size))) - places[1:, -n:].reshape(-1, count)
    rows = np.r_[steps, places[0, -n:][~free], places[-1, :-n]]  # the last step has no input
    softness = np.diag(np.pad(np.tile(give, horizon), (0, len(rows) - horizon * n)))
    right = np.pad(np.r_[gradient.ravel(), defects.ravel()], (0, len(rows) - horizon * n))
    solution = np.linalg.solve(np.block([[block_diag(*hessian), rows.T], [rows, -softness]]), -right)
    return solution[:count].reshape(gradient.shape), solution[count : count + horizon * n].reshape(horizon, n)


@pytest.mark.parametrize(
    ("m", "n", "free", "loops"), [(1, 1, 0, "cpu"), (2, 4, 2, "cpu"), (10, 30, 30, "cpu"), (1, 2, 1, "gpu")]
)
def test_it_solves_the_conditions_of_optimality_with_hard_and_soft_dynamics(m, n, free, loops, rng, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: loops)
    problem, free = random_problem(rng, 23 if loops == "gpu" else 6, m, n), rng.permutation(n) < free
    solve = jax.jit(lambda give: riccati.solve(factorise(*problem[:2], free, give), *problem[2:]))
    for give in np.zeros(n), rng.uniform(size=n):
        for ours, expected in zip(solve(give), by_one_linear_system(*problem, free, give), strict=True):
            assert_close(ours, expected, atol=1e-9)


def test_a_batch_may_mix_hard_and_soft_dynamics(rng):
    problem, free, gives = random_problem(rng, 6, 2, 3), np.zeros(3, bool), np.outer([0, 1], rng.uniform(size=3))
    solve = jax.jit(jax.vmap(lambda give: riccati.solve(factorise(*problem[:2], free, give), *problem[2:])[0]))
    assert_close(solve(gives), [by_one_linear_system(*problem, free, give)[0] for give in gives], atol=1e-9)


def test_a_negative_curvature_is_noticed(rng):
    hessian, dynamics, *_ = random_problem(rng, 6, 2, 3)
    is_convex = jax.jit(lambda hessian: factorise(hessian, dynamics, np.zeros(3, bool), jax.numpy.zeros(3)).is_convex)
    assert is_convex(hessian)
    hessian[3, 1, 1] = -500
    assert not is_convex(hessian)
