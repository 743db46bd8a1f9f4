import jax
import mujoco
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from jquat import rigid_body
from tests.support import assert_close, central_difference, quats, scipy_of, turn

MASS, MOMENTS, GRAVITY = 0.7, np.array([0.2, 0.3, 0.4]), np.array([0, 0, -9.81])
POSE, VELOCITY = np.r_[1, 2, 3, turn([0.4, -1, 0.3])], np.array([0.5, 0, 1, 1, -2, 0.5])
WRENCH = np.array([0.5, -1, 8, 0.2, 0.1, -0.3])


@jax.jit(static_argnums=1)
def end(duration, count, wrench=WRENCH):
    wrenches = jax.numpy.tile(wrench, (count, 1))
    states = rigid_body.free_rollout(
        POSE, VELOCITY, wrenches, MASS, np.diag(MOMENTS), duration / count, gravity=GRAVITY
    )
    return jax.numpy.hstack(states)[-1]


def test_second_order_with_thrust_that_turns_with_the_body():
    def field(t, y):
        q, omega = y[3:7], y[10:]
        turning = np.r_[-q[1:] @ omega, q[0] * omega + np.cross(q[1:], omega)] / 2
        spin = (WRENCH[3:] - np.cross(omega, MOMENTS * omega)) / MOMENTS
        return np.r_[y[7:10], turning, scipy_of(q).apply(WRENCH[:3]) / MASS + GRAVITY, spin]

    truth = solve_ivp(field, (0, 1), np.r_[POSE, VELOCITY], "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
    errors = [[np.abs(part).max() for part in np.split(end(1.0, n) - truth, [3, 7, 10])] for n in (50, 100)]
    assert np.log2(np.divide(*errors)) == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("speed", [200 * np.pi, 100 * np.pi, 150, 1000])
def test_a_force_is_averaged_over_a_wheels_turn(speed, dtype, rng):
    frames, t = scipy_of(np.r_[[[1, 0, 0, 0]], quats(rng, 3)]), 0.01 * np.arange(101)[:, None, None]
    inertia = frames.as_matrix() * [0.005, 0.005, 0.01] @ frames.inv().as_matrix()
    x, y, z = np.moveaxis(frames.as_matrix(), -1, 0)
    wrenches = np.repeat(np.c_[2 * x, 0 * x][:, None], 100, 1)
    poses, velocities = rigid_body.free_rollout(
        [0, 0, 0, 1, 0, 0, 0], dtype(np.c_[0 * z, speed * z]), dtype(wrenches), 2, dtype(inertia), 0.01
    )
    cos, sin = np.cos(speed * t), np.sin(speed * t)
    velocity, position = (sin * x + (1 - cos) * y) / speed, ((1 - cos) * x + (speed * t - sin) * y) / speed**2
    assert_close(velocities[..., :3], velocity.swapaxes(0, 1), eps=4)
    assert_close(poses[..., :3], position.swapaxes(0, 1), eps=4)  # 0.0016 m at 6,000 rpm


def test_a_mujoco_free_joint_moves_alike():
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><option timestep="1e-4" integrator="RK4"/><worldbody><body><freejoint/><site name="s"/>
        <inertial pos="0 0 0" mass="{MASS}" diaginertia="0.2 0.3 0.4"/></body></worldbody>
        <actuator><motor site="s" gear="{" ".join(map(str, WRENCH))}"/></actuator></mujoco>"""
    )
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.ctrl = POSE, VELOCITY, [1]
    mujoco.mj_step(model, data, 200)
    assert_close(end(0.02, 100), np.r_[data.qpos, data.qvel], atol=1e-7)


def test_it_hovers_exactly_at_any_heading(dtype, rng):
    pose = np.c_[rng.normal(size=(20, 3)), turn(rng.normal(size=(20, 1)) * [0, 0, 1])].astype(dtype)
    mass = rng.integers(1, 100, 20).astype(dtype)
    wrenches = np.tile((mass[:, None] * dtype([0, 0, 9.75, 0, 0, 0]))[:, None], (1, 100, 1))
    poses, velocities = rigid_body.free_rollout(
        pose, [0] * 6, wrenches, mass, np.eye(3, dtype=int), 0.1, gravity=[0, 0, -9.75]
    )
    assert_close(poses[:, -1, :3], pose[:, :3], eps=0)
    assert_close(velocities, 0, eps=0)


@pytest.mark.slow
def test_any_step_is_finite_and_keeps_the_angular_momentum(dtype, rng):
    pose, velocity = np.c_[np.zeros((200, 3)), quats(rng, 200)], 10 * rng.normal(size=(200, 6))
    dt, inertia = dtype(10 ** rng.uniform(-3, 9, 200)), dtype(np.diag(MOMENTS))
    moved, faster = rigid_body.free_step(dtype(pose), dtype(velocity), [0, 0, 9, 0, 0, 0], 1, inertia, dt)
    assert np.isfinite(np.c_[moved, faster]).all()
    before = scipy_of(pose[:, 3:]).apply(MOMENTS * velocity[:, 3:])
    assert_close(rigid_body.momentum(moved[:, 3:], faster[:, 3:], inertia), before, eps=160)  # of values near 30
    assert np.isnan(rigid_body.free_step(POSE, VELOCITY, WRENCH, np.array([0, -1.0]), np.eye(3), 0.1)[0]).all()


@pytest.mark.slow
def test_the_gradient_in_the_wrench():
    assert_close(
        jax.jit(jax.jacfwd(lambda w: end(0.5, 50, w)))(WRENCH),
        central_difference(lambda w: end(0.5, 50, w), WRENCH),
        atol=1e-8,
    )
