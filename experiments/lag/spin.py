"""A spin at a constant rate: each method's lag, and the bias of the rate that is fitted through it."""

import math
from functools import partial
from typing import Any, Literal, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from tqdm import tqdm

import jquat as jq
from experiments.lag.convergence import Fit, check_spin

SpinMethod = Literal["exp", "normalized_euler"]

AXIS = np.array([0.0, 0.0, 1.0])
SPIN_METHODS = get_args(SpinMethod)
SWEEP_TURNS = np.linspace(0.2, 2.0, 10)  # rad per step


@partial(jax.jit, static_argnames="steps")
def exact_spin(rate: float, dt: float, steps: int) -> Array:
    return jq.from_axis_angle(AXIS, rate * dt * jnp.arange(steps + 1))


@partial(jax.jit, static_argnames=("steps", "method"))
def rollout(omega: Any, dt: float, steps: int, method: SpinMethod) -> Array:
    return jq.integrate(jq.identity(), jnp.broadcast_to(omega, (steps, 3)), dt, method=method)


def step_angles(path: Array) -> np.ndarray:
    """Return the angle turned to reach each sample. Their sums don't wrap around at π, as a distance does."""
    return np.append(0.0, jq.distance(path[1:], path[:-1]))


def raw_euler_norms(rate: float, dt: float, steps: int) -> np.ndarray:
    """Return the length of explicit Euler's quaternion at each step, for as long as it stays below 1e12."""

    def euler(q: Array, _: None) -> tuple[Array, Array]:
        return q + dt * jq.derivative(q, rate * AXIS), jq.norm(q)

    norms = np.asarray(jax.lax.scan(euler, jq.identity(), length=steps + 1)[1])
    return norms[norms < 1e12]


def study_spin(fit: Fit, rate: float, dt: float, steps: int, method: SpinMethod) -> dict[str, Any]:
    """Measure a method's lag at the true rate, fit a rate through it, and replay that rate exactly."""
    target = exact_spin(rate, dt, steps)
    history = fit(method, target)
    check_spin(history, method, rate * dt)
    turn, losses = np.asarray(history[-1].params), [float(iterate.loss) for iterate in history]
    omega = turn / dt

    # The fitted step can pass a half turn and wrap around, so replay a fraction of it and scale up.
    parts = 1 + int(math.hypot(*turn))
    replayed = parts * step_angles(rollout(omega, dt / parts, steps, "exp"))
    exact = step_angles(target)
    lags = np.cumsum(exact - step_angles(rollout(rate * AXIS, dt, steps, method)))
    leads = np.cumsum(replayed - exact)
    return {
        "lag": lags[-1],
        "fitted_rate": math.hypot(*omega),
        "fitted_omega": omega,
        "loss": losses[-1],
        "rollout_error": np.asarray(jq.distance(rollout(omega, dt, steps, method), target)).max(),
        "replay_lead": leads[-1],
        "curves": {"lag": lags, "loss": losses, "replay_lead": leads},
    }


def study_spins(fit: Fit, rate: float, dt: float, steps: int) -> dict[str, Any]:
    return {m: study_spin(fit, rate, dt, steps, m) for m in tqdm(SPIN_METHODS, "Constant rate", leave=False)}


def sweep_step_sizes(fit: Fit, steps: int = 15) -> dict[str, Any]:
    """Return each method's lag as a fraction of the angle turned, and its fitted rate's relative bias."""
    sweep = {}
    for method in tqdm(SPIN_METHODS, "Step sizes", leave=False):
        runs = [study_spin(fit, 1.0, float(turn), steps, method) for turn in SWEEP_TURNS]
        sweep[method] = {
            "turn_per_step": SWEEP_TURNS,
            "relative_lag": np.array([run["lag"] for run in runs]) / (steps * SWEEP_TURNS),
            "relative_bias": np.array([run["fitted_rate"] for run in runs]) - 1,
        }
    return sweep
