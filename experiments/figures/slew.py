"""The figure and the table of the slews."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import jquat as jq
from experiments.common.report import print_table
from experiments.common.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, panels

SCORES = {"miss_deg": "miss (°)", "rate_deg_s": "rate (°/s)", "effort": "effort", "slope": "gradient"}


def print_summary(results: Mapping[str, Any]) -> None:
    adam, newton = results["adam"], results["newton"]
    rows = {
        f"Adam, median of {len(adam['targets'])}": [np.median(adam[key]) for key in SCORES],
        "Adam, largest": [np.max(adam[key]) for key in SCORES],
        "Adam, first target": [adam[key][0] for key in SCORES],
        f"Newton, first target, {len(newton['slopes']) - 1} iterations": [newton[key] for key in SCORES],
    }
    print_table(["at the end", *SCORES.values()], [[name, *row] for name, row in rows.items()], ".3g")


def overview(results: Mapping[str, Any], batch: Mapping[str, Any], duration: float, bound: float) -> Figure:
    """Draw the batch's progress and final misses, then both methods on the first target."""
    figure, ((progress, misses), (slopes, torques)) = panels(2, 2)
    miss, newton = batch["miss_deg"], results["newton"]
    progress.plot(miss.max(axis=1), color=RED, label="worst")
    progress.plot(np.median(miss, axis=1), color=BLUE, label="median")
    progress.axhline(bound, color=GREY, ls="--", label=f"{bound}°")
    title = f"Adam on {miss.shape[1]:,} slews, from zero torque"
    progress.set(title=title, xlabel="iteration", ylabel="final miss (°)", yscale="log")

    targets = results["adam"]["targets"]
    angle = np.degrees(jq.angle(targets))
    misses.scatter(angle, miss[-1], s=5, color=BLUE, label="random targets")
    for name, marker, color, chosen in [
        ("± identity", "s", GREEN, angle == 0),
        ("exact half turns", "D", RED, targets[:, 0] == 0),
    ]:
        misses.scatter(angle[chosen], miss[-1, chosen], s=25, marker=marker, color=color, label=name)
    misses.set(title="Where each slew ends", xlabel="angle of the slew (°)", ylabel="final miss (°)")

    slopes.plot(batch["slope"][:, 0], color=BLUE, label="Adam")
    slopes.plot(newton["slopes"], ".-", color=ORANGE, label="Newton, on\nexact Hessians")
    slopes.set(title="One half turn: convergence", xlabel="iteration", ylabel="gradient's length")
    slopes.set_xscale("symlog", linthresh=10)
    slopes.set(yscale="log", xlim=(0, None))
    slopes.xaxis.set_major_formatter("{x:g}")

    edges = np.linspace(0, duration, len(newton["torques"]) + 1)
    for axis, values, color in zip("xyz", newton["torques"].T, [GREEN, PURPLE, GREY], strict=True):
        torques.stairs(values, edges, baseline=None, color=color, lw=1.5, label=f"body {axis}")
    torques.set(title="One half turn: Newton's torques", xlabel="time (s)", ylabel="torque (N m)")
    progress.legend(frameon=False)
    misses.legend()
    slopes.legend(frameon=False, loc="lower left")
    torques.legend(frameon=False)
    return figure
