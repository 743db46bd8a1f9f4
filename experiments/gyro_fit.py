"""Calibrate a gyroscope against reference attitudes: bias, scale, mounting and clock offset.

With no files, fit a simulated recording and print the truth beside the fit.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import tqdm

import jquat as jq
from experiments import recordings
from experiments.common.report import argument_parser, publishing
from experiments.figures import gyro_fit as figures
from experiments.gyro import checks
from experiments.gyro.calibration import NAMES, Calibration
from experiments.gyro.coarsening import coarsening_errors
from experiments.gyro.glitches import drop_glitches
from experiments.gyro.least_squares import error_angles, expansion, horizon_weights
from experiments.gyro.simulation import TRUTH, simulate
from experiments.gyro.speeds import align_speeds, without_jitter
from experiments.gyro.summary import print_summary, summarize
from experiments.gyro.windows import Windows, windows
from experiments.recordings import Recording

BRIEF, LOCAL, WHOLE = 0.1, 1.0, np.inf  # horizons, in seconds
# A weak pull to zero, which holds the parameters that the motion leaves free.
PULL = Calibration(bias=1.0, log_scale=10.0, mounting=0.1, clock_offset=10.0).to_vector()
# With the mounting still far off, shrinking the scale to nothing would be the quickest way down.
HOLD_SCALE = Calibration(bias=0.0, log_scale=1e4, mounting=0.0, clock_offset=0.0).to_vector()
# Error folds at π, so the horizon grows. The last stage keeps the local errors in its loss, or else
# it would bend scale and mounting to absorb a long recording's drift.
STAGES = (
    ((BRIEF, BRIEF), PULL / 1000 + HOLD_SCALE),
    ((BRIEF, LOCAL), PULL / 100),
    ((LOCAL, LOCAL), PULL),
    ((LOCAL, WHOLE), PULL),
)
EASY_OFFSET = 0.02  # seconds; a fit that fails from this near is not failing for its clock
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
    """Return the error of each reference attitude as predicted from each of its starts: (horizons, M, 3)."""
    q = alignment(params, data)  # A perfect gyroscope keeps it constant, so one integration serves all.
    return jq.minus(q, q[data.starts], frame="world")


def without_glitches(recording: Recording, calibration: Calibration) -> Recording:
    data = windows(recording, calibration.clock_offset, (LOCAL, LOCAL))
    return drop_glitches(recording, data, np.asarray(alignment(calibration.to_vector(), data)))


def loss(params: Any, data: Windows, weights: Any, pull: Any) -> jax.Array:
    return jnp.sum((weights * residuals(params, data)) ** 2) + jnp.sum(pull * params**2)


@jax.jit
def descend(move: Any, state: Any, start: Any, basis: Any, *problem: Any) -> tuple[Any, Any]:
    def loss_at(move: jax.Array) -> jax.Array:
        return loss(start + basis @ move, *problem)

    # The line search differentiates the loss, and leaves its last value and gradient in the state.
    value, gradient = optax.tree.get(state, "value"), optax.tree.get(state, "grad")
    updates, state = OPTIMIZER.update(gradient, state, move, value=value, grad=gradient, value_fn=loss_at)
    return optax.apply_updates(move, updates), state


def fit(recording: Recording) -> Iterator[np.ndarray]:
    """Yield the calibration, as a vector, after each stage."""
    params: np.ndarray = np.zeros(len(NAMES))
    for horizons, pull in tqdm(STAGES, desc="fitting", unit="stage", leave=False, disable=None):
        so_far = Calibration.from_vector(params)  # The better it is, the smaller the glitches that show.
        data = windows(without_glitches(recording, so_far), so_far.clock_offset, horizons)
        weights = horizon_weights(error_angles(residuals, params, data))
        value, gradient, hessian = expansion(residuals, params, data, weights, pull)
        # The parameters' effects differ by many orders of magnitude. In this basis they are all alike.
        basis = np.linalg.inv(np.linalg.cholesky(hessian)).T
        move = np.zeros(len(params))
        state = optax.tree.set(OPTIMIZER.init(move), value=value, grad=gradient @ basis)
        for _ in range(50):
            move, state = jax.device_get((move, state))  # A fresh state's weak types would compile twice.
            move, state = descend(move, state, params, basis, data, weights, pull)
            if np.linalg.norm(optax.tree.get(state, "grad")) < 1e-4:
                break
        params = params + basis @ np.asarray(move)
        yield params


def calibrate(recording: Recording, clock_offset: float = 0.0) -> tuple[Calibration, np.ndarray]:
    """Return the fitted calibration and its standard errors, or exit if it doesn't explain the data."""
    shifted = recording._replace(reference_times=recording.reference_times - clock_offset)
    *_, from_windows, params = np.array([*fit(shifted)]) + Calibration(0, 0, 0, clock_offset).to_vector()
    fitted = Calibration.from_vector(params)
    cleaned = without_glitches(recording, fitted)
    local = windows(cleaned, fitted.clock_offset, (LOCAL, LOCAL))
    errors = error_angles(residuals, params, local)
    if not checks.explains(local, errors[0]):
        lag, alike = align_speeds(cleaned)
        if alike and abs(lag - clock_offset) > EASY_OFFSET:
            print(f"No fit from zero; trying a clock offset of {lag:.2f} s, where the speeds line up.")
            return calibrate(recording, lag)
        checks.refuse(cleaned, local, errors[0], alike)

    smooth = windows(without_jitter(cleaned), fitted.clock_offset, (LOCAL, LOCAL))
    _, _, hessian = expansion(residuals, params, smooth, horizon_weights(errors), PULL / 1e6)
    # What the whole recording changed is doubt too: drift may be its cause.
    standard_errors = np.hypot(checks.uncertainty(hessian, local, LOCAL), params - from_windows)
    checks.check_scale(fitted, standard_errors)
    return fitted._replace(mounting=jq.to_rotvec(jq.from_rotvec(fitted.mounting))), standard_errors


def open_loop_error(recording: Recording, calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """Return times and errors in degrees, from the first reference attitude and again after each gap."""
    data = windows(recording, calibration.clock_offset, (LOCAL, WHOLE))
    errors = error_angles(residuals, calibration.to_vector(), data)[1]
    return data.reference_times[: data.rows_used], np.degrees(errors)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser("gyro_fit", __doc__)
    recordings.add_arguments(parser)
    args = parser.parse_args(argv)
    with jax.enable_x64():
        loaded = recordings.load(args)
        recording = simulate() if loaded is None else loaded
        fitted, standard_errors = calibrate(recording)
        cleaned = without_glitches(recording, fitted)
        before, after = open_loop_error(cleaned, Calibration(0.0, 0.0, 0.0, 0.0)), open_loop_error(cleaned, fitted)
        coarsening = coarsening_errors(recording.imu_times, np.asarray(body_rates(fitted, recording.gyro)))

    results = summarize(recording, cleaned, fitted, standard_errors, before[1], after[1], coarsening)
    if loaded is None:
        results["truth"] = TRUTH.to_results()
    print_summary(results)
    with publishing(args.out, results) as folder:
        figures.error_over_time(before, after).savefig(folder / "gyro_fit_error.png")
        figures.error_by_step(coarsening, results["rms_deg_fitted"]).savefig(folder / "gyro_fit_steps.png")


if __name__ == "__main__":
    main()
