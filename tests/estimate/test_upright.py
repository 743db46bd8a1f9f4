import jax
import numpy as np
from scipy.spatial.transform import Rotation

import jquat as jq
from tests.support import ONE, X, Y, Z, assert_close, central_difference, directions, quat_of, quats, scipy_of, turn


def test_heading_is_the_yaw_of_scipys_angles(dtype, rng):
    angles = np.r_[rng.uniform([-np.pi, -1.4, -np.pi], [np.pi, 1.4, np.pi], (500, 3)), [[0, np.pi / 4, np.pi / 6]]]
    q = quat_of(Rotation.from_euler("ZYX", angles)) * rng.choice([-1, 1], (501, 1))
    assert_close(jq.heading(dtype(q)), turn(angles[:, :1] * Z))
    assert np.degrees(jq.twist_angle(q[-1], Z)) < -12  # which is why the twist will not do
    assert_close(jq.heading(dtype([[0, 0, 0, 1], [1, 0, 1, 0]])), [[0, 0, 0, 1], ONE])  # backwards, and straight down


def test_the_derivative_of_heading(dtype, rng):
    def by_scipy(q):
        return turn(scipy_of(q).as_euler("ZYX")[0] * Z)

    for q in ONE, turn([0.3, -0.5, 2.5]):
        assert_close(
            jax.jacrev(jq.heading)(dtype(q)), central_difference(by_scipy, q), atol=max(1e-8, 16 * np.finfo(dtype).eps)
        )


def test_tilt_is_the_shortest_turn_to_upright(dtype, rng):
    around, angle = rng.uniform(0, 2 * np.pi, 500), np.r_[0, 10 ** rng.uniform(-6, 0.4, 499)]
    delta = angle[:, None] * np.c_[np.cos(around), np.sin(around), 0 * around]
    q = scipy_of(turn(rng.normal(size=(500, 1)) * Z)) * scipy_of(turn(-delta))
    assert_close(jq.tilt(dtype(quat_of(q))), delta)
    assert_close(np.abs(jq.tilt(dtype([0, 0, 1, 0]))), np.pi * X)


def test_the_squared_tilt_has_its_hessian_when_upright(dtype):
    hessian = jax.jit(jq.manifold.hessian(lambda q: (jq.tilt(q) ** 2).sum(), True))
    for q in ONE, turn(2 * Z):
        assert_close(hessian(dtype(q)), np.diag([2, 2, 0]))


def test_mirror_is_m_r_m(dtype, rng):
    q, normal = quats(rng, 100), np.r_[[Y], directions(rng, 99, 3)]
    m = np.eye(3) - 2 * normal[:, :, None] * normal[:, None]
    assert_close(dtype(scipy_of(jq.mirror(dtype(q), dtype(3 * normal))).as_matrix()), m @ scipy_of(q).as_matrix() @ m)
