import jax
import numpy as np
import pytest
from scipy.stats import kstest

import jquat as jq
from tests.support import ONE, Z, assert_close, quats, scipy_of


def test_uniform_is_haar(dtype):
    rotations = scipy_of(jq.random_uniform(jax.random.key(0), (20_000,), dtype))
    assert kstest(rotations.magnitude(), lambda angle: (angle - np.sin(angle)) / np.pi).pvalue > 0.01
    for height in rotations.apply(Z).T:
        assert kstest(height, "uniform", (-1, 2)).pvalue > 0.01


@pytest.mark.parametrize("sigma", [0.2, [0.1, 0.2, 0.3]])
def test_normal_spreads_about_the_body_axes(sigma, rng):
    center = quats(rng)
    offsets = (
        scipy_of(center).inv() * scipy_of(jq.random_normal(jax.random.key(0), center, sigma, (20_000,)))
    ).as_rotvec()
    assert_close(np.cov((offsets / sigma).T), np.eye(3), atol=0.04)


def test_each_item_gets_its_own_draw():
    assert len(np.unique(jq.random_normal(jax.random.key(0), np.tile(ONE, (5, 1)), 0.1), axis=0)) == 5
    with pytest.raises(ValueError, match=r"random_normal: shape is \(4,\)"):
        jq.random_normal(jax.random.key(0), np.tile(ONE, (5, 1)), 0.1, (4,))
