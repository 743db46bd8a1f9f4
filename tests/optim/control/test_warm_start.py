"""Warm starts, on a pendulum and in closed loop."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jquat.optim import Status, shift, trajectory
from tests.optim.control.problems import cart, effort, integrator
from tests.support import assert_close, central_difference


def pendulum(x, u, t):
    rate = x[1] + 0.1 * (u[0] - 4 * jnp.sin(x[0]))
    return jnp.stack([x[0] + 0.1 * rate, rate])


def swing_up(x, guess, weight=0.1, **options):
    def cost(x, u, t):
        return 1 + jnp.cos(x[0]) + 0.1 * x[1] ** 2 + weight * u @ u

    limits = {"bounds": (-5, 5), "inequality": lambda x, u, t: x[1] ** 2 - 9}
    return trajectory(pendulum, cost, x, guess, "vector", **limits, **options)


@pytest.mark.slow
def test_it_stays_in_its_minimum_and_a_bad_plan_starts_cold(dtype):
    solve, start = jax.jit(swing_up), dtype([0.2, 0])
    for torque in 5, -5:  # to either side
        guess = swing_up(start, np.full((30, 1), torque, dtype), max_steps=0)
        assert (guess.steps, guess.status) == (0, Status.MAX_STEPS)
        assert np.abs(guess.inputs - torque).max() < 0.1
        cold = solve(start, guess)
        again, later = solve(start, cold), solve(cold.states[1] + 0.01, shift(cold))
        assert (cold.converged, again.converged, later.converged) == (True, True, True)
        assert again.steps <= 2
        assert 2 * later.steps <= cold.steps
        assert_close(again.inputs, cold.inputs, atol=1e-2 if dtype == np.float32 else 1e-5)
        assert_close(later.states[-1, 0], np.sign(torque) * np.pi, atol=0.5)

    broken = solve(dtype([np.nan, 0]), later)
    assert broken.status == Status.NOT_FINITE
    assert solve(start, shift(broken)).converged


@pytest.mark.slow
@pytest.mark.parametrize("hessian", ["exact", "cost"])
def test_a_gradient_through_a_batch_of_closed_loops(hessian):
    def loop(weight, start):
        def tick(carry, _):
            plan = swing_up(carry[0], shift(carry[1]), weight, hessian=hessian)
            return (pendulum(carry[0], plan.inputs[0], 0), plan), (plan.inputs[0, 0], plan.converged)

        guess = swing_up(start, np.zeros((10, 1)), weight, max_steps=0)
        return jax.lax.scan(tick, (start, guess), length=6)[1]

    def loss(weight):
        torques, converged = jax.vmap(loop, (None, 0))(weight[0], np.array([[2.5, 0], [2.0, 1], [3.5, 2]]))
        return jnp.where(converged.all(), jnp.sum(torques**2), jnp.nan)

    weight = np.array([0.02])
    slope, expected = jax.jit(jax.grad(loss))(weight), central_difference(jax.jit(loss), weight, 1e-4)
    np.testing.assert_allclose(slope, expected, rtol=1e-4, equal_nan=False)


def test_shift_moves_every_series_in_a_batch_too():
    def guess(start):
        return trajectory(integrator(0.1), effort, start, np.arange(4.0)[:, None], "vector", max_steps=0)

    plans = jax.vmap(guess)(np.array([[0.0, 1], [2, 3]]))
    for later in shift(plans), jax.vmap(shift)(plans):
        assert later.inputs[..., 0].tolist() == [[1, 2, 3, 3]] * 2
        assert (later.states == plans.states[:, [1, 2, 3, 4, 4]]).all()
        assert jax.tree.map(np.shape, later) == jax.tree.map(np.shape, plans)


def test_mistakes_are_named():
    plan = cart(np.float64, max_steps=0)

    def solve(dynamics=None, **options):
        return trajectory(dynamics or integrator(0.1), effort, np.zeros(2), plan, "vector", **options)

    def waiting(x, u, t):
        return jax.lax.while_loop(lambda x: x[0] < 1, lambda x: x + u[0] ** 2 + 1, x)

    with pytest.raises(ValueError, match="states is given, but inputs is a Plan"):
        solve(states=plan.states)
    with pytest.raises(ValueError, match=r"a Plan whose final_equality has shape \(2,\), but this problem's is \(0,\)"):
        solve()
    with pytest.raises(ValueError, match="hessian"):
        solve(hessian="approximate")
    with pytest.raises(ValueError, match=r'while_loop.* needs hessian="cost"'):
        solve(waiting, final_equality=lambda x: x)
    with pytest.raises(ValueError, match="max_steps is -1"):
        solve(max_steps=-1, final_equality=lambda x: x)
    with pytest.raises(TypeError, match="shift: plan is a"):
        shift(plan.inputs)


def cart_pole(x, guess, **options):
    def dynamics(x, u, t):
        sin, cos = jnp.sin(x[1]), jnp.cos(x[1])
        push = (u[0] + 0.1 * sin * (0.5 * x[3] ** 2 - 9.81 * cos)) / (1 + 0.1 * sin * sin)
        rates = x[2:] + 0.05 * jnp.stack([push, 2 * (9.81 * sin - push * cos)])
        return jnp.concatenate([x[:2] + 0.05 * rates, rates])

    def cost(x, u, t):
        return x[0] ** 2 + 5 * x[1] ** 2 + 0.1 * x[2:] @ x[2:] + 0.01 * u @ u

    return trajectory(dynamics, cost, x, guess, "vector", bounds=(-10, 10), **options)


@pytest.mark.slow
def test_a_wild_measurement_neither_ends_the_loop_nor_fools_the_test():
    solve, x = jax.jit(cart_pole), np.array([0.05, 0.1, 0, 0])
    good = solve(x, cart_pole(x, np.zeros((25, 1)), max_steps=0), max_steps=256)
    for max_steps in 60, 1:
        inputs = []
        for glitch in 0, 100, 400, 1000:
            plan = solve(x + np.array([0, 0, 0, glitch]), shift(good), max_steps=max_steps)
            for _ in range(25):
                plan = solve(x, shift(plan), max_steps=max_steps)
            inputs.append(plan.inputs[0, 0])
        assert_close(inputs, inputs[0], atol=1e-4)

    states = x + np.geomspace(1e3, 1e30, 26)[:, None]
    blown = solve(x, cart_pole(x, np.zeros((25, 1)), states=states, max_steps=0), max_steps=256)
    assert not blown.converged or blown.violation < 1e-6


@pytest.mark.slow
def test_a_free_leaf_keeps_the_plans_value():
    def hurry(guess, **options):
        return trajectory(
            *(lambda x, u, t: (x[0] + x[1] / 4 * u, x[1]), lambda x, u, t: x[1][0], (np.zeros(1), np.ones(1)), guess),
            "vector",
            free=(False, True),
            bounds=(-1, 1),
            final_equality=lambda x: x[0] - 3,
            **options,
        )

    again = hurry(hurry(hurry(np.full((4, 1), 0.5), max_steps=0)), max_steps=2)
    assert again.converged
    assert_close(again.states[1], np.full((5, 1), 3), atol=1e-6)
