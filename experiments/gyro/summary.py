"""A gyroscope calibration's results, and their table and warnings in the terminal."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from experiments.common.report import print_table
from experiments.gyro.calibration import NAMES, UNITS, Calibration
from experiments.gyro.checks import rms, undetermined
from experiments.gyro.glitches import dropped_times
from experiments.gyro.windows import stretches
from experiments.recordings import Recording

LARGE_DRIFT = 5.0  # degrees


def summarize(
    recording: Recording,
    cleaned: Recording,
    fitted: Calibration,
    standard_errors: np.ndarray,
    raw_errors: np.ndarray,
    fitted_errors: np.ndarray,
    coarsening: Mapping[str, list[float]],
) -> dict[str, Any]:
    """Return the contents of results.json. The open-loop errors are in degrees."""
    return {
        "rms_deg_raw": rms(raw_errors),
        "rms_deg_fitted": rms(fitted_errors),
        **fitted.to_results(),
        "standard_error": dict(zip(fitted.to_results(), Calibration.from_vector(standard_errors), strict=True)),
        "undetermined": undetermined(standard_errors),
        "gyro_gaps": len(stretches(recording.imu_times)[0]) - 1,
        "glitches": dropped_times(recording, cleaned).tolist(),
        "coarsening": coarsening,
    }


def print_summary(results: Mapping[str, Any]) -> None:
    def column(source: Mapping[str, Any]) -> np.ndarray:
        return np.hstack([source[field] for field in ("bias", "scale", "mounting", "clock_offset")])

    columns = {"parameter": NAMES, "unit": UNITS, "fitted": column(results)}
    if "truth" in results:
        columns["truth"] = column(results["truth"])
    columns["standard error"] = [
        "not determined" if name in results["undetermined"] else f"± {error:.0e}"
        for name, error in zip(NAMES, column(results["standard_error"]), strict=True)
    ]
    print_table(list(columns), zip(*columns.values(), strict=True), floatfmt=".5f")
    print(f"Open-loop RMS error: {results['rms_deg_raw']:.2f}° raw, {results['rms_deg_fitted']:.2f}° fitted")
    if results["gyro_gaps"]:
        print(f"It restarts from the reference after each gap of the gyroscope ({results['gyro_gaps']}).")
    print_glitches(results["glitches"])
    if results["undetermined"]:
        names = ", ".join(results["undetermined"])
        _warn(f"the data do not determine {names}; record brisk turns about every axis")
    if results["rms_deg_fitted"] > LARGE_DRIFT:
        _warn("short windows fit but the whole does not: the bias wanders, or the reference starts wrong")


def print_glitches(times: Sequence[float]) -> None:
    if times:
        print(f"Reference attitudes left out as glitches: {len(times)}, the first at {times[0]:.2f} s.")


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
