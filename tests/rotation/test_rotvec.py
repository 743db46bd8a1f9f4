import jax
import numpy as np
import pytest

import jquat as jq
from tests.support import ONE, X, assert_close, directions, quats, scipy_of, turn


def test_agrees_with_scipy(dtype, rng):
    q = quats(rng, 200).astype(dtype)
    v = scipy_of(q).as_rotvec()
    axis, angle = jq.to_axis_angle(q)
    assert_close(jq.to_rotvec(q), v)
    assert_close(axis * angle[:, None], v)
    assert_close(jq.from_axis_angle(7 * axis, angle), turn(v))
    assert_close(jq.power(q, -1.7), turn(-1.7 * v))
    assert_close(jq.quat2vel(q, 2), v / 2)


def test_double_cover(dtype, rng):
    n = directions(rng, 3)
    q = jq.from_axis_angle(n.astype(dtype), [0, np.pi, 2 * np.pi, 4 * np.pi])
    assert_close(q, [ONE, [0, *n], -ONE, ONE])


def test_derivatives_of_exp_at_zero(dtype):
    zero = np.zeros(3, dtype)
    for jacobian in jax.jacfwd, jax.jacrev:
        assert_close(jacobian(jq.from_rotvec)(zero), np.eye(4, 3, -1) / 2, eps=0)
    assert_close(jax.hessian(jq.from_rotvec)(zero)[0], -np.eye(3) / 4, eps=0)


@pytest.mark.parametrize(("w", "slope"), [(1, 2), (-1, -2), (2, 1)])
def test_derivative_of_log_at_the_identity(w, slope, dtype):
    assert_close(jax.jacrev(jq.to_rotvec)(dtype([w, 0, 0, 0]))[0, 1], slope, eps=2)


def test_a_half_turn_has_a_slope_and_keeps_its_sign(dtype):
    q = dtype([0, 1, 0, 0])
    assert_close(jax.jacrev(jq.to_rotvec)(q)[0, 0], -2)
    assert_close(jax.grad(jq.angle)(q), [-2, 0, 0, 0])
    assert_close(jq.to_rotvec(np.stack([q, -q])), [np.pi * X, -np.pi * X])


def test_angle_never_passes_pi(dtype, rng):
    assert jq.angle(jq.pure(directions(rng, 1000, 3).astype(dtype))).max() <= dtype(np.pi)


def test_axis_at_zero_angle():
    axis, angle = jq.to_axis_angle(-ONE)
    assert_close(axis, X, eps=0)
    assert angle == 0
    for jacobian in jax.jacrev(jq.to_axis_angle)(ONE):
        assert_close(jacobian, 0, eps=0)


def test_power_has_its_derivative_at_the_identity():
    assert_close(jax.jacrev(lambda v: jq.to_rotvec(jq.power(jq.from_rotvec(v), 0.3)))(0 * X), 0.3 * np.eye(3))
