"""Score a gyroscope's calibration, and write its results and figures."""

from pathlib import Path

import numpy as np

from experiments.common.report import publishing
from experiments.figures import gyro_fit as figures
from experiments.gyro.calibration import Calibration, Model
from experiments.gyro.coarsening import coarsening_errors
from experiments.gyro.least_squares import error_angles
from experiments.gyro.stages import LOCAL, WHOLE, without_glitches
from experiments.gyro.summary import print_summary, summarize
from experiments.gyro.windows import windows
from experiments.recordings import Recording


def open_loop_error(model: Model, recording: Recording, calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """Return times and errors in degrees, from the first reference attitude and again after each gap."""
    data = windows(recording, calibration.clock_offset, (LOCAL, WHOLE))
    errors = error_angles(model.residuals, calibration.to_vector(), data)[1]
    return data.reference_times[: data.rows_used], np.degrees(errors)


def report(
    out: Path,
    model: Model,
    recording: Recording,
    fitted: Calibration,
    standard_errors: np.ndarray,
    truth: Calibration | None,
) -> None:
    cleaned = without_glitches(model, recording, fitted)
    before = open_loop_error(model, cleaned, Calibration(0.0, 0.0, 0.0, 0.0))
    after = open_loop_error(model, cleaned, fitted)
    coarsening = coarsening_errors(recording.imu_times, np.asarray(model.body_rates(fitted, recording.gyro)))

    results = summarize(recording, cleaned, fitted, standard_errors, before[1], after[1], coarsening)
    if truth is not None:
        results["truth"] = truth.to_results()
    print_summary(results)
    with publishing(out, results) as folder:
        figures.error_over_time(before, after).savefig(folder / "gyro_fit_error.png")
        figures.error_by_step(coarsening, results["rms_deg_fitted"]).savefig(folder / "gyro_fit_steps.png")
