"""Run a gyroscope's fit, retry or refuse it if it fails, and estimate its standard errors."""

from collections.abc import Callable, Iterator

import numpy as np

import jquat as jq
from experiments.gyro import checks
from experiments.gyro.agreement import check_convention
from experiments.gyro.calibration import Calibration, Model
from experiments.gyro.least_squares import error_angles, expansion, horizon_weights
from experiments.gyro.speeds import align_speeds, without_jitter
from experiments.gyro.stages import LOCAL, RIDGE, without_glitches
from experiments.gyro.windows import windows
from experiments.recordings import Recording

EASY_OFFSET = 0.02  # seconds; a fit that fails from this near is not failing for its clock


def checked_fit(
    fit: Callable[[Recording], Iterator[np.ndarray]], model: Model, recording: Recording, clock_offset: float = 0.0
) -> tuple[Calibration, np.ndarray]:
    """Return the fitted calibration and its standard errors, or exit if it doesn't explain the data."""
    check_convention(recording, clock_offset)  # In nearly planar motion, the fit would take it for a mounting.
    shifted = recording._replace(reference_times=recording.reference_times - clock_offset)
    *_, from_windows, params = np.array([*fit(shifted)]) + Calibration(0, 0, 0, clock_offset).to_vector()
    fitted = Calibration.from_vector(params)
    cleaned = without_glitches(model, recording, fitted)
    local = windows(cleaned, fitted.clock_offset, (LOCAL, LOCAL))
    errors = error_angles(model.residuals, params, local)
    if not checks.explains(local, errors[0]):
        lag, alike = align_speeds(cleaned)
        if alike and abs(lag - clock_offset) > EASY_OFFSET:
            print(f"No fit from zero; trying a clock offset of {lag:.2f} s, where the speeds line up.")
            return checked_fit(fit, model, recording, lag)
        checks.refuse(cleaned, local, errors[0], alike)

    smooth = windows(without_jitter(cleaned), fitted.clock_offset, (LOCAL, LOCAL))
    _, _, hessian = expansion(model.residuals, params, smooth, horizon_weights(errors), RIDGE / 1e6)
    # The last stage's change counts as uncertainty too, because drift may be its cause.
    standard_errors = np.hypot(checks.uncertainty(hessian, local, LOCAL), params - from_windows)
    checks.check_scale(fitted, standard_errors)
    return fitted._replace(mounting=jq.to_rotvec(jq.from_rotvec(fitted.mounting))), standard_errors
