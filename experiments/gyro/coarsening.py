"""What each integrator loses on recorded motion as its step grows."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jquat as jq
from experiments.gyro.checks import rms
from experiments.gyro.windows import stretches

STRIDES = (1, 2, 4, 8, 16)
SECONDS = 60.0  # Lag adds up, so a fixed span keeps recordings comparable and the error short of π.


def coarsening_errors(times: np.ndarray, omega: np.ndarray) -> dict[str, list[float]]:
    """Return `step` in seconds and each integrator's RMS error in degrees, as steps are merged.

    The integrators get each step's mean rate, as from a slower gyroscope that averages: dropping samples
    would alias vibration, and holding a step's first sample would add half a step of clock offset.
    Errors are against `integrate_samples` at the full rate, so they hold no sensor or reference error.
    `euler_lag` is the angle between the two one-step methods.
    """
    span = _busiest_span(times, omega)
    times, omega = times[span], omega[span]
    exact = np.asarray(jq.integrate_samples(jq.identity(), omega, times))
    turned = _integral(times, omega)
    results: dict[str, list[float]] = {"step": []}
    for stride in (stride for stride in STRIDES if stride < len(times)):
        dt = np.diff(times[::stride])
        means = np.diff(turned[::stride], axis=0) / dt[:, None]
        # Padded to the full length, so that all strides share one compilation.
        steps = np.minimum(np.arange(len(times) - 1), len(dt) - 1)
        paths = _trajectories(means[steps], dt[steps])
        pairs = {name: (path, exact[np.append(0, steps + 1) * stride]) for name, path in paths.items()}
        pairs["euler_lag"] = (paths["normalized_euler"], paths["exp"])
        results["step"].append(np.median(dt))
        for name, pair in pairs.items():
            angles = np.asarray(jq.distance(*pair))[: len(dt) + 1]
            results.setdefault(name, []).append(rms(np.degrees(angles)))
    return results


def _integral(times: np.ndarray, omega: np.ndarray) -> np.ndarray:
    """Return the running integral, by the trapezoid rule corrected with the slopes at each step's ends."""
    h, slopes = np.diff(times)[:, None], np.gradient(omega, times, axis=0)
    steps = h * (omega[1:] + omega[:-1]) / 2 - h**2 * np.diff(slopes, axis=0) / 12
    return np.cumulative_sum(steps, axis=0, include_initial=True)


@jax.jit
def _trajectories(means: Any, dt: Any) -> dict[str, jax.Array]:
    # `integrate_samples` wants the rates at the steps' ends. Those of the cubic that has four
    # neighbouring means keep its fourth order.
    m = jnp.pad(means, ((2, 2), (0, 0)), mode="edge")
    samples = (7 * (m[1:-2] + m[2:-1]) - (m[:-3] + m[3:])) / 12
    return {
        "normalized_euler": jq.integrate(jq.identity(), means, dt, method="normalized_euler"),
        "exp": jq.integrate(jq.identity(), means, dt),
        "integrate_samples": jq.integrate_samples(jq.identity(), samples, jnp.append(0, jnp.cumsum(dt))),
    }


def _busiest_span(times: np.ndarray, omega: np.ndarray) -> slice:
    """Return the samples, free of gaps and at most `SECONDS` long, that hold the most turning."""
    first, last = stretches(times)
    ends = np.minimum(np.searchsorted(times, times + SECONDS), np.repeat(last, last - first + 1))
    turned = np.cumsum(np.linalg.norm(omega, axis=1))
    start = np.argmax(turned[ends] - turned)
    return slice(start, ends[start] + 1)
