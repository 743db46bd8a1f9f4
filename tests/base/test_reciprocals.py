import jax
import numpy as np

from jquat._base.reciprocals import fused_inverse, fused_inverse_root, rough_inverse
from tests.support import assert_close


def test_inverses_of_any_size_and_sign(dtype, rng):
    x = (10 ** rng.uniform(-30, 30, 1000) * rng.choice([-1, 1], 1000)).astype(dtype)
    assert np.abs(np.asarray(rough_inverse(x)) * x - 1).max() <= 0.1251
    assert_close(jax.jit(fused_inverse)(x) * x, 1, eps=2)


def test_values_and_three_derivatives_match_the_closed_form(dtype):
    x = np.linspace(3, 20, 500, dtype=dtype)
    for function, power in (fused_inverse, -1), (fused_inverse_root, -0.5):
        for order in range(4):
            exact = np.prod(power - np.arange(order)) * x.astype(np.longdouble) ** (power - order)
            relative = np.asarray(jax.jit(jax.vmap(function))(x)) / exact
            assert np.abs(relative - 1).max() <= 2 * (order + 1) * np.finfo(dtype).eps
            function = jax.grad(function)
