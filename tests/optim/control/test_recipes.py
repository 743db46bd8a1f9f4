"""The guide's recipes, against closed forms."""

import jax.numpy as jnp
import numpy as np
import pytest

from jquat import from_rotvec, rotate
from jquat.optim import trajectory
from tests.support import assert_close

pytestmark = pytest.mark.slow


def test_a_periodic_motion():
    """Following a sine at a price on the rate is a filter, with a gain that the discrete Laplacian gives."""
    wanted = jnp.sin(2 * np.pi * np.arange(12) / 12 + 1)
    plan = trajectory(
        lambda x, u, t: (x[0] + u, x[1]),
        lambda x, u, t: (x[0][0] - wanted[t]) ** 2 + 3 * u @ u,
        *((np.zeros(1), np.zeros(1)), np.zeros((12, 1)), "vector"),
        free=True,
        equality=lambda x, u, t: jnp.where(t == 0, x[0] - x[1], 0),
        final_equality=lambda x: x[0] - x[1],
    )
    assert plan.converged
    assert_close(plan.states[0][:-1, 0], wanted / (1 + 12 * np.sin(np.pi / 12) ** 2), atol=1e-7)


def test_two_phases():
    """A cart pushes with up to 1 and then brakes with up to 3, to cover 6 in the least time."""
    phases, lows, highs = jnp.repeat(jnp.arange(2), 5), np.repeat([0, -3], 5), np.repeat([1, 0], 5)

    def dynamics(x, u, t):
        (position, speed), dt = x[0], x[1][phases[t]] / 5
        return jnp.stack([position + dt * speed + dt**2 * u[0] / 2, speed + dt * u[0]]), x[1]

    plan = trajectory(
        *(dynamics, lambda x, u, t: x[1][phases[t]] / 5, (np.zeros(2), np.ones(2)), np.zeros((10, 1)), "vector"),
        free=(False, True),
        bounds=(lows[:, None], highs[:, None]),
        final_equality=lambda x: x[0] - np.array([6.0, 0]),
        final_inequality=lambda x: -x[1],
    )
    assert plan.converged
    assert_close(plan.states[1][0], [3, 1], atol=1e-6)


def test_a_thrust_cone_and_a_shared_parameter():
    """The cheapest push within 0.5 rad of z, to a speed along the cone's edge, is on that edge. The mass is free."""
    edge = np.array([0.6 * np.sin(0.5), 0.8 * np.sin(0.5), np.cos(0.5)])

    def dynamics(x, u, t):
        direction = rotate(from_rotvec(jnp.append(u[1:], 0)), [0, 0, 1])
        return x[0] + u[0] * direction / x[1], x[1]

    plan = trajectory(
        *(dynamics, lambda x, u, t: u[0] ** 2, (np.zeros(3), np.ones(1)), np.tile([1.0, 0, 0], (4, 1)), "vector"),
        free=(False, True),
        bounds=([0, -np.inf, -np.inf], [5, np.inf, np.inf]),
        inequality=lambda x, u, t: u[1:] @ u[1:] - 0.5**2,
        final_inequality=lambda x: 2 * np.sin(0.5) - x[0] @ np.array([0.6, 0.8, 0]),
        final_cost=lambda x: (x[1][0] - 4) ** 2,
    )
    assert plan.converged
    assert_close(plan.states[0][-1], 2 * edge, atol=1e-5)
    assert_close(plan.states[1], np.full((5, 1), 2), atol=1e-5)  # the least of m² + (m - 4)², with pushes of m / 2
