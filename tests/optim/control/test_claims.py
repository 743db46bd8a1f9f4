"""Problems that invite a false claim, and problems that are hard to solve at all."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import jquat as jq
from benchmarks.control_problems import rk4
from jquat.optim import Status, trajectory
from tests.optim.control.problems import cart, drift, effort, integrator
from tests.support import assert_close

pytestmark = pytest.mark.slow


def assert_costs(plan, expected, dtype):
    assert np.all(plan.converged), plan.status
    np.testing.assert_allclose(plan.cost, expected, rtol=1e-4 if dtype == np.float32 else 2e-5, atol=1e-7)


def test_a_guess_with_no_curvature_and_a_far_bound_loosen_nothing(dtype):
    def solve(start, wave, slope, low, high):
        return drift(dtype, lambda x, u, t: wave * (1 - jnp.cos(x)) + slope * u[0], 10, 1, start, bounds=(low, high))

    rows = dtype([[np.pi / 2, 1, 0, -1, 1], *([0, 0, 1, 1, high] for high in (2, 1e6, 1e9, np.inf)), [0, 0, 1, 0, 1e6]])
    downhill = np.sum(1 - np.cos(np.pi / 2 - 0.1 * np.arange(10)))
    assert_costs(jax.jit(jax.vmap(solve))(*rows.T), [downhill, 10, 10, 10, 10, 0], dtype)


def test_stationary_points_that_are_no_minima_are_left(dtype):
    def solve(product, cube, limit):
        def cost(x, u, t):
            return product * u[0] * u[1] + cube * (u[0] ** 3 + u[1] ** 2) + jnp.abs(cube) * u[0] ** 6

        return drift(dtype, cost, 5, 2, bounds=(-limit, limit))

    plan = jax.jit(jax.vmap(solve))(*dtype([[1, 0, 1], [0, 1, np.inf], [0, 1, 2]]).T)
    assert_costs(plan, [-5, -1.25, -1.25], dtype)


def test_a_price_of_a_million_does_not_hide_the_rest_of_the_cost(dtype):
    plan = trajectory(
        integrator(0.2),
        lambda x, u, t: x @ x + 0.1 * u[0] ** 2 + 1e6 * u[1],
        dtype([-2, 0.9]),
        np.zeros((12, 2), dtype),
        "vector",
        bounds=([-1, 0], [1, np.inf]),
        inequality=lambda x, u, t: x[1] - 0.5 - u[1],
    )
    assert plan.converged
    assert_close(plan.inputs[:6], [[-1, 0.4], [-1, 0.2], *[[0, 0]] * 4], atol=2e-3 if dtype == np.float32 else 1e-6)


@pytest.mark.parametrize(("form", "best"), [("squared", 6.5701), ("rounded", 6.5638)])
def test_a_cone_whose_tip_is_active(form, best, dtype):
    def cone(x, u, t):
        square = u[:2] @ u[:2]
        return square - u[2] ** 2 if form == "squared" else jnp.sqrt(square + 1e-6) - 1e-3 - u[2]

    plan = trajectory(
        integrator(0.2),
        lambda x, u, t: u[2],
        dtype([1, 0.6, 0.2, -0.5]),
        np.zeros((12, 3), dtype),
        "vector",
        bounds=([-np.inf, -np.inf, 0], [np.inf, np.inf, 2]),
        inequality=cone,
        final_equality=lambda x: x,
    )
    assert_costs(plan, best, dtype)


def test_a_fast_cart_is_still_a_linear_problem(dtype):
    plan = jax.jit(jax.vmap(lambda speed: cart(dtype, speed)))(dtype([0, 200, 200 if dtype == np.float32 else 7700]))
    assert_costs(plan, 12 / (1 - 40.0**-2), dtype)
    assert plan.steps.max() <= 3


def test_a_limit_on_the_state_spares_the_first_state_that_is_given(dtype):
    def solve(least):
        return trajectory(
            integrator(0.2),
            lambda x, u, t: x @ x + 0.1 * u @ u,
            dtype([-2, 0.51]),
            np.zeros((12, 1), dtype),
            "vector",
            bounds=(-2, 2),
            inequality=lambda x, u, t: (x[1] - 0.5, jnp.where(t == 0, least - u[0] ** 2, -1)),
        )

    plan = jax.jit(jax.vmap(solve))(dtype([-1, 1]))  # the second row has no slope at the guess, but is not given
    assert plan.converged.all()
    assert plan.violation.max() < 1e-5
    assert_close(plan.inputs[:, 0, 0], [-0.05, -1], atol=1e-4)
    assert_close(plan.residuals.inequality[:, 0, 0], 0.01, atol=1e-6)


def test_a_symmetric_body_whose_spin_is_only_rounding(dtype):
    moments = dtype([3, 3, 1])

    def dynamics(x, u, t):
        def field(y):
            return jq.derivative(*y), (jnp.append(u, 0 * u[0]) - jnp.cross(y[1], moments * y[1])) / moments

        return rk4(field, x, 0.2)

    plan = trajectory(
        dynamics,
        effort,
        (jq.from_rotvec(dtype([0.8, -0.5, 0])), np.zeros(3, dtype)),
        np.zeros((20, 2), dtype),
        ("rotation", "vector"),
        bounds=(-5, 5),
        final_equality=lambda x: (jq.rotate(x[0], dtype([0, 0, 1]))[:2], x[1]),
    )
    assert_costs(plan, 12 * 9 * 0.89 / 4**3 / (1 - 20.0**-2) / 0.2, dtype)  # about one axis, it is a cart
    assert plan.steps <= 15


def test_a_limit_cycle_whose_cost_is_zero(dtype):
    def van_der_pol(x, push=0):
        return x[1], (1 - x[0] ** 2) * x[1] - x[0] + push

    def solve(period):
        angles = np.linspace(0, 2 * np.pi, 61)
        circle = dtype(2 * np.c_[np.cos(angles), -np.sin(angles)])
        return trajectory(
            lambda x, u, t: (jnp.stack(rk4(lambda y: van_der_pol(y, u[0]), tuple(x[0]), x[2] / 60)), *x[1:]),
            effort,
            (circle[0], circle[0], period),
            np.zeros((60, 1), dtype),
            "vector",
            equality=lambda x, u, t: jnp.where(t == 0, x[0] - x[1], 0),  # the second leaf remembers the start
            final_equality=lambda x: x[0] - x[1],
            states=(circle, np.tile(circle[0], (61, 1)), jnp.full(61, period)),
            free=True,
        )

    plan = jax.jit(jax.vmap(solve))(dtype([5.5, 6, 6.3, 6.7, 7, 7.5]))
    laps = solve_ivp(lambda t, x: van_der_pol(x), (0, 60), [2, 0], events=lambda t, x: x[0], rtol=1e-10).t_events[0]
    assert plan.converged.all()
    assert_close(plan.states[2][:, 0], laps[-1] - laps[-3], atol=1e-3)  # RK4's own error is 1e-4


def test_a_car_at_rest_moves_sideways_in_any_unit(dtype):
    def solve(metre):
        return trajectory(
            lambda x, u, t: x + 0.1 * jnp.stack([u[0] * jnp.cos(x[2]), u[0] * jnp.sin(x[2]), u[1]]),
            lambda x, u, t: (u[0] / metre) ** 2 + u[1] ** 2,
            np.zeros(3, dtype),
            np.zeros((50, 2), dtype),
            "vector",
            final_equality=lambda x: x - metre * dtype([0, 1, 0]),
        )

    for metre in dtype([1, 1e3, 1e-3]):
        plan = jax.device_get(jax.jit(solve)(metre))
        headings = np.r_[0, 0.1 * np.cumsum(plan.inputs[:-1, 1])]
        assert plan.converged
        assert abs(0.1 * np.exp(1j * headings) @ plan.inputs[:, 0] / metre - 1j) < 1e-4


def test_a_problem_with_no_plan_ends_at_its_least_violation(dtype):
    def solve(limit, speed):
        def limits(x, *_):
            return x[1] - speed

        return cart(dtype, bounds=(-limit, limit), inequality=limits, final_equality=lambda x: x[0] - 1)

    plan = jax.device_get(jax.jit(jax.vmap(solve))(dtype([1.5, 0.1, 1.999, 50, 2.001]), dtype([9, 9, 9, 0.8, 9])))
    assert plan.status.tolist() == [Status.INFEASIBLE] * 4 + [Status.CONVERGED]
    assert plan.steps.max() <= 128
    assert_close(plan.violation[:3], [0.25, 0.95, 0.0005], atol=1e-4)  # at full thrust, it gets half as far as `limit`
    assert (np.abs(plan.inputs).max((1, 2)) <= dtype([1.5, 0.1, 1.999, 50, 2.001])).all()
    assert np.abs(plan.residuals.dynamics).max() < 1e-4
    assert 0.1 <= plan.violation[3] <= 0.21  # from sharing the shortfall equally, to keeping the speed limit


def test_a_hanging_pendulum_is_a_saddle_that_no_single_input_shows(dtype):
    def dynamics(x, u, t):
        rate = x[1] + 0.1 * (u[0] - 9.81 * jnp.sin(x[0]))
        return jnp.stack([x[0] + 0.1 * rate, rate])

    def cost(x, u, t):
        return 1 + jnp.cos(x[0]) + 0.01 * u @ u

    plan = trajectory(dynamics, cost, np.zeros(2, dtype), np.zeros((30, 1), dtype), "vector")
    assert plan.converged
    assert plan.cost < 30  # hanging still costs 60


def test_a_limit_on_the_first_input_holds_in_any_unit(dtype):
    def solve(unit):
        def cost(x, u, t):
            return (u[0] / unit - 2) ** 2

        return drift(dtype, cost, 3, inequality=lambda x, u, t: u @ u - unit**2)

    units = dtype([1e-6, 1, 1e4, 1e9])
    plan = jax.jit(jax.vmap(solve))(units)
    assert plan.converged.all()
    assert_close(plan.inputs[..., 0] / units[:, None], 1, atol=1e-4)
