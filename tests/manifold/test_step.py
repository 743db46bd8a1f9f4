from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import jquat as jq
from jquat import manifold
from tests.support import assert_close, scipy_of, turn

MOMENTS = np.array([1.0, 2, 3])
KINDS = manifold.concat(3, "rotation", 6), "pose"
START = np.r_[0.1, 0, 0, turn([0.3, -0.5, 0.2]), 0, 1, 0, 0.5, -1, 1.5], np.r_[1, 0, 0, turn([0, 0.4, 0])]


def forces(t, position, matrix, v, omega, chaser, xp):
    """A body on a spring, with thrust and a torque that turn with it, and the twist of a pose that chases it."""
    torque = xp.cross(position, matrix[2]) + xp.sin(t) - xp.cross(omega, MOMENTS * omega)
    return xp.hstack([v, omega, 2 * matrix[:, 2] - position, torque / MOMENTS]), xp.hstack([position - chaser, omega])


def field(t, x):
    body, chaser = x
    return forces(t, body[:3], jq.to_matrix(body[3:7]), body[7:10], body[10:], chaser[:3], jnp)


def ambient_field(t, y):
    def turning(q, omega):
        return np.r_[-q[1:] @ omega, q[0] * omega + np.cross(q[1:], omega)] / 2

    rates, twist = forces(t, y[:3], scipy_of(y[3:7]).as_matrix(), y[7:10], y[10:13], y[13:16], np)
    chaser = np.r_[scipy_of(y[16:]).apply(twist[:3]), turning(y[16:], twist[3:])]
    return np.r_[rates[:3], turning(y[3:7], rates[3:6]), rates[6:], chaser]


@pytest.mark.parametrize(("method", "order"), [("exp", 1), ("midpoint", 2), ("rkmk4", 4)])
def test_order_on_a_mixed_state(method, order):
    truth = solve_ivp(ambient_field, (0, 1), np.hstack(START), "DOP853", rtol=1e-13, atol=1e-13).y[:, -1]
    advance, errors = jax.jit(partial(manifold.step, field, kinds=KINDS, method=method)), []
    for count in 32, 64:
        x = START
        for n in range(count):
            x = advance(n / count, x, 1 / count)
        errors.append([np.abs(got - expected).max() for got, expected in zip(x, np.split(truth, [13]), strict=True)])
    assert np.log2(np.divide(*errors)) == pytest.approx(order, abs=0.3)


def test_a_step_from_rest_has_its_derivative_and_keeps_its_dtype(dtype):
    def turned(torque):
        x = jq.identity((), dtype), jnp.zeros(3, dtype)
        return jq.to_rotvec(manifold.step(lambda t, x: (x[1], torque * t), 0, x, 0.5, (True, False))[0])

    jacobian = jax.jit(jax.jacrev(turned))(np.zeros(3, dtype))
    assert jacobian.dtype == dtype
    assert_close(jacobian, np.eye(3) * 0.5**3 / 6)
