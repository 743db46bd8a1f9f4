import jax
import numpy as np
import pytest

import jquat as jq
from tests.support import assert_close, central_difference, quats, scipy_of


def by_scipy(q, center, weights):
    d = (scipy_of(center).inv() * scipy_of(q)).as_rotvec()
    return (d.T * weights) @ d / weights.sum()


def test_it_is_scipys_along_any_axis_and_ignores_a_dropout(dtype, rng):
    q, centers, weights = dtype(quats(rng, 9, 3)), dtype(quats(rng, 3)), dtype(rng.uniform(size=9))
    expected = [by_scipy(q[1:, n], centers[n], np.float64(weights[1:])) for n in range(3)]
    q[0], weights[0] = np.nan, 0
    assert_close(jq.covariance(q, centers, weights, axis=0), expected, eps=32)
    assert_close(jq.covariance(q[1:, 0], centers[0]), by_scipy(q[1:, 0], centers[0], np.ones(8)), eps=32)


def test_its_derivative_with_a_sample_at_the_center(dtype, rng):
    x = np.c_[quats(rng, 4), rng.uniform(1, 2, 4)]
    jacobian = jax.jit(jax.jacrev(lambda y: jq.covariance(y[:, :4], dtype(x[0, :4]), y[:, 4])))(dtype(x))
    expected = central_difference(lambda y: by_scipy(y[:, :4], x[0, :4], y[:, 4]), x)
    assert_close(jacobian, expected, atol=1e-9 + 32 * np.finfo(dtype).eps)


def test_a_center_for_each_sample_is_refused():
    with pytest.raises(ValueError, match=r"covariance: center has shape \(5, 4\), but needs \(2, 4\)"):
        jq.covariance(np.ones((2, 5, 4)), np.ones((5, 4)))
