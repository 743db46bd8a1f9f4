"""`converged` is true at a local minimum, and nowhere else."""

from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jquat as jq
from benchmarks import solver_problems, solvers
from tests.optim.test_solvers import each_solver
from tests.support import ONE, assert_close, assert_same_rotation, quats, scipy_of


@pytest.mark.slow
@pytest.mark.parametrize("group", solver_problems.GROUPS)
def test_as_many_solved_as_by_scipy_and_no_false_claim(group):
    counts = sum((solvers.count(family, 24, 0) for family in solver_problems.GROUPS[group].values()), Counter())
    for solver, dtype in solvers.OURS:
        assert counts[f"{solver}, {dtype}", "false claims"] == 0, (solver, dtype)
    assert counts["least_squares, float64", "solved"] >= counts["MINPACK, float64", "solved"]
    assert counts["minimize, float64", "solved"] >= counts["BFGS, float64", "solved"]


@each_solver
@pytest.mark.slow
def test_a_start_that_is_exactly_half_a_turn_off(solve, dtype):
    def fit(seen):
        return solve(lambda q, seen: jq.rotate(q, dtype(np.eye(3))) - seen, dtype(ONE), True, seen)

    solution = jax.jit(jax.vmap(fit))(dtype([np.diag(2 * axis - 1) for axis in np.eye(3)]))
    assert solution.converged.all()
    assert_same_rotation(solution.x, np.eye(4)[1:])


SADDLES = {  # the residuals, which are stationary at zero, and the least cost
    "a product": (lambda x: x[:1] * x[1:] - 1, 0),
    "a maximum": (lambda x: x * x - 1, 0),
    "a ridge": (lambda x: jnp.stack([x[0] - 1, jnp.cos(x[1])]), 0),
    "an inflection": (lambda x: jnp.stack([x[0], 1 + x[1] ** 3]), 0),
    "the other inflection": (lambda x: jnp.stack([x[0], 1 - x[1] ** 3]), 0),
    "a weak saddle": (lambda x: jnp.stack([x[0], x[1], 0.6 - x[1] ** 2]), 0.175),
    "a minimum": (lambda x: x * x + 1, 1),
}


@each_solver
@pytest.mark.slow
def test_a_stationary_start_in_any_units(solve, dtype):
    branches = [lambda x, f=f: jnp.pad(f(x), (0, 3 - len(f(x)))) for f, _ in SADDLES.values()]
    units = dtype(10.0 ** np.array([[0, 0], [6, 6], [-6, -6], [6, -6], [-6, 6], [3, 0], [0, -3]]))
    run = jax.jit(
        jax.vmap(lambda i, u: solve(lambda x, _: jax.lax.switch(i, branches, x / u), 0 * u, False), (None, 0))
    )
    for i, (name, (_, least)) in enumerate(SADDLES.items()):
        solution = run(i, units)
        assert solution.converged.all(), name
        assert_close(solution.cost, least)


@each_solver
@pytest.mark.slow
def test_a_maximum_is_not_claimed_for_want_of_steps(solve, rng):
    def fit(y, max_steps):
        return solve(lambda p, _: jq.pose.apply(p, y) + y, np.eye(7)[3], "pose", max_steps=max_steps)

    clouds, run = rng.normal(size=(40, 6, 3)), jax.jit(jax.vmap(fit, (0, None)))
    clouds -= clouds.mean(1, keepdims=True)
    least = 2 * np.linalg.eigvalsh(clouds.mT @ clouds)[:, 0]  # after a half turn about the shortest axis
    for max_steps in 0, 1, 2, 5, 256, None:
        solution = run(clouds, max_steps)
        assert_close(np.where(solution.converged, solution.cost, least), least, atol=1e-8)
    assert solution.converged.all()


@each_solver
@pytest.mark.slow
def test_a_plateau_is_left_or_not_claimed(solve):
    t = np.linspace(0, 1, 50, dtype="f4")

    def bump(x):
        return x[0] * jnp.exp(-20 * (t - x[1]) ** 2)

    def fit(centre):
        return solve(lambda x, _: bump(x) - bump(np.float32([1, 0.5])), jnp.append(np.float32(1), centre), False)

    fits = jax.jit(jax.vmap(fit))(np.float32([2, 3, 6, -1, 1.5, -40]))
    assert_close(fits.x[fits.converged, 1], 0.5, atol=1e-4)
    assert fits.converged.sum() >= 2
    steps = jax.jit(jax.vmap(lambda x: solve(lambda x, _: jnp.tanh(x) - 0.5, x, False)))(np.float32([5, 10, -10, 100]))
    assert steps.converged.all()
    assert_close(steps.x, np.arctanh(0.5))


@pytest.mark.slow
def test_a_well_is_found_and_a_hinge_is_a_minimum():
    def run(start, centre, hinge):
        def loss(x, _):
            return jnp.where(hinge, jnp.maximum(centre - x, 0) ** 2, -jnp.exp(-((x - centre) ** 2)))

        return jq.optim.minimize(loss, start, False)

    solution = jax.vmap(run)(np.float32([11, 30, 1, 0, 1e9]), np.float32([0, 0, 1e5, 1, 1]), np.arange(5) > 2)
    assert solution.status.tolist() == [0, 0, jq.optim.Status.STALLED, 0, 0]
    assert_close(solution.cost, [-1, -1, 0, 0, 0])
    assert "flat" in jq.optim.explain(jax.tree.map(lambda x: x[2], solution))
    assert jq.optim.explain(solution) == "Of 5: 4 CONVERGED, 1 STALLED."


@each_solver
@pytest.mark.slow
def test_a_maximum_beside_a_constant_and_an_item_that_is_masked(solve):
    fit = jax.vmap(lambda mask: solve(lambda x, _: mask * jnp.append(x * x - 1, 250), np.float32(0), False))
    solution = fit(np.float32([1, 0]))
    assert solution.converged.all()
    assert_close(np.abs(solution.x), [1, 0], atol=1e-2)


@each_solver
@pytest.mark.slow
def test_the_derivative_is_the_minimums_beside_a_large_constant_and_nan_before_it(solve):
    def fit(a, max_steps):
        def residual(x, _):
            return jnp.stack([10 * (x[1] - x[0] ** 2), a - x[0], 1e4 + 0 * a])

        solution = solve(residual, np.float32([-1.2, 1]), False, max_steps=max_steps)
        return solution.x, solution

    slope = jax.jit(jax.jacfwd(fit, has_aux=True))
    assert_close(slope(np.float32(1), 256)[0], [1, 2], atol=1e-3)
    early, solution = slope(np.float32(1), 2)
    assert solution.status == jq.optim.Status.MAX_STEPS
    assert np.isnan(early).all()
    assert np.isfinite(solution.x).all()


@pytest.mark.slow
def test_a_quadratic_makes_no_nan_on_the_way():
    with jax.debug_nans(), jax.disable_jit(), jax.numpy_dtype_promotion("standard"):
        assert jq.optim.minimize(lambda x, _: jnp.sum((x - 1) ** 2), np.zeros(2), False).converged
        callbacks = lambda x, u, t: x + u, lambda x, u, t: u @ u + x @ x
        assert jq.optim.trajectory(*callbacks, np.ones(1), np.zeros((2, 1)), False).converged


@each_solver
def test_a_trial_that_gives_nan_is_shortened(solve, dtype):
    solution = solve(lambda x, _: jnp.log(x), dtype(10), False)
    assert solution.converged
    assert solution.steps <= 20
    assert_close(solution.x, 1)


@each_solver
@pytest.mark.slow
@pytest.mark.parametrize("residual", [lambda x: jnp.where(x > 1, jnp.nan, x - 2), lambda x: 1 + 1 / (1 + x * x)])
def test_a_slope_that_ends_in_nan_or_never_ends_is_no_minimum(solve, residual, dtype):
    assert not solve(lambda x, _: residual(x), dtype(0.5), False).converged


def test_a_loss_with_no_lower_bound(dtype):
    solution = jax.vmap(
        lambda c: jq.optim.minimize(lambda x, _: x[0] ** 2 - c[0] * x[1] ** 2 - c[1] * x[1], 0 * c, False)
    )
    assert not solution(dtype(np.eye(2))).converged.any()


def test_rosenbrock():
    solution = jq.optim.least_squares(solver_problems.CLASSIC["Rosenbrock"].residual, np.array([-1.2, 1]), False)
    assert solution.converged
    assert solution.steps <= 25
    assert_close(solution.x, 1)


def test_a_linear_problem_takes_at_most_five_steps(dtype, rng):
    matrices = rng.normal(size=(100, 50, 5)) * 10 ** rng.uniform(-6, 6, (100, 1, 5))
    matrices[50:, :, 1] = matrices[50:, :, 0] * (1 + 0.01 * rng.normal(size=(50, 50)))
    truth = rng.normal(size=(100, 5)) / np.linalg.norm(matrices, axis=1)
    y = np.einsum("bij,bj->bi", matrices, truth) + rng.choice([0, 1e-3, 1], (100, 1)) * rng.normal(size=(100, 50))
    starts = truth * rng.choice([0, -1, 1e3], (100, 1))
    fit = jax.jit(jax.vmap(lambda a, y, x: jq.optim.least_squares(lambda x, _: a @ x - y, x, False)))
    solution = fit(dtype(matrices), dtype(y), dtype(starts))
    assert solution.converged.all()
    assert solution.steps.max() <= 5
    unit = matrices / np.linalg.norm(matrices, axis=1, keepdims=True)
    best = np.einsum("bij,bj->bi", unit @ np.linalg.pinv(unit), y)
    assert_close(dtype(np.einsum("bij,bj->bi", matrices, solution.x)), best, atol=np.finfo(dtype).eps ** 0.5)


@pytest.mark.slow
def test_three_thousand_unknowns(dtype, rng):
    measured = dtype(quats(rng, 1) + 0.1 * rng.normal(size=(1000, 4)))

    def loss(q, _):
        return jq.distance_sq(q, measured).sum() + 3 * jq.distance_sq(q[1:], q[:-1]).sum()

    solution = jq.optim.minimize(loss, jq.identity(1000, dtype), True)
    assert solution.converged
    q, pull = scipy_of(solution.x), np.zeros((1001, 3))
    pull[1:-1] = 3 * (q[:-1].inv() * q[1:]).as_rotvec()
    tolerance = 13 * np.finfo(dtype).eps ** 0.5  # a minimum is placed to about √eps, and the curvature is up to 13
    assert_close(dtype((q.inv() * scipy_of(measured)).as_rotvec()), -np.diff(pull, axis=0), atol=tolerance)
