"""The figure and the table of the learned controller."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiments.common.report import print_table
from experiments.common.style import BLUE, GREY, ORANGE, panels

LINES: dict[str, dict[str, Any]] = {
    "mlp": {"label": "learned MLP", "color": BLUE, "zorder": 3},
    "pd": {"label": "tuned PD", "color": ORANGE},
}
PERCENTILES = {"median": 50, "p99": 99, "worst": 100}


def summary(loss: float, final_errors: np.ndarray, history: Sequence[float]) -> dict[str, Any]:
    final = {name: np.percentile(final_errors, share) for name, share in PERCENTILES.items()}
    return {"held_out_loss": loss, "final_error_deg": final, "training_loss": history}


def print_summary(results: Mapping[str, Any]) -> None:
    rows = [
        [line["label"], results[name]["held_out_loss"], *results[name]["final_error_deg"].values()]
        for name, line in LINES.items()
    ]
    print_table(["held-out starts", "loss", "median final error (°)", "99th (°)", "worst (°)"], rows, ".4g")
    row = [*results["pd_gains"], results["devices"], results["processes"]]
    print_table(["PD's kp", "PD's kd", "devices", "processes"], [row], ".3g")


def comparison(results: Mapping[str, Any], errors: Mapping[str, np.ndarray], dt: float, goal: float) -> Figure:
    """Draw the training, then the held-out errors `(steps, starts)` over time and at the end."""
    figure, (training, flight, final) = panels(1, 3)
    steps, starts = errors["mlp"].shape
    times = dt * np.arange(1, steps + 1)
    for name, line in LINES.items():
        training.plot(results[name]["training_loss"], lw=1.2, **line)
        low, median, high = np.percentile(errors[name], [5, 50, 95], axis=1)
        label = f"{line['label']} (held-out loss {results[name]['held_out_loss']:.4f})"
        flight.plot(times, median, **line | {"label": label})
        flight.fill_between(times, low, high, color=line["color"], alpha=0.2, lw=0)
        final.plot(np.sort(errors[name][-1]), 100 * np.arange(1, starts + 1) / starts, **line)
    flight.axhline(goal, color=GREY, ls="--", lw=1, label=f"{goal:g}°")
    final.axvline(goal, color=GREY, ls="--", lw=1)
    training.set(title="Training on one loss; the MLP starts at zero torque", xlabel="Adam step", ylabel="loss")
    training.set_ylim(0)
    flight.set(title=f"{starts:,} held-out starts: median and 5 to 95 %", xlabel="time (s)")
    flight.set(ylabel="pointing error (°)", yscale="log")
    final.set(title=f"The same starts after {times[-1]:g} s", xlabel="pointing error (°)", xscale="log")
    final.set(ylabel="starts within that error (%)")
    figure.legend(handles=flight.get_lines(), loc="outside upper center", ncols=3, frameon=False)
    return figure
