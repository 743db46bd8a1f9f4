from functools import partial

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P
from scipy.linalg import solveh_banded
from scipy.optimize import minimize

import jquat as jq
from jquat.optim import trajectory
from tests.optim.control.problems import effort, integrator
from tests.rules.test_sharding import sharded
from tests.support import ONE, Z, assert_close, turn

cart = integrator(0.1)


def test_a_linear_quadratic_problem_has_riccatis_cost_and_gains(dtype, rng):
    count, horizon, n, m = 50, 30, 4, 2
    a, b, x0 = (
        np.eye(n) + 0.2 * rng.normal(size=(count, n, n)),
        rng.normal(size=(count, n, m)),
        rng.normal(size=(count, n)),
    )
    units, weights = 10.0 ** rng.integers(-6, 7, (count, n)), 10.0 ** rng.integers(-6, 7, count)
    guesses = rng.normal(size=(count, horizon, m)) * rng.integers(0, 2, (count, 1, 1))

    def solve(a, b, x0, units, weight, guess):
        def dynamics(x, u, t):
            return units * (a @ (x / units) + b @ u)

        def final(x):
            return weight * jnp.sum((x / units) ** 2)

        return trajectory(
            dynamics, lambda x, u, t: final(x) + weight * u @ u, x0 * units, guess, False, final_cost=final
        )

    plan = jax.device_get(jax.jit(jax.vmap(solve))(*map(dtype, (a, b, x0, units, weights, guesses))))
    value, gains = np.eye(n), []
    for _ in range(horizon):
        gains.insert(0, -np.linalg.solve(np.eye(m) + b.mT @ value @ b, b.mT @ value @ a))
        value = np.eye(n) + a.mT @ value @ (a + b @ gains[0])
    assert plan.converged.all()
    assert plan.steps.max() <= 3
    tolerance = 1e4 * np.finfo(dtype).eps
    np.testing.assert_allclose(plan.cost / weights, np.einsum("bi,bij,bj->b", x0, value, x0), rtol=tolerance)
    assert_close(plan.gains * units[:, None, None], np.stack(gains, 1), atol=tolerance)


def test_every_kind_of_constraint_gives_slsqps_plan(dtype):
    low, high = np.full((20, 1), -np.inf), np.full((20, 1), 1.9)
    low[3] = high[3] = 1  # an input that is pinned
    plan = trajectory(
        cart,
        effort,
        dtype([0, 0]),
        np.zeros((20, 1), dtype),
        False,
        bounds=(low, high),
        equality=lambda x, u, t: jnp.where(t == 10, x[0] - 0.6, 0),  # a waypoint
        inequality=lambda x, u, t: {"speed": x[1] - 0.8, "never": 0 * x[0], "from the start": -x[0]},
        final_equality=lambda x: x[1],
        final_inequality=lambda x: 1 - x[0],
    )

    def path(u):
        speed = 0.1 * np.r_[0, u.cumsum()]
        return np.r_[0, np.cumsum(0.1 * speed[:-1] + 0.005 * u)], speed

    constraints = [
        {"type": "eq", "fun": lambda u: [path(u)[0][10] - 0.6, path(u)[1][-1]]},
        {"type": "ineq", "fun": lambda u: np.r_[0.8 - path(u)[1][1:], path(u)[0][-1] - 1]},
    ]
    best = minimize(
        lambda u: u @ u, np.zeros(20), jac=lambda u: 2 * u, bounds=np.c_[low, high], constraints=constraints, tol=1e-12
    )
    assert best.success
    assert np.isclose([best.x.max(), path(best.x)[1].max()], [1.9, 0.8]).all()  # so those constraints are active
    assert plan.converged
    assert ((low <= np.asarray(plan.inputs)) & (np.asarray(plan.inputs) <= high)).all()
    tolerance = max(1e-6, np.finfo(dtype).eps ** 0.5)
    assert_close(plan.inputs[:, 0], best.x, atol=tolerance)
    assert_close(plan.states, np.transpose(path(best.x)), atol=tolerance)
    assert plan.violation <= max(1e-8, 100 * np.finfo(dtype).eps)

    # The multipliers make the Lagrangian stationary in each input, and each costate is its slope in the next state.
    plan = jax.device_get(plan)
    y, residuals = plan.multipliers, plan.residuals
    assert_close(2 * plan.inputs[:, 0] + y.dynamics @ [0.005, 0.1] + y.bounds[:, 0], 0, atol=20 * tolerance)
    assert_close(y.dynamics[-1], [-y.final_inequality[0], y.final_equality[0]], atol=200 * tolerance)
    assert_close(y.dynamics[9, 0] - y.dynamics[10, 0], y.equality[10, 0], atol=200 * tolerance)
    assert y.bounds[plan.inputs.argmax(), 0] > 0
    assert_close(residuals.inequality, np.c_[-plan.states[:-1, 0], np.zeros(20), plan.states[:-1, 1] - 0.8])


@pytest.mark.slow
def test_a_batch_with_no_plan_a_nan_and_bounds_of_any_width(dtype):
    def solve(goal, limit):
        guess = np.zeros((20, 1), dtype)
        return trajectory(
            cart, effort, dtype([0, 0]), guess, False, bounds=(-limit, limit), final_equality=lambda x: x - goal
        )

    goals, limits = dtype([[1, 0]] * 5 + [[np.nan, 0]]), dtype([np.inf, 1e3, 1e9, 0.5, -1, 5])
    plan = jax.device_get(jax.jit(jax.vmap(solve))(goals, limits))
    assert plan.converged.tolist() == [True] * 3 + [False] * 3
    assert jq.optim.explain(plan) == "Of 6: 3 CONVERGED, 2 NOT_FINITE, 1 INFEASIBLE."
    ramp = 9.5 - np.arange(20)
    assert_close(
        plan.inputs[:3, :, 0], np.tile(100 * ramp / (ramp @ ramp), (3, 1)), atol=max(1e-6, np.finfo(dtype).eps ** 0.5)
    )
    assert np.abs(plan.inputs[3]).max() <= 0.5
    assert 0.1 < plan.violation[3] < 1
    assert np.isnan(plan.cost[4:]).all()


@pytest.mark.slow
def test_raw_units_offsets_and_limits_that_are_far_or_off(dtype):
    def solve(mass, origin, distance, bound, speed, guess, weight):
        return trajectory(
            lambda x, u, t: cart(x, u / mass, t),
            lambda x, u, t: weight * u @ u,
            origin * dtype([1, 0]),
            jnp.full((20, 1), guess),
            False,
            bounds=(-bound, bound),
            inequality=lambda x, u, t: x[1] - speed,
            final_equality=lambda x: x - (origin + distance) * dtype([1, 0]),
        )

    plain = {"mass": 1, "origin": 0, "distance": 1, "bound": np.inf, "speed": 0.6, "guess": 0, "weight": 1}
    changes = [
        {"mass": 1e6},
        {"mass": 1e-6},
        {"bound": 1e6},
        {"bound": 1e20},
        {"guess": 1e-10},
        {"guess": 1e3},
        {"origin": 100},
    ]
    others = [{"speed": np.inf}, {"speed": 1e20}, {"distance": 0, "bound": 2}, {"weight": 0}]
    rows = dtype([list((plain | change).values()) for change in [{}, *changes, *others]])
    plan = jax.device_get(jax.jit(jax.vmap(solve))(*rows.T))
    assert plan.converged.all()
    accelerations, ramp, tolerance = (
        plan.inputs[..., 0] / rows[:, :1],
        9.5 - np.arange(20),
        max(1e-6, 3 * np.finfo(dtype).eps ** 0.5),
    )
    assert_close(accelerations[1:8], np.tile(accelerations[0], (7, 1)), atol=tolerance)
    assert_close(accelerations[8:11], np.outer([1, 1, 0], 100 * ramp / (ramp @ ramp)), atol=tolerance)
    assert_close(plan.states[-1, -1], [1, 0], atol=tolerance)
    assert plan.states[-1, :, 1].max() <= 0.6 + tolerance


def test_a_trial_that_gives_nan_is_shortened(dtype):
    """From 10, Newton's step for u - log u ends at -80."""
    plan = trajectory(
        lambda x, u, t: x + u[0], lambda x, u, t: u[0] - jnp.log(u[0]), dtype(0), np.full((5, 1), 10, dtype), False
    )
    assert plan.converged
    assert_close(plan.inputs, 1, atol=np.finfo(dtype).eps ** 0.5)


@pytest.mark.slow
def test_an_obstacle_dead_ahead_and_a_maximum_are_left(dtype):
    def solve(radius, well):
        return trajectory(
            lambda x, u, t: x + u / 20,
            lambda x, u, t: u @ u + well * (u[1] ** 2 - 1) ** 2,
            dtype([-1, 0]),
            dtype([[2, 0]] * 20),
            False,
            inequality=lambda x, u, t: radius**2 - x @ x,
            final_equality=lambda x: x - dtype([1, 0]),
        )

    plan = jax.device_get(jax.jit(jax.vmap(solve))(dtype([0.5, 0]), dtype([0, 2])))
    assert plan.converged.all()
    way_round = 2 * 0.75**0.5 + 0.5 * np.pi / 3
    assert plan.cost[0] == pytest.approx(20 * way_round**2, rel=0.01)
    assert np.abs(plan.inputs[1, :, 1]).min() > 0.5  # and not 0, which is stationary


@pytest.mark.slow
def test_fixed_leaves_are_handed_on_and_a_guess_of_states_picks_the_way_round():
    def dynamics(x, u, t):
        return {"q": jq.step(x["q"], u, 0.125), "count": x["count"] + 1, "key": jax.random.split(x["key"])[0]}

    start, kinds = {"q": ONE, "count": 5, "key": jax.random.key(0)}, {"q": True, "count": "fixed", "key": False}
    solve = partial(
        trajectory, dynamics, effort, start, kinds=kinds, final_equality=lambda x: jq.minus(x["q"], turn(2 * Z))
    )
    short = solve(np.zeros((8, 3)))
    assert_close(short.inputs, np.tile(2 * Z, (8, 1)), atol=1e-8)
    assert short.states["count"].tolist() == list(range(5, 14))
    assert short.states["key"][1] == jax.random.split(start["key"])[0]
    long = solve(np.zeros((8, 3)), states={**short.states, "q": turn(np.linspace(0, -4, 9)[:, None] * Z)})
    assert_close(long.inputs[:, 2], 2 - 2 * np.pi, atol=1e-8)


@pytest.mark.slow
def test_a_free_start_smooths_a_hundred_thousand_steps_in_linear_memory(dtype, rng):
    def smooth(measured):
        def cost(x, u, t):
            return (x - measured[t]) ** 2 + 100 * u @ u

        return trajectory(lambda x, u, t: x + u[0], cost, dtype(0), jnp.zeros_like(measured)[:, None], False, free=True)

    measured = np.cumsum(0.1 * rng.normal(size=100_000)) + rng.normal(size=100_000)
    short, long = (jax.jit(smooth).lower(dtype(measured[:count])).compile() for count in (10_000, 100_000))
    assert long.memory_analysis().temp_size_in_bytes <= 10.1 * short.memory_analysis().temp_size_in_bytes
    plan, bands = long(dtype(measured)), np.array([[-100.0], [201]]).repeat(len(measured), 1)
    bands[1, [0, -1]] = 101
    assert plan.converged
    assert plan.steps <= 3
    assert_close(plan.states[:-1], solveh_banded(bands, measured), eps=12_800)  # 256 eps of states that reach 50


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["explicit", "shard_map"])
def test_a_sharded_batch(mode, rng):
    def solve(goal):
        return trajectory(
            cart, effort, np.zeros(2), np.zeros((5, 1)), False, bounds=(-50, 50), final_equality=lambda x: x - goal
        ).inputs

    goals = 0.1 * rng.normal(size=(4, 2))
    mesh, function, placed = sharded(mode, jax.vmap(solve), [goals], (P("batch"),), P("batch"))
    with jax.set_mesh(mesh):
        got = jax.device_get(jax.jit(function)(*placed))
        assert jax.eval_shape(jax.grad(lambda x: function(x).sum()), *placed).shape == goals.shape
    reach = np.array([0.005 + 0.01 * np.arange(5)[::-1], [0.1] * 5])
    chex.assert_trees_all_close(got[..., 0], goals @ np.linalg.pinv(reach).T, atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dynamics": lambda x, u, t: x[:1]}, r"dynamics\(x, u, t\) has shape \(1,\), but needs \(2,\)"),
        ({"dynamics": lambda x, u, t: {"x": x}}, r"dynamics\(x, u, t\) "),
        ({"cost": lambda x, u, t: u}, r"cost\(x, u, t\) has shape \(1,\), but needs \(\)"),
        ({"final_cost": lambda x: x}, r"final_cost\(x\) has shape \(2,\), but needs \(\)"),
        ({"inequality": lambda x, u, t: None}, r"inequality\(x, u, t\) returns None"),
        ({"inequality": lambda x, u, t: x > 0}, r"inequality\(x, u, t\) .* booleans"),
        ({"inputs": np.zeros(5)}, r"inputs has shape \(5,\), but needs \(T, m\)"),
        ({"states": np.zeros((5, 2))}, r"states has shape \(5, 2\), but needs \(6, 2\)"),
        ({"bounds": (1, -1)}, "bounds are crossed"),
        ({"bounds": (np.zeros(3), 1)}, r"bounds has shape \(3,\)"),
        ({"bounds": 1}, "bounds needs to be a pair"),
        ({"free": (True, False)}, "free is"),
    ],
)
def test_mistakes_are_named(changes, message):
    arguments = {"dynamics": cart, "cost": effort, "x0": np.zeros(2), "inputs": np.zeros((5, 1)), "kinds": False}
    with pytest.raises(ValueError, match=f"jquat.optim.trajectory: {message}"):
        trajectory(**arguments | changes)
