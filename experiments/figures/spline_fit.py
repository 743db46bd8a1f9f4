"""The figure and the table of the spline fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import jquat as jq
from experiments.common.report import print_table
from experiments.common.style import BLUE, GREEN, ORANGE, panels
from experiments.gyro.summary import print_glitches

QUANTITIES = {"q": ("attitude", "°"), "omega": ("rate", "rad/s"), "alpha": ("acceleration", "rad/s²")}
LINES: dict[str, dict[str, Any]] = {
    "spline": {"label": "B-spline", "color": BLUE, "lw": 1.8, "zorder": 3},
    "differences": {"label": "differences over ± a sample", "color": ORANGE, "lw": 0.6},
    "wide_differences": {"label": "differences over ± half a spacing", "color": GREEN, "lw": 0.9},
}
MOST_POINTS = 400  # more would blur the noise into a band


def print_summary(results: Mapping[str, Any]) -> None:
    fit = [[results["spacing"], results["residual_deg"], 100 * results["scored_share"]]]
    print_table(["knot spacing (s)", "RMS residual (°)", "times scored (%)"], fit, ".3g")
    if known := results["rms_error"]["spline"]:
        headers = ["RMS error", *("{} ({})".format(*QUANTITIES[key]) for key in known)]
        rows = [[LINES[name]["label"], *rms.values()] for name, rms in results["rms_error"].items()]
        print_table(headers, rows, ".3g")
    if "clock_offset" in results:
        used, found = _offset(results["clock_offset"]), _offset(results["clock_offset_found"])
        print(f"Clock offset found: {found}. Added to the gyroscope's stamps: {used}.")
    print_glitches(results["glitches"])


def comparison(
    t: np.ndarray,
    scored: np.ndarray,
    estimates: Mapping[str, jq.Motion],
    truth: Mapping[str, np.ndarray],
    errors: Mapping[str, Mapping[str, np.ndarray]],
    rms: Mapping[str, Mapping[str, float]],
) -> Figure:
    """Draw one component of each quantity, then the size of the error wherever the truth is known."""
    spline = estimates["spline"]
    shown = _briskest(np.where(scored[:, None], spline.omega, 0))
    times = np.where(scored, t, np.nan)[shown]
    truth_name = "truth" if "q" in truth else "gyroscope"
    figure, _ = panels(*{0: (1, 3), 1: (2, 2), 3: (2, 3)}[len(truth)], sharex=True)
    value_panels, error_panels = figure.axes[:3], figure.axes[3:]

    def drawn(key: str, values: np.ndarray) -> np.ndarray:
        signs = np.sign(np.vecdot(values, spline.q))[:, None] if key == "q" else 1
        return np.where(scored[:, None], signs * np.asarray(values), np.nan)[shown]

    for panel, (key, (quantity, unit)) in zip(value_panels, QUANTITIES.items(), strict=True):
        axis = np.argmax(np.nanvar(drawn(key, getattr(spline, key)), axis=0))
        label = f"quaternion {'wxyz'[axis]}" if key == "q" else f"body {'xyz'[axis]} ({unit})"
        panel.set(title=quantity.capitalize(), ylabel=label)
        for name, motion in estimates.items():
            panel.plot(times, drawn(key, getattr(motion, key))[:, axis], **LINES[name])
        if key in truth:
            panel.plot(times, drawn(key, truth[key])[:, axis], "k--", lw=1, zorder=4, label=truth_name)

    for panel, key in zip(error_panels, truth, strict=True):
        quantity, unit = QUANTITIES[key]
        panel.set(title=f"{quantity.capitalize()} against the {truth_name}", ylabel=f"error ({unit})")
        for name in estimates:
            panel.plot(times, errors[name][key][shown], **LINES[name])
        panel.set_ylim(0, 1.3 * panel.get_ylim()[1])
        labels = [f"{rms[name][key]:.3g}" for name in estimates]
        panel.legend(labels, title="RMS over the whole run", loc="upper center", ncols=3, frameon=False)

    figure.axes[-1].locator_params("x", steps=[1, 2, 5, 10])  # Labels of quarter seconds would touch.
    figure.supxlabel("time (s)", fontsize="medium")
    handles = value_panels[1].get_lines()
    figure.legend(handles=handles, loc="outside upper center", ncols=4, frameon=False)
    return figure


def _offset(seconds: float) -> str:
    return f"{1e3 * seconds:+.2f} ms" if seconds else "none"


def _briskest(omega: np.ndarray) -> slice:
    energy = np.convolve(np.sum(omega**2, axis=1), np.ones(min(MOST_POINTS, len(omega))), "valid")
    return slice(np.argmax(energy), np.argmax(energy) + MOST_POINTS)
