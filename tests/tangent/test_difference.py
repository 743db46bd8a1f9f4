import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jquat as jq
from tests.support import (
    ONE,
    assert_close,
    assert_same_rotation,
    central_difference,
    quat_of,
    quats,
    scipy_of,
)


def test_agrees_with_scipy(dtype, frame, rng):
    a, b = quats(rng, 2, 100).astype(dtype)
    between = scipy_of(b).inv() * scipy_of(a) if frame == "body" else scipy_of(a) * scipy_of(b).inv()
    assert_close(jq.relative(a, b, frame=frame), quat_of(between))
    assert_close(jq.minus(a, b, frame=frame), between.as_rotvec())
    assert_same_rotation(jq.plus(b, between.as_rotvec().astype(dtype), frame=frame), a)
    assert_close(jq.distance(a, b), between.magnitude())
    assert_close(jq.distance_sq(a, b), between.magnitude() ** 2, eps=64)  # values are up to π²
    gap = scipy_of(a).as_matrix() - scipy_of(b).as_matrix()
    assert_close(jq.chordal_distance_sq(a, b), (gap**2).sum((1, 2)), eps=64)


def test_the_two_frames_differ_by_the_attitude(rng):
    a, b = quats(rng, 2, 20)
    assert_close(jq.rotate(b, jq.minus(a, b)), jq.minus(a, b, frame="world"))


def test_no_error_is_exactly_zero(dtype, rng):
    q = quats(rng, 100).astype(dtype)
    assert_close(jq.minus(q, q), 0, eps=0)
    assert jq.isclose(q, -q, atol=0).all()
    assert_close(jax.grad(lambda a: jq.distance(a, q).sum())(q), 0, eps=0)


def test_isclose_is_in_radians():
    assert jq.isclose(ONE, jq.from_rotvec([[0.9e-5, 0, 0], [1.1e-5, 0, 0]])).tolist() == [True, False]


def test_a_small_angle_in_float32():
    np.testing.assert_allclose(jq.angle(np.float32([1, 5e-5, 0, 0])), 1e-4, rtol=1e-6)


@pytest.mark.parametrize(("distance", "curvature"), [(jq.distance_sq, 2), (jq.chordal_distance_sq, 4)])
def test_losses_are_bowls_at_zero_error(distance, curvature, dtype, rng):
    def loss(v, q):
        return distance(q, jq.plus(q, v))

    zero = np.zeros(3, dtype)
    for q in np.array([ONE, -ONE, quats(rng)], dtype):
        assert_close(loss(zero, q), 0)
        assert_close(jax.jit(jax.grad(loss))(zero, q), 0)
        assert_close(jax.jit(jax.hessian(loss))(zero, q), curvature * np.eye(3))


@pytest.mark.parametrize("difference", [jq.minus, jq.distance, jq.distance_sq, jq.chordal_distance_sq])
def test_a_dropout_adds_nothing_to_a_shared_gradient(difference, rng):
    q, tracked = quats(rng), quats(rng, 3)
    measured = np.concatenate([tracked, [np.nan * ONE, 0 * ONE, [np.inf, 0, 0, 0]]])

    def loss(q, measured):
        return (jnp.nan_to_num(difference(q, measured)) ** 2).sum() + jnp.nanmean(difference(measured, q))

    expected = central_difference(lambda q: np.sum(difference(q, tracked) ** 2) + np.mean(difference(tracked, q)), q)
    assert_close(jax.jit(jax.grad(loss))(q, measured), expected, atol=1e-7)


def test_derivative_is_the_slope_of_a_step(frame, rng):
    q, omega = quats(rng), rng.normal(size=3)
    slope = jq.derivative(q, omega, frame=frame)
    assert_close(slope, central_difference(lambda t: jq.step(q, omega, t, frame=frame), 0.0), atol=1e-9)
    assert_close(slope @ q, 0)
