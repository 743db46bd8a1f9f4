"""The guide's recipes, against closed forms."""

import jax.numpy as jnp
import numpy as np
import pytest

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
