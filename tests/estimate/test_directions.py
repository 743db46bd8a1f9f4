import jax
import numpy as np
from scipy.spatial.transform import Rotation

import jquat as jq
from tests.support import (
    ONE,
    X,
    Y,
    Z,
    assert_close,
    assert_same_rotation,
    directions,
    quat_of,
    quats,
    scipy_of,
    turn,
)


def test_the_shortest_turn_is_scipys(dtype, rng):
    a, b = directions(rng, 2, 50, 3).astype(dtype)
    expected = [quat_of(Rotation.align_vectors(y, x)[0]) for x, y in zip(a.astype(float), b.astype(float), strict=True)]
    assert_same_rotation(jq.from_two_vectors(a, b), expected)


def test_opposite_and_nearly_opposite_vectors(dtype, rng):
    a = np.r_[np.eye(3), np.ones((1, 3)) / 3**0.5, directions(rng, 2000, 3)]
    b = -a + np.r_[np.zeros(104), np.logspace(-17, -1, 1900)][:, None] * directions(rng, 2004, 3)
    q = jq.from_two_vectors(a.astype(dtype), (3 * b).astype(dtype))
    assert_close(jq.norm(q), 1, eps=4)
    assert_close(jq.rotate(q, a.astype(dtype)), b / np.linalg.norm(b, axis=-1, keepdims=True))
    assert np.isfinite(jax.jacrev(jq.from_two_vectors, (0, 1))(dtype(X), dtype(-X))).all()


def test_derivative_at_equal_vectors():
    assert_close(jax.jacrev(lambda b: jq.to_rotvec(jq.from_two_vectors(Z, b)))(Z), jq.hat(Z))


def test_swing_and_twist_are_recovered(dtype, rng):
    axis, angle = directions(rng, 50, 3), rng.uniform(-np.pi, np.pi, 50)
    swing, twist = turn(2 * np.cross(axis, directions(rng, 50, 3))), turn(angle[:, None] * axis)
    q = -quat_of(scipy_of(swing) * scipy_of(twist)).astype(dtype)
    assert_close(np.array(jq.swing_twist(q, 2 * axis.astype(dtype))), [swing, -twist])
    assert_close(jq.twist_angle(q, axis.astype(dtype)), angle)


def test_twist_at_zero_and_under_a_half_turn_swing(rng):
    for q in ONE, -ONE:
        assert_close(jax.grad(lambda v, q=q: jq.twist_angle(jq.plus(q, v), Y))(0 * X), Y)
    assert_close(np.array(jq.swing_twist([0, 1, 0, 0], Z)), [[0, 1, 0, 0], ONE])
    assert_close(jax.grad(jq.twist_angle)(np.array([0.0, 1, 0, 0]), Z), 0)
    q = quats(rng)
    assert_close(jq.mul(*jq.swing_twist(q, X)), q)
