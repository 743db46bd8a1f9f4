"""A plan's derivatives, against finite differences and a closed form."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jquat as jq
from tests.optim.control.test_trajectory import cart, effort
from tests.support import ONE, assert_close, central_difference

pytestmark = pytest.mark.slow


def slew(p):
    """A turn with a free gain, in which a bound, a limit on the angle and the final constraints are all active."""
    dtype = p.dtype
    return jq.optim.trajectory(
        lambda x, u, t: (jq.step(x[0], x[1] * u, 0.25), x[1]),
        lambda x, u, t: jnp.sum(u * u * jnp.stack([1, p[0], 2]) * (1 + t).astype(dtype)) + 10 * (x[1] - 1) ** 2,
        (jq.from_rotvec(p[1] * jnp.array([0, 0, 1], dtype)), dtype.type(1)),
        jnp.zeros((8, 3), dtype),
        ("rotation", "vector"),
        bounds=(-2, p[2]),
        inequality=lambda x, u, t: jnp.where(t == 3, x[0][2] - p[3], 0),
        final_equality=lambda x: jq.minus(x[0], jq.from_rotvec(p[4] * jnp.array([1.5, 1, 0], dtype))),
        free=(False, True),
    )


def flat(p):
    plan = slew(p)
    return jnp.concatenate([plan.states[0].ravel(), plan.states[1], plan.inputs.ravel(), plan.cost[None]])


def test_forward_and_reverse_with_active_constraints(rng):
    p, solve = np.array([1.5, 0.3, 0.9, 0.2, 1.0]), jax.jit(flat)
    plan = solve(p)
    assert_close(np.array([plan[14], plan[45:-1].max()]), [0.2, 0.9], atol=1e-7)
    expected = central_difference(solve, p, 1e-4)
    assert np.abs(expected).max(0).min() > 0.1
    assert_close(jax.jit(jax.jacfwd(flat))(p), expected, atol=1e-5)
    assert_close(jax.jit(jax.jacrev(flat))(np.float32(p)) / 10, expected / 10, atol=2e-3)


def test_the_second_derivative():
    def first_input(p):
        dynamics, cost = lambda x, u, t: jnp.sin(x) + p[0] * u[0], lambda x, u, t: u @ u + (x - 1) ** 2
        limits = {"bounds": (-1, 0.4), "final_equality": lambda x: x**2 + x - 1}
        plan = jq.optim.trajectory(dynamics, cost, p[1], np.zeros((4, 1)), False, **limits)
        return plan.inputs[1, 0] + plan.cost

    p = np.array([1.1, 0.1])
    assert_close(
        jax.jit(jax.hessian(first_input))(p), central_difference(jax.jit(jax.grad(first_input)), p, 1e-4), atol=1e-5
    )


def test_a_failure_spoils_only_a_loss_that_uses_it_and_gains_have_no_derivative():
    def solve(shift, goal):
        return jq.optim.trajectory(
            cart, effort, ONE[:2], np.zeros((2, 1)), False, final_equality=lambda x: x - goal * shift
        )

    @jax.jit
    @jax.grad
    def slope(shift, used):
        plans = jax.vmap(solve, (None, 0))(shift, np.array([[1.0, 0], [np.nan, 0]]))
        return jnp.where(used, jnp.append(plans.inputs[:, 0, 0], plans.gains[0].sum()), 0).sum()

    assert_close(slope(2.0, np.array([True, False, False])), 100, atol=1e-4)
    assert np.isnan([slope(2.0, np.array(used)) for used in ([True, True, False], [True, False, True])]).all()
