"""Calibrate a gyroscope against reference attitudes: bias, scale, mounting and clock offset.

With no files, fit a simulated recording and print the truth beside the fit.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

import jquat as jq
from experiments import recordings
from experiments.common.report import argument_parser
from experiments.gyro.calibration import NAMES, Calibration, Model
from experiments.gyro.least_squares import precondition
from experiments.gyro.report import report
from experiments.gyro.simulation import TRUTH, simulate
from experiments.gyro.stages import prepare_stage, stages
from experiments.gyro.validation import checked_fit
from experiments.gyro.windows import Windows
from experiments.recordings import Recording

OPTIMIZER = optax.lbfgs()


def body_rates(calibration: Calibration, gyro: Any) -> jax.Array:
    corrected = jnp.exp(calibration.log_scale) * (gyro - calibration.bias)
    return jq.rotate(jq.from_rotvec(calibration.mounting), corrected)


@jax.jit
def alignment(params: Any, data: Windows) -> jax.Array:
    """Return the rotation between each reference attitude and the integrated gyroscope: (M, 4)."""
    calibration = Calibration.from_vector(params)
    path = jq.integrate_samples(jq.identity(), body_rates(calibration, data.gyro), data.imu_times)
    stamps = data.reference_times - calibration.clock_offset
    integrated = jq.interpolate(data.imu_times, path, stamps, outside="extrapolate")
    return jq.relative(data.attitudes, integrated, frame="world")


def residuals(params: Any, data: Windows) -> jax.Array:
    """Return the error of each reference attitude as predicted from earlier ones: (horizons, M, 3)."""
    q = alignment(params, data)  # A perfect gyroscope keeps it constant, so one integration serves all.
    return jq.minus(q, q[data.starts], frame="world")


MODEL = Model(body_rates, alignment, residuals)


def loss(params: Any, data: Windows, weights: Any, ridge: Any) -> jax.Array:
    return jnp.sum((weights * residuals(params, data)) ** 2) + jnp.sum(ridge * params**2)


@jax.jit
def lbfgs_step(x: Any, state: Any, start: Any, basis: Any, *loss_args: Any) -> tuple[Any, Any]:
    """Take one step in the preconditioned variables x, where params = start + basis @ x."""

    def loss_at(x: jax.Array) -> jax.Array:
        return loss(start + basis @ x, *loss_args)

    # The line search differentiates the loss, and leaves its last value and gradient in the state.
    value, grad = optax.tree.get(state, "value"), optax.tree.get(state, "grad")
    updates, state = OPTIMIZER.update(grad, state, x, value=value, grad=grad, value_fn=loss_at)
    return optax.apply_updates(x, updates), state


def fit(recording: Recording) -> Iterator[np.ndarray]:
    """Fit over ever longer prediction horizons, and yield the parameters after each stage."""
    params: np.ndarray = np.zeros(len(NAMES))
    for horizons, ridge in stages():
        data, weights = prepare_stage(MODEL, params, recording, horizons)
        basis, value, grad = precondition(residuals, params, data, weights, ridge)
        x = np.zeros(len(params))
        state = optax.tree.set(OPTIMIZER.init(x), value=value, grad=grad)
        for _ in range(50):
            x, state = jax.device_get((x, state))  # A fresh state's weak types would compile twice.
            x, state = lbfgs_step(x, state, params, basis, data, weights, ridge)
            if np.linalg.norm(optax.tree.get(state, "grad")) < 1e-4:
                break
        params = params + basis @ np.asarray(x)
        yield params


def main(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser("gyro_fit", __doc__)
    recordings.add_arguments(parser)
    args = parser.parse_args(argv)
    with jax.enable_x64():
        loaded = recordings.load(args)
        recording, truth = (simulate(), TRUTH) if loaded is None else (loaded, None)
        fitted, standard_errors = checked_fit(fit, MODEL, recording)
        report(args.out, MODEL, recording, fitted, standard_errors, truth)


if __name__ == "__main__":
    main()
