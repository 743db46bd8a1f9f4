"""Many seeded slews, beside IPOPT and in other units."""

from functools import cache, partial

import jax
import numpy as np
import pytest

from benchmarks import control
from benchmarks.control_problems import KEEP_OUT, by_jquat, keep_outs
from tests.support import assert_close, scipy_of

pytestmark = [pytest.mark.slow, pytest.mark.optimized]
CHECKED = 20
solve = jax.jit(partial(by_jquat, KEEP_OUT))


@cache
def by_ipopt():
    """The first few. The benchmark has it solve them all."""
    return np.array(list(map(control.by_casadi(KEEP_OUT, "ipopt", 40), *(x[:CHECKED] for x in keep_outs(100)))))


def test_as_many_keep_out_slews_as_ipopt_solves(dtype):
    data, guesses = keep_outs(100)
    plans = [jax.device_get(solve(*draw, np.ones(5, dtype))) for draw in zip(dtype(data), dtype(guesses), strict=True)]
    plan = jax.tree.map(lambda *x: np.array(x), *plans)
    assert plan.converged.sum() >= 98
    assert plan.converged[:CHECKED].sum() >= by_ipopt()[:, 0].sum()

    (q, omega, wheels), data = jax.tree.map(lambda x: x[plan.converged], (plan.states, data))
    tolerance = max(1e-7, 200 * float(np.finfo(dtype).eps))
    cosines = (scipy_of(q).apply([1, 0, 0]) * data[:, None, 4:]).sum(-1)
    assert cosines.max() == pytest.approx(np.cos(np.radians(25)), abs=tolerance)
    assert (scipy_of(q[:, -1]).inv() * scipy_of(data[:, :4])).magnitude().max() < tolerance
    assert np.abs(omega[:, -1]).max() < tolerance
    assert np.abs(wheels[:, :-1]).max() <= 0.7 + tolerance
    assert np.abs(plan.inputs).max() <= dtype(0.15)
    # Each may go round either side of the cone. Where they agree in that, they agree in the cost.
    both = plan.converged[:CHECKED] & (by_ipopt()[:, 0] == 1)
    assert np.isclose(plan.cost[:CHECKED], by_ipopt()[:, 2], rtol=1e-3)[both].mean() > 0.5


def test_units_do_not_change_the_plan(dtype, rng):
    for data, guess in zip(*map(dtype, keep_outs(10)), strict=True):
        expected = solve(data, guess, np.ones(5, dtype)).inputs
        for units in dtype(10.0 ** rng.choice([-6, 0, 6], (4, 5))):
            plan = solve(data, guess, units)
            assert plan.converged
            assert_close(plan.inputs / units[4], expected, atol=max(1.5e-7, 0.45 * np.finfo(dtype).eps ** 0.5))
