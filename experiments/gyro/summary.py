"""A gyroscope calibration's table and warnings in the terminal."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from experiments.common.report import print_table
from experiments.gyro.calibration import NAMES, UNITS

LARGE_DRIFT = 5.0  # degrees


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
    if results["undetermined"]:
        names = ", ".join(results["undetermined"])
        _warn(f"the data do not determine {names}; record brisk turns about every axis")
    if results["rms_deg_fitted"] > LARGE_DRIFT:
        _warn("short windows fit but the whole does not: the bias wanders, or the first attitude is wrong")


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
