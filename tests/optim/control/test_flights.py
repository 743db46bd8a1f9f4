"""The manual's drone in closed loop, in float32. The benchmark flies more seeds, and float64 too."""

from functools import cache

import numpy as np
import pytest

from benchmarks.flights import FULL, LIGHT, STRONG, drone, pilot, weather

pytestmark = [pytest.mark.slow, pytest.mark.optimized]
pilot = cache(pilot)
either_hessian = pytest.mark.parametrize("hessian", ["exact", "cost"])


@pytest.fixture(autouse=True)
def jax_settings():
    """The example is written for JAX's defaults."""


@either_hessian
def test_warm_solves_take_few_steps(hessian):
    flights = pilot(hessian, False)(*weather(*LIGHT, 2), FULL)
    assert flights.converged.all()
    assert np.median(flights.steps) <= min(5, flights.steps[0, 0] / 2)


@either_hessian
def test_one_step_a_tick_flies_as_well_as_full_solves(hessian):
    gusts, limit = weather(*STRONG, 12)
    full, brief = pilot("exact", False)(gusts, limit, FULL), pilot(hessian, False)(gusts, limit, 1)
    assert full.converged.all()
    assert (full.krpm > 0.995 * limit).any(-1).mean() > 0.4
    assert brief.costs.sum() < 1.15 * full.costs.sum()
    assert brief.positions[..., 2].min() > 0


@either_hessian
def test_it_recovers_from_a_gust_into_the_obstacle(hessian):
    (gusts, limit), example = weather(*LIGHT, 2), drone(False)
    gusts[:, 12, :2] += [[1.5, 1], [1, 2]]
    flights = pilot(hessian, False)(gusts, limit, FULL)
    distances = np.linalg.norm(flights.positions[..., :2] - np.asarray(example.OBSTACLE), axis=-1)
    assert flights.converged.all()
    assert (distances.min(1) < 0.9 * example.RADIUS).all()
    assert np.abs(flights.positions[:, -1] - np.asarray(example.wanted(124))).max() < 0.05
