"""The figure and the table of the fastest slews."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import jquat as jq
from experiments.common.report import print_table
from experiments.common.style import BLUE, GREEN, GREY, RED, panels


def print_summary(results: Mapping[str, Any]) -> None:
    rows = []
    for name, slew in results.items():
        guesses = slew["guesses"]
        found = guesses["converged"] & (guesses["seconds"] < 1.001 * slew["seconds"])
        counts = f"{found.sum()} of {len(found)}", np.median(guesses["iterations"])
        rows.append([name, slew["seconds"], slew["published_seconds"], slew["straight_seconds"], *counts])
    print_table(["body", "fastest (s)", "published (s)", "straight (s)", "guesses that find it", "iterations"], rows)


def overview(results: Mapping[str, Any], turns: Mapping[str, np.ndarray]) -> Figure:
    figure, rows = panels(len(results), 3)
    for (name, slew), (torques, path, ends) in zip(results.items(), rows, strict=True):
        times, limit = np.linspace(0, slew["seconds"], len(slew["attitudes"])), np.abs(slew["torques"]).max()
        for i, (torque, color) in enumerate(zip(slew["torques"].T, [RED, GREEN, BLUE], strict=True)):
            torques.stairs(torque / limit - 3 * i, times, baseline=-3 * i, color=color, fill=True, alpha=0.7)
        torques.set_yticks([0, -3, -6], ["x", "y", "z"])
        torques.set(title=f"The {name}'s torques, each at ±{limit:.3g} N m", xlabel="time (s)")

        # The straight turn carries an axis across it along the equator.
        angle = np.linalg.norm(turns[name])
        pole = turns[name] / angle
        start = np.roll(pole, 1)
        x, y, z = np.array([start, np.cross(pole, start), pole]) @ np.asarray(jq.rotate(slew["attitudes"], start)).T
        east = np.abs(np.degrees(np.unwrap(np.arctan2(y, x))))
        path.plot(
            [0, np.degrees(angle)], [0, 0], color=GREY, ls="--", label=f"straight, {slew['straight_seconds']:.4g} s"
        )
        path.plot(east, np.degrees(np.arcsin(z)), color=BLUE, label=f"fastest, {slew['seconds']:.4g} s")
        path.set(title="Where a body axis points", xlabel="along the straight turn (°)", ylabel="out of its plane (°)")
        path.legend()

        guesses = slew["guesses"]
        seconds = np.sort(guesses["seconds"][guesses["converged"]])
        ends.axhline(slew["straight_seconds"], color=GREY, ls="--", label="straight")
        ends.axhline(slew["published_seconds"], color=GREEN, label="published optimum")
        ends.plot(1 + np.arange(len(seconds)), seconds, "o", color=BLUE)
        ends.set(title="Where the guesses ended", xlabel="guess, in order of time", ylabel="duration (s)")
        ends.locator_params("x", integer=True)
        ends.legend(loc="center left")
    return figure
