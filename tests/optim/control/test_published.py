"""A few of the benchmark's published problems, which need restoration, a free duration or a singular arc."""

import jax
import pytest

from benchmarks.published import PROBLEMS
from benchmarks.published.check import checker
from benchmarks.published.problem import GUESSES
from benchmarks.published.solvers import by_jquat

pytestmark = [pytest.mark.slow, pytest.mark.optimized]


@pytest.mark.parametrize(("name", "dtype"), [("goddard", "float64"), ("zermelo", "float32"), ("ducted_fan", "float32")])
def test_ipopt_confirms_the_plan_from_every_guess(name, dtype):
    problem = PROBLEMS[name]
    solve, check = by_jquat(problem, dtype), checker(problem)
    for draw in range(GUESSES):
        with jax.numpy_dtype_promotion("standard"), jax.numpy_rank_promotion("allow"):  # as the problems are written
            found = solve(problem.guess(draw))
        verdict = check(found.plan, dtype)
        assert found.converged
        assert verdict.polished_cost is not None
        assert not verdict.is_false, verdict
