"""A plan's derivatives, against finite differences and a closed form."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.optimize import brentq

import jquat as jq
from tests.optim.control.problems import cart, effort, integrator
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
    assert_close(jax.jit(jax.jacrev(flat))(np.float32(p)), expected, atol=5e-3)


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
            integrator(0.1), effort, ONE[:2], np.zeros((2, 1)), False, final_equality=lambda x: x - goal * shift
        )

    @jax.jit
    @jax.grad
    def slope(shift, used):
        plans = jax.vmap(solve, (None, 0))(shift, np.array([[1.0, 0], [np.nan, 0]]))
        return jnp.where(used, jnp.append(plans.inputs[:, 0, 0], plans.gains[0].sum()), 0).sum()

    assert_close(slope(2.0, np.array([True, False, False])), 100, atol=1e-4)
    assert np.isnan([slope(2.0, np.array(used)) for used in ([True, True, False], [True, False, True])]).all()


def test_a_fast_cart_follows_its_goal(dtype):
    assert_close(jax.grad(lambda goal: cart(dtype, 100.0, goal).states[-1, 0])(dtype(1)), 1, atol=1e-5)


def test_a_row_whose_other_steps_are_far_from_their_limit(dtype):
    @jax.jit
    def solve(limit, far):
        return cart(limit.dtype, inequality=lambda x, u, t: x[0] - jnp.where(t == 20, limit, far))

    # By symmetry the cost is a parabola in the waypoint, so the limit's price has a closed form.
    reach = np.stack([np.maximum(k - 0.5 - np.arange(40), 0) / 1600 for k in (20, 40)] + [np.full(40, 1 / 40)])
    prices = 2 / 40 * np.linalg.solve(reach @ reach.T, [0.2, 1, 0])
    slope = jax.jit(jax.grad(lambda *args: solve(*args).cost))
    for far in dtype([1e4, 1e9]):
        plan, tolerance = solve(dtype(0.2), far), 1e-3 if dtype == np.float32 else 1e-6
        np.testing.assert_allclose([plan.states[20, 0], plan.cost], [0.2, prices @ [0.1, 0.5, 0]], rtol=tolerance / 10)
        np.testing.assert_allclose([slope(dtype(0.2), far), -plan.multipliers.inequality[20, 0]], prices[0], tolerance)


def test_bounds_that_are_about_to_become_active_and_bounds_that_cannot_be_met():
    def inputs(limit):
        return cart(limit.dtype, bounds=(-limit, limit)).inputs[:, 0]

    def exact_slope(limit):
        """The best inputs are a clipped ramp, whose steepness keeps the distance at 1."""
        ramp = 19.5 - np.arange(40)
        steepness = brentq(lambda a: np.clip(a * ramp, -limit, limit) @ ramp - 1600, 0, 100, xtol=1e-14)
        signs = np.where(np.abs(steepness * ramp) > limit, np.sign(ramp), 0)
        free = np.where(signs == 0, ramp, 0)
        return signs - free * (signs @ ramp) / (free @ free)

    limits, slopes = np.linspace(4.1, 5.9, 37) + np.e / 1000, jax.jit(jax.vmap(jax.jacfwd(inputs)))
    expected, limits = np.array([exact_slope(limit) for limit in limits]), np.append(limits, 2)
    for dtype, tolerance in (np.float64, 1e-5), (np.float32, 1e-2):
        ours = np.asarray(slopes(dtype(limits)))
        assert (np.abs(ours[:-1] - expected).max(1) <= tolerance * np.abs(expected).max(1, initial=1)).all()
        assert np.isnan(ours[-1]).all()


def test_a_limit_on_the_state_that_is_active_for_many_steps():
    """Bryson and Denham's problem. Its active rows are nearly dependent, so soft ones would be far off."""

    def solve(p):
        return jq.optim.trajectory(
            integrator(1 / 50),
            effort,
            jnp.stack([0, p[0]]),
            np.zeros((50, 1), p.dtype),
            "vector",
            inequality=lambda x, u, t: x[0] - p[1],
            final_equality=lambda x: x + jnp.stack([0, p[0]]),
        ).states

    p = np.array([1.0, 0.11])
    expected = central_difference(jax.jit(solve), p, 1e-5)
    for dtype, tolerance in (np.float64, 1e-5), (np.float32, 1e-2):
        assert_close(jax.jit(jax.jacfwd(solve))(dtype(p)), expected, atol=tolerance * np.abs(expected).max())


def test_a_plan_that_ran_out_of_steps_has_nan_derivatives_of_every_order():
    def cost(limit):
        return cart(np.float64, bounds=(-limit, limit), max_steps=2).cost

    assert np.isfinite(cost(4.5))
    assert np.isnan([jax.grad(cost)(4.5), jax.hessian(cost)(4.5)]).all()


def test_limits_that_are_not_active_have_no_price_at_rest(dtype):
    def cost(limit, start):
        def regulate(x, u, t):
            return x @ x + u @ u

        guess = np.zeros((10, 1), dtype)
        return jq.optim.trajectory(integrator(0.1), regulate, start, guess, "vector", bounds=(-limit, limit)).cost

    assert not jax.jit(jax.vmap(jax.grad(cost), (None, 0)))(dtype(5), dtype([[0, 0], [1e-3, 0]])).any()
