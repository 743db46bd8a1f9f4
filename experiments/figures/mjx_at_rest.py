"""The figure and the table of the slew in MJX."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiments.common.report import print_table
from experiments.common.style import BLUE, RED, panels

LINES = {"mjx": ("mjx.step", RED), "jquat": ("mju.patch_mjx(mjx.step)", BLUE)}


def print_summary(results: Mapping[str, Any]) -> None:
    rows = [[LINES[key][0], r["first_slope"], r["miss_deg"], r["rate_deg_s"]] for key, r in results.items()]
    print_table(["step", "first gradient's length", "final miss (°)", "final rate (°/s)"], rows, ".3g")


def comparison(runs: Mapping[str, Any], timestep: float) -> Figure:
    """Draw each optimiser's progress, and the slew that it ends with."""
    figure, (progress, slew) = panels(1, 2)
    progress.set(title="Adam from zero torque", xlabel="iteration", ylabel="final miss (°)", yscale="log")
    slew.set(title="The slew that it finds", xlabel="time (s)", ylabel="angle to the target (°)")
    for key, run in runs.items():
        (name, color), miss = LINES[key], run["miss_deg"]
        progress.plot(miss[:, -1], color=color, label=f"{name}: first gradient {run['slope'][0]:.3g}")
        slew.plot(timestep * (1 + np.arange(miss.shape[1])), miss[-1], color=color)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
