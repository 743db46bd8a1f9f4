"""`integrate_samples` on stamps as they really come: jittered, bursty, random, and with gaps."""

import jax
import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid

import jquat as jq
from tests.support import ONE, Z, assert_close, coning, scipy_of, turn

COUNT = 48
GRIDS = {
    "even": lambda rng, shape: np.ones(shape),
    "random arrivals": lambda rng, shape: rng.exponential(size=shape),
    "bursts": lambda rng, shape: np.where(rng.uniform(size=shape) < 0.25, 1, 1e-3 * rng.uniform(size=shape)),
    "pairs": lambda rng, shape: np.where(np.arange(shape[1]) % 2, 1, rng.uniform(size=(shape[0], 1)) ** 3),
    "repeats": lambda rng, shape: rng.integers(0, 3, shape).astype(float),
    "a gap": lambda rng, shape: np.where(
        np.arange(shape[1]) == rng.integers(0, shape[1], (shape[0], 1)), 10 ** rng.uniform(0, 4, shape), 1
    ),
    "any scale": lambda rng, shape: 10 ** rng.uniform(-3, 0, shape),
}


def stamps(steps):
    return np.concatenate([np.zeros((*steps.shape[:-1], 1)), steps.cumsum(-1)], -1)


@jax.jit
def weights(times):
    """The derivative of the last angle in each sample, at rest."""
    end = jax.grad(lambda omega: 2 * jq.integrate_samples(ONE, omega, times)[:, -1, 3].sum())
    return end(np.zeros((*times.shape, 3)))[..., 2]


@pytest.mark.parametrize("count", [3, 5, COUNT])
def test_noise_is_within_half_again_of_the_trapezoid_rules(count, rng):
    for name, grid in GRIDS.items():
        steps = grid(rng, (500, count))
        trapezoid = (np.pad(steps, ((0, 0), (1, 0))) + np.pad(steps, ((0, 0), (0, 1)))) / 2
        noise = np.linalg.norm(weights(stamps(steps)), axis=-1)
        assert (noise <= 1.5 * np.linalg.norm(trapezoid, axis=-1)).all(), name


def test_a_gap_of_many_turns_does_not_magnify_noise():
    times = np.r_[0, 0.01, 0.02, 20.02, 20.03]
    omega = np.tile(3 * Z, (5, 1))
    jacobian = jax.jit(jax.jacfwd(lambda omega: jq.integrate_samples(ONE, omega, times)[-1]))(omega)
    trapezoid = jax.jit(jax.jacfwd(lambda w: jq.integrate(ONE, (w[1:] + w[:-1]) / 2, np.diff(times))[-1]))(omega)
    assert (np.linalg.norm(jacobian, axis=(0, 1)) <= 1.5 * np.linalg.norm(trapezoid, axis=(0, 1))).all()


def test_a_sample_stamped_just_before_the_next():
    times = np.arange(201) / 100
    rate = 3 * np.sin(2 * np.pi * times)
    times[100] = times[101] - 1e-5
    q = jq.integrate_samples(np.float32(ONE), np.float32(rate[:, None] * Z), times)
    assert np.degrees(scipy_of(q[-1]).magnitude()) < 0.15


def test_noise_at_random_times(rng):
    times, omega = np.sort(rng.uniform(0, 60, 6000)), 0.01 * rng.normal(size=(40, 6000, 3))
    drift = scipy_of(jq.integrate_samples(np.float32(ONE), np.float32(omega), times)[:, -1]).magnitude()
    trapezoid = cumulative_trapezoid(omega, times, axis=1)[:, -1]
    assert np.linalg.norm(drift) < 1.5 * np.linalg.norm(trapezoid)


@pytest.mark.parametrize("jitter", [0.1, 0.3, 0.49])
def test_fourth_order_on_a_jittered_grid(jitter, rng):
    errors = []
    for count in 48, 384:
        times = (np.arange(count) + rng.uniform(-jitter, jitter, (50, count))) * 2 / count
        truth, omega = coning(times)
        errors.append(np.abs(jq.integrate_samples(truth[:, 0], omega, times) - truth).max((1, 2)).mean())
    assert np.log(errors[0] / errors[1]) / np.log(8) == pytest.approx(4, abs=0.3)


def test_a_repeated_stamp_is_a_step_of_zero(dtype):
    times = np.array([0, 0.1, 0.2, 0.2, 0.3], dtype)
    omega = np.tile(Z, (5, 1)).astype(dtype)
    assert_close(jq.integrate_samples(dtype(ONE), omega, times), turn(times[:, None] * Z))
    assert_close(jq.integrate_ode(lambda t, q: [0, 0, 1], dtype(ONE), times), turn(times[:, None] * Z))
    end = jax.jit(jax.grad(lambda times: jq.angle(jq.integrate_samples(dtype(ONE), omega, times)[-1])))
    assert_close(end(times), [-1, 0, 0, 0, 1])


def test_a_repeated_row_changes_nothing(rng):
    times, omega = np.arange(9) / 10, rng.normal(size=(9, 3))
    for repeated in range(9):
        rows = np.sort(np.r_[np.arange(9), repeated])
        expected = jq.integrate_samples(ONE, omega, times)[rows]
        assert_close(jq.integrate_samples(ONE, omega[rows], times[rows]), expected)
