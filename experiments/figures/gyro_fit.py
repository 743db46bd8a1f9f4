"""The figures of the gyroscope calibration."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from experiments.common.style import BLUE, GREEN, GREY, RED, panels
from experiments.gyro.checks import rms

Curve = tuple[np.ndarray, np.ndarray]
INTEGRATORS = {
    "normalized_euler": ("normalised Euler", RED, "s"),
    "exp": ("exponential step", BLUE, "o"),
    "integrate_samples": ("integrate_samples", GREEN, "^"),
}


def error_over_time(before: Curve, after: Curve) -> Figure:
    """Draw the open-loop error, given as times and degrees, before and after the calibration."""
    figure, (both, alone) = panels(1, 2, sharex=True)
    for curve, name, colour in ((before, "raw", RED), (after, "calibrated", BLUE)):
        both.plot(*_broken_at_gaps(*curve), color=colour, lw=0.8, label=f"{name}: {rms(curve[1]):.2f}° RMS")
    both.set_title("Integrated gyroscope against the reference")
    both.set_ylim(0, 1.25 * both.get_ylim()[1])
    both.legend(loc="upper left", ncols=2, frameon=False)
    alone.plot(*_broken_at_gaps(*after), color=BLUE, lw=0.8)
    alone.set(title="Calibrated, magnified", ylim=(0, None))
    for panel in (both, alone):
        panel.set(xlabel="time (s)", ylabel="attitude error (°)")
    return figure


def error_by_step(coarsening: Mapping[str, Sequence[float]], fitted_rms: float) -> Figure:
    """Draw each integrator's own error against its step, beside the error that the calibration leaves."""
    figure, (cost, lag) = panels(1, 2, sharex=True)
    steps = 1e3 * np.asarray(coarsening["step"])
    for key, (name, colour, marker) in INTEGRATORS.items():
        cost.loglog(steps, coarsening[key], color=colour, marker=marker, label=name)
    cost.axhline(fitted_rms, color=GREY, ls=":", label="error left by the calibration")
    cost.set(title="The cost of a coarser step", ylabel="RMS error against the full rate (°)")

    lags = np.asarray(coarsening["euler_lag"])
    lag.loglog(steps, lags, color=RED, marker="s", ls="", label="measured")
    lag.loglog(steps, lags[0] * (steps / steps[0]) ** 2, color=GREY, ls="--", label="proportional to step²")
    lag.set(title="Euler's lag alone", ylabel="RMS angle from the exponential step (°)")
    for panel in (cost, lag):
        panel.set_xlabel("step (ms)")
        panel.set_xticks(steps, [f"{step:.3g}" for step in steps])
        panel.set_xticks([], minor=True)
        panel.yaxis.set_major_formatter("{x:g}")
        panel.legend(fontsize="small")
    return figure


def _broken_at_gaps(times: np.ndarray, values: np.ndarray) -> Curve:
    steps = np.diff(times)
    gaps = np.flatnonzero(steps > 5 * np.median(steps)) + 1
    return np.insert(times, gaps, np.nan), np.insert(values, gaps, np.nan)
