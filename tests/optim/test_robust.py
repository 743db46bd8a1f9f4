import jax
import mpmath
import numpy as np
import pytest
from scipy.optimize import least_squares

import jquat as jq
from tests.support import assert_close

each_loss = pytest.mark.parametrize("loss", ["cauchy", "huber"])


@each_loss
def test_three_derivatives_are_mpmaths(loss, dtype, rng):
    direction, scale = dtype([0.5, -0.25]), 0.5
    points = dtype(np.r_[0, 10 ** np.linspace(-8, 6, 40), 0.49, 0.51, 0.7, 0.71][:, None] * [0.6, 0.8])

    def exact(point, s):
        r = [mpmath.mpf(float(x)) + s * float(d) for x, d in zip(point, direction, strict=True)]
        z = (r[0] ** 2 + r[1] ** 2) / scale**2
        rho = mpmath.log1p(z) if loss == "cauchy" else z if z <= 1 else 2 * mpmath.sqrt(z) - 1
        return r[0] * mpmath.sqrt(rho / z) if z else r[0]

    orders = [lambda s, point: jq.optim.robust(point + s * direction, scale, loss=loss)[0]]
    for differentiate in jax.grad, jax.jacfwd, jax.grad:
        orders.append(differentiate(orders[-1]))
    got = np.transpose(jax.jit(jax.vmap(lambda point: [f(dtype(0), point) for f in orders]))(points))
    with mpmath.workdps(60):
        expected = np.array([[float(x) for x in mpmath.diffs(lambda s, p=p: exact(p, s), 0, 3)] for p in points])
    size = np.maximum(np.abs(expected), 1)
    assert_close(dtype(got / size), expected / size)


@each_loss
def test_a_fit_with_outliers_is_scipys(loss, rng):
    t = rng.uniform(0, 5, 60)
    y = 2 * t - 1 + 0.05 * rng.normal(size=60) + 30 * (np.arange(60) % 7 == 0)
    ours = jq.optim.least_squares(
        lambda x, _: jq.optim.robust((x[0] * t + x[1] - y)[:, None], 0.1, loss=loss), np.zeros(2), False
    )
    theirs = least_squares(
        lambda x: x[0] * t + x[1] - y, [2, -1], "cs", loss=loss, f_scale=0.1, ftol=None, gtol=1e-12, xtol=1e-14
    )
    assert ours.converged
    assert_close(np.r_[ours.x, ours.cost], np.r_[theirs.x, theirs.cost], atol=1e-7)
