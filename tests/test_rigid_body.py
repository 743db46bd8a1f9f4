import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import jquat as jq
from jquat import rigid_body
from tests.support import ONE, X, Z, assert_close, central_difference, directions, quats, scipy_of, turn

MOMENTS = np.diag([1.0, 2, 3])


def tumbling(rng, dtype):
    """Near the unstable middle axis: in the principal frame, and in others."""
    frames = np.r_[[np.eye(3)], scipy_of(quats(rng, 3)).as_matrix()]
    return (frames @ [0.01, 2, 0.01]).astype(dtype), (frames @ MOMENTS @ frames.swapaxes(1, 2)).astype(dtype)


def invariants(q, omega, inertia):
    momentum = np.einsum("bij,btj->bti", np.asarray(inertia, float), np.asarray(omega, float))
    return scipy_of(q).apply(momentum), (momentum * np.asarray(omega)).sum(-1) / 2


@pytest.mark.parametrize(("dtype", "steps", "tolerance"), [(np.float64, 100_000, 1e-9), (np.float32, 10_000, 1e-4)])
def test_a_free_body_keeps_momentum_and_energy(dtype, steps, tolerance, rng):
    omega0, inertia = tumbling(rng, dtype)
    q, omega = rigid_body.rollout([1, 0, 0, 0], omega0, np.zeros((4, steps, 3), dtype), inertia, 0.1)
    momentum, energy = invariants(q, omega, inertia)
    assert np.abs(momentum - momentum[:, :1]).max() <= tolerance
    assert np.abs(energy / energy[:, :1] - 1).max() <= tolerance
    assert omega[0, :, 1].min() < -1.9  # it does flip over


def test_second_order_with_torque(rng):
    inertia, torque, omega0 = tumbling(rng, float)[1][1], rng.normal(size=3), rng.normal(size=3)

    def slope(t, state):
        (w, *u), omega = state[:4], state[4:]
        spin = np.linalg.solve(inertia, torque - np.cross(omega, inertia @ omega))
        return np.r_[-np.dot(u, omega) / 2, (w * omega + np.cross(u, omega)) / 2, spin]

    start = np.r_[ONE, omega0]
    assert_close(rigid_body.angular_acceleration(omega0, torque, inertia), slope(0, start)[4:])
    truth = solve_ivp(slope, (0, 2), start, "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
    ends = [np.hstack(rigid_body.rollout(ONE, omega0, np.tile(torque, (n, 1)), inertia, 2 / n))[-1] for n in (50, 100)]
    assert np.log2(np.abs(ends[0] - truth).max() / np.abs(ends[1] - truth).max()) == pytest.approx(2, abs=0.05)


def test_a_steady_spin_is_exact():
    dt = np.array([0.1, 0.4, 0.25])
    q, _ = rigid_body.rollout(ONE, 2 * Z, np.zeros((3, 3)), MOMENTS, dt)
    assert_close(q, turn(2 * np.r_[0, dt.cumsum()][:, None] * Z))


def test_energy_and_momentum(rng):
    q, (omega, inertia) = quats(rng, 4, 1), tumbling(rng, float)
    momentum, energy = invariants(q, omega[:, None], inertia)
    assert_close(rigid_body.momentum(q[:, 0], omega, inertia), momentum[:, 0])
    assert_close(rigid_body.energy(omega, inertia), energy[:, 0])


@pytest.mark.parametrize("moments", [(1, 1, 1), (2, 2, 1), (1, 2, 3)])
def test_gradients_reach_the_inertia(moments):
    def end(inertia):
        return jnp.hstack(rigid_body.rollout(ONE, [0.5, -1, 2], np.ones((5, 3)), inertia, 0.1))[-1]

    inertia = np.diag(np.array(moments, float))
    assert_close(jax.jit(jax.jacrev(end))(inertia), central_difference(end, inertia), atol=1e-8)


@pytest.mark.parametrize("size", [0, 1], ids=["at rest", "moving"])
def test_hessian(size, rng):
    def loss(omega):
        q, omega = rigid_body.step(ONE, omega, 0 * X, MOMENTS, 0.3)
        return jq.distance_sq(q, turn([1, 2, 0.5])) + omega[0]

    omega = size * rng.normal(size=3)
    assert_close(jax.jit(jax.hessian(loss))(omega), central_difference(jax.jit(jax.grad(loss)), omega), atol=1e-8)


def test_any_real_body_may_turn_half_a_radian_per_step(dtype, rng):
    spread = 10 ** rng.uniform(-3, 0, (2000, 3))  # rods, plates and all between
    frames = scipy_of(quats(rng, 2000)).as_matrix()
    inertia = (frames * (spread.sum(-1, keepdims=True) - spread)[:, None] @ frames.swapaxes(1, 2)).astype(dtype)
    omega0 = directions(rng, 2000, 3).astype(dtype)
    _, omega = rigid_body.step([1, 0, 0, 0], omega0, [0, 0, 0], inertia, 0.5)
    assert_close(rigid_body.energy(omega, inertia), rigid_body.energy(omega0, inertia), eps=64)


@pytest.mark.parametrize(
    ("torque", "inertia", "dt"),
    [
        (0, MOMENTS, 0.6),
        (0, MOMENTS, np.pi),
        (0, MOMENTS, 1e3),
        (1e3, MOMENTS, 0.1),
        (0, np.diag([1, 100, 1]), 0.1),  # it wobbles 99 times as fast as it spins
        (0, np.diag([1, -2, 3]), 0.1),
        (0, np.diag([1, 0, 3]), 0.1),
        (0, -MOMENTS, 0.1),
        (0, [[1, 2, 0], [2, 1, 0], [0, 0, 1]], 0.1),
        (0, [[1, 0.2, 0], [0, 2, 0], [0, 0, 3]], 0.1),
    ],
)
def test_a_long_step_or_a_bad_inertia_gives_nan(torque, inertia, dt):
    state = rigid_body.step(ONE, [0.01, 2, 0.01], torque * X, np.array(inertia, float), dt)
    assert np.isnan(np.hstack(state)).all()


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"inertia has shape \(3,\).*jnp.diag"):
        rigid_body.energy(X, [1, 2, 3])
    with pytest.raises(ValueError, match="more axes than omega0"):
        rigid_body.rollout(ONE, np.ones((5, 3)), np.ones((5, 3)), MOMENTS, 0.1)


def test_the_gradient_holds_for_an_asteroid_and_a_speck():
    gradient = jax.jit(
        jax.grad(lambda inertia, torque: rigid_body.angular_acceleration([0, 0, 0], torque, inertia).sum())
    )
    for size in np.float32([1e-20, 1e20]):
        slope = gradient(size * np.float32(MOMENTS), size * np.float32([1, 2, 3]))
        assert_close(np.diag(slope) * size, [-1, -1 / 2, -1 / 3])
