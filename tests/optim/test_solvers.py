import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import optimistix as optx
import pytest
from scipy.spatial.transform import Rotation

import jquat as jq
from tests.support import ONE, assert_close, central_difference, directions, quat_of, quats, scipy_of, turn


@pytest.fixture(autouse=True)
def jax_settings():
    """Optimistix needs JAX's standard promotion."""
    with jax.enable_x64():
        yield


def by_least_squares(residual, *args, **options):
    return jq.optim.least_squares(residual, *args, **options)


def by_minimize(residual, *args, **options):
    return jq.optim.minimize(lambda x, args: jnp.sum(residual(x, args) ** 2) / 2, *args, **options)


each_solver = pytest.mark.parametrize("solve", [by_least_squares, by_minimize])


@each_solver
def test_a_far_target_is_reached_in_a_vmap_in_any_units(solve, dtype, rng):
    start, angles = quats(rng, 40), np.r_[0, np.full(39, 3.1)]
    goal = quat_of(scipy_of(start) * Rotation.from_rotvec(angles[:, None] * directions(rng, 40, 3)))

    def residual(x, args):
        moved = jq.rotate(x["q"], np.eye(3, dtype=dtype)) + x["shift"]
        return args[1] * (moved - jq.rotate(args[0], np.eye(3, dtype=dtype)) - 5)

    def run(start, goal, unit):
        return solve(residual, {"q": start, "shift": jnp.zeros((), dtype)}, {"q": True, "shift": False}, (goal, unit))

    solution = jax.jit(jax.vmap(run))(dtype(start), dtype(goal), dtype(10 ** rng.uniform(-6, 6, 40)))
    assert solution.converged.all(), solution.steps
    assert_close(jq.distance(solution.x["q"], dtype(goal)), 0, eps=256)
    assert_close(solution.x["shift"], 5, eps=256)


@each_solver
@pytest.mark.slow
def test_noisy_data_give_scipys_optimum_and_its_derivatives(solve, dtype, rng):
    source = rng.normal(size=(6, 3))
    target = scipy_of(turn([1, 2, -1])).apply(source) + 0.3 * rng.normal(size=(6, 3))
    nudge, probe = rng.normal(size=(6, 3)), rng.normal(size=3)

    def ours(s):  # once through `args`, and once through the closure
        moved = dtype(source) + s[0] * dtype(nudge)
        solution = solve(lambda q, y: jq.rotate(q, moved) - y, dtype(ONE), True, dtype(target) + s[1] * dtype(nudge))
        return jq.to_rotvec(solution.x) @ dtype(probe) + solution.cost, solution.converged

    def theirs(s):
        rotation, misfit = Rotation.align_vectors(target + s[1] * nudge, source + s[0] * nudge)
        return rotation.as_rotvec() @ probe + misfit**2 / 2

    # A cost that is not zero places its minimum to about the root of eps.
    tolerance, zero = 8 * np.finfo(dtype).eps ** 0.5, np.zeros(2)
    (value, converged), gradient = jax.jit(jax.value_and_grad(ours, has_aux=True))(dtype(zero))
    assert converged
    assert_close(value, theirs(zero), atol=tolerance)
    assert_close(gradient, central_difference(theirs, zero), atol=tolerance)


@each_solver
@pytest.mark.slow
def test_parts_of_very_different_weight_or_size(solve, rng):
    goal = np.float32(turn([0.3, 0.5, -1]))

    def run(weight, size):
        def residual(x, _):
            return jnp.hstack([jq.minus(x[0], goal), weight * (x[1] / size - 1.234)])

        solution = solve(residual, (jq.identity(), jnp.zeros(3)), (True, False))
        return jq.distance(solution.x[0], goal), solution.x[1] / size, solution.converged, solution.steps

    with jax.enable_x64(False):
        weights, sizes = np.float32([1, 30, 300, 1e3, 1e-3, 1, 1]), np.float32([1, 1, 1, 1, 1, 1e-3, 1e3])
        angles, values, converged, steps = jax.device_get(jax.jit(jax.vmap(run))(weights, sizes))
    assert converged.all(), steps
    assert_close(angles, 0, atol=1e-3)
    assert_close(values, 1.234, atol=1e-3)


@each_solver
def test_a_tiny_number_and_a_narrower_leaf(solve):
    def residual(x, size):
        return jnp.hstack([x[0] / size - 1.234, jq.minus(x[1], [1, 0, 0, 0.5]), 0.1 * x[1][3]])

    tiny = jax.jit(jax.vmap(lambda size: solve(lambda x, _: x[None] / size - 1.234, np.float32(0), False)))
    sizes = np.float32([1e-8, 1e-6, 1e6])
    assert_close(tiny(sizes).x / sizes, 1.234)
    assert jax.jit(lambda: solve(residual, (0.0, np.float32(ONE)), (False, True), 1.0))().converged


@pytest.mark.slow
def test_ill_conditioned_problems_in_float32():
    def line(slope):
        t = jnp.linspace(1000, 1002, 20)
        return jq.optim.least_squares(lambda x, _: x[0] + x[1] * t - slope * (t - 1000), jnp.zeros(2), False).x[1]

    def chain_end(anchor):
        def residual(q, _):
            return jq.minus(q, jnp.vstack([jq.from_rotvec([0, 0, anchor]), q[:-1]]))

        return jq.to_rotvec(jq.optim.least_squares(residual, jq.identity(60), True).x[-1])[2]

    def stretched(angle):  # the goal is out of reach, so J is singular and the residual's curvature decides
        def residual(q, _):
            return jq.rotate(q, [1, 0, 0]).sum(0) - 3 * jnp.array([jnp.cos(angle), jnp.sin(angle), 0])

        return jq.to_rotvec(jq.optim.least_squares(residual, jq.identity(2), True).x[0])[2]

    with jax.enable_x64(False):
        for function, at in (line, 1.0), (chain_end, 1.0), (stretched, 0.2):
            assert_close(jnp.array(jax.jit(jax.value_and_grad(function))(at)), [at, 1], atol=2e-3)


@pytest.mark.slow
def test_second_derivatives_of_the_solution(rng):
    def height(v):
        return jq.to_rotvec(jq.optim.least_squares(jq.minus, ONE, True, jq.from_rotvec(v * v)).x).sum()

    assert_close(jax.jit(jax.hessian(height))(rng.uniform(size=3)), 2 * np.eye(3), atol=1e-10)


@each_solver
def test_many_turns_from_the_start(solve):
    """A screw: the nut must turn by 20 rad, which one set of coordinates cannot reach."""

    def residual(x, _):
        q, height = x
        return jnp.hstack([10 * jq.minus(q, jq.from_rotvec([0, 0, height])), height - 20])

    solution = jax.jit(lambda: solve(residual, (ONE, 0.0), (True, False)))()
    assert solution.converged
    assert_close(jq.distance(solution.x[0], turn([0, 0, 20])), 0, atol=1e-10)


@each_solver
@pytest.mark.slow
def test_failures_show_and_spoil_no_other_item(solve):
    goals = np.array([turn([0, 1, 2]), np.nan * ONE])

    def turned(shared):
        solution = jax.vmap(lambda goal: solve(lambda q, _: jq.minus(q, jq.plus(goal, shared)), ONE, True))(goals)
        return jq.minus(solution.x[0], goals[0]).sum() + jnp.nansum(solution.cost), solution.converged

    gradient, converged = jax.jit(jax.grad(turned, has_aux=True))(np.zeros(3))
    assert converged.tolist() == [True, False]
    assert_close(gradient, 1, atol=1e-10)
    cut_short = solve(jq.minus, ONE, True, goals[0], max_steps=2)
    assert (cut_short.steps, cut_short.converged) == (2, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "solver",
    [
        optx.Dogleg(1e-9, 1e-9),
        optx.GaussNewton(1e-9, 1e-9),
        optx.BFGS(1e-9, 1e-9),
        optx.NonlinearCG(1e-9, 1e-9),
        optx.BestSoFarLeastSquares(optx.LevenbergMarquardt(1e-9, 1e-9)),
    ],
)
def test_other_solvers(solver):
    goal = jq.pose.exp([1, 2, 3, 0, 3.1, 0])
    solution = jq.optim.least_squares(jq.pose.minus, jq.pose.identity(), "pose", goal, solver=solver, max_steps=5000)
    assert solution.converged
    assert_close(jq.pose.minus(solution.x, goal), 0, atol=1e-6)


@pytest.mark.slow
def test_the_gradients_memory_does_not_grow_with_the_steps():
    def temporaries(max_steps):
        gradient = jax.jit(jax.grad(lambda q: jq.optim.least_squares(jq.minus, ONE, True, q, max_steps=max_steps).x[1]))
        return gradient.lower(ONE).compile().memory_analysis().temp_size_in_bytes

    assert temporaries(10) == temporaries(10_000)


def test_a_missing_extra_gives_one_line():
    program = "import sys, jquat; sys.modules['optimistix'] = None; jquat.optim.minimize(min, 0.0, False)"
    last = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "install the extra jquat[solve]" in last
