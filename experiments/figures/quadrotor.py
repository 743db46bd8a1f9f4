"""The figure and the table of the quadrotor's flights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import jquat as jq
from experiments.common.report import print_table
from experiments.common.style import BLUE, GREEN, GREY, ORANGE, RED, panels

SHOWN = 6  # recoveries with their axes


def print_summary(results: Mapping[str, Any]) -> None:
    recoveries, flip = results["recoveries"], results["flip"]
    scores = {"iterations": "iterations", "miss_m": "miss (m)", "miss_deg": "miss (°)"}
    rows = [[name, np.median(recoveries[key]), np.max(recoveries[key])] for key, name in scores.items()]
    print_table(["recoveries", "median", "largest"], rows, ".3g")
    count = len(recoveries["iterations"])
    print(f"{results['successes']} of {count} end within 5 cm and 2°, and {recoveries['converged'].sum()} converged.")
    print(f"The flip turns {flip['turn_deg']:.0f}° in 0.4 s, by up to {flip['largest_step_rad']:.2f} rad a step.")
    print(f"One iteration of all {count + 1} problems takes {1000 * results['seconds_per_iteration']:.0f} ms.")


def paths(states: Any, flip_thrusts: Any, flip: np.ndarray, dt: float, max_thrust: float) -> Figure:
    """Draw the recoveries and the flip, which is the last of `states`."""
    figure, ((space, errors), (side, thrusts)) = panels(2, 2)
    space.remove()
    space = figure.add_subplot(2, 2, 1, projection="3d")
    for path in states[1 : min(SHOWN + 1, len(states) - 1)]:
        space.plot(*path[:, :3].T, color=GREY, lw=1)
        _draw_axes(space, path[:16:3], 0.2)
    space.scatter(0, 0, 0, color="black")
    space.set(title="Six recoveries, with the body's z axis in blue", xlabel="x (m)", ylabel="y (m)")
    space.set_aspect("equal")
    space.locator_params(nbins=4)

    times = dt * np.arange(states.shape[1])
    errors.plot(times, np.degrees(jq.angle(states[:-1, :, 3:7])).T, color=BLUE, alpha=0.25, lw=1)
    errors.set(title=f"All {len(states) - 1} recoveries", xlabel="time (s)", ylabel="angle from hover (°)")

    # The flip nearly stands still in space, so time spreads it out.
    unrolled = np.c_[times, states[-1, :, 2], states[-1, :, 3:]]
    side.plot(*unrolled[:30, :2].T, color=GREY, lw=1)
    for axis, color, ends in (1, GREEN, [-0.02, 0.02]), (2, BLUE, [0, 0.05]):
        directions = np.asarray(jq.rotate(states[-1, :30, 3:7], np.eye(3)[axis]))[:, 1:]
        side.plot(*(unrolled[:30, :2, None] + directions[..., None] * ends).transpose(1, 2, 0), color=color)
    side.set(title="The flip, with the thrust's direction in blue", xlabel="time (s)", ylabel="height (m)")
    side.set_aspect("equal", adjustable="datalim")

    for rotor, color in enumerate([BLUE, RED, GREEN, ORANGE]):
        thrusts.stairs(flip_thrusts[:, rotor], times, baseline=None, color=color, label=f"rotor {rotor + 1}")
    thrusts.axvspan(*times[flip[[0, -1]]], color=GREY, alpha=0.15, label="the flip")
    thrusts.axhline(max_thrust, color=GREY, ls="--", label="limit")
    thrusts.set(title="Thrusts for the flip", xlabel="time (s)", ylabel="thrust (N)")
    thrusts.legend(loc="center right", bbox_to_anchor=(1, 0.62))
    return figure


def _draw_axes(panel: Any, states: np.ndarray, length: float) -> None:
    for axis, color in zip(np.eye(3), [RED, GREEN, BLUE], strict=True):
        directions = length * np.asarray(jq.rotate(states[:, 3:7], axis))
        panel.quiver(*states[:, :3].T, *directions.T, color=color, arrow_length_ratio=0, lw=1)
