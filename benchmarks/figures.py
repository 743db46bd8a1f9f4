"""The benchmark's figures."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from benchmarks.accuracy import ANGLES
from benchmarks.flights import STRONG, Flights, drone
from benchmarks.speed import Row, lead
from experiments.common.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, panels

COLOURS = {"jquat": BLUE, "jaxlie": ORANGE, "jax.scipy": GREEN, "MJX": RED, "fastquat": PURPLE, "Warp": "black"}
_ZERO, _NAN = 1e-8, 1e17  # where a log axis shows angle 0 and a NaN


def speed(rows: Mapping[str, Row], title: str) -> Figure:
    figure, panel = panels()
    figure.set_size_inches(8, 5)
    for offset, mode, colour in (-0.2, "forward", BLUE), (0.2, "with VJP", ORANGE):
        leads = np.array([lead(row[mode]) if mode in row else np.nan for row in rows.values()])
        bars = panel.barh(np.arange(len(rows)) + offset, leads - 1, 0.38, left=1, color=colour, label=mode)
        panel.bar_label(bars, [f"{x:.1f}×" if x == x else "" for x in leads], padding=3, fontsize=8)
    panel.axvline(1, color=GREY)
    panel.set(xscale="log", xmargin=0.1, xlabel="fastest peer's time / jquat's (right of the line, jquat is faster)")
    panel.xaxis.set_major_formatter("{x:g}×")
    panel.set_yticks(range(len(rows)), list(rows))
    panel.invert_yaxis()
    panel.set_title(title)
    panel.legend()
    return figure


def accuracy(errors: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    figure, grid = panels(2, 4, sharex=True, sharey=True)
    figure.set_size_inches(12, 6)
    angles = np.maximum(ANGLES, _ZERO)
    for row, (function, by_library) in zip(grid, errors.items(), strict=True):
        for order, panel in enumerate(row):
            for n, (name, error) in enumerate(by_library.items()):
                if order >= error.shape[1]:
                    continue
                style = {"color": COLOURS[name], "zorder": 10 - n}
                panel.loglog(angles, np.clip(error[:, order], 0.1, _NAN / 10), lw=1 if n else 2.5, label=name, **style)
                failed = angles[np.isnan(error[:, order])]
                panel.plot(failed * 1.3**n, np.full_like(failed, _NAN), "x", **style)
            panel.axhline(16, color=GREY, ls=":", label="16 eps")
            panel.set_title(
                f"{function}: {['value', '1st', '2nd', '3rd'][order]}{' derivative' * (order > 0)}", size=10
            )
            panel.set_xticks([_ZERO, 1e-6, 1e-4, 1e-2, 1], ["0", "1e-6", "1e-4", "0.01", "1"])
            panel.set_yticks([1, 1e4, 1e8, 1e12, _NAN], ["1", "1e4", "1e8", "1e12", "NaN"])
    figure.supxlabel("angle (rad)")
    figure.supylabel("error in float32 eps")
    grid[0, 0].legend(loc="upper right")
    return figure


def closed_loop(flights: Flights) -> Figure:
    example, ticks = drone(False), np.arange(flights.krpm.shape[1] + 1)
    figure, (above, rotors) = panels(1, 2)
    above.add_patch(Circle(example.OBSTACLE, example.RADIUS, color=RED, alpha=0.3, lw=0, label="obstacle"))
    above.plot(*flights.positions[..., :2].T, color=BLUE, alpha=0.12, lw=1)
    above.plot(*np.array([example.wanted(tick)[:2] for tick in ticks]).T, "k--", lw=1, label="path")
    above.set(title=f"{len(flights.costs)} flights, from above", xlabel="x (m)", ylabel="y (m)")
    above.set_aspect("equal", adjustable="datalim")
    above.legend(loc="upper left", ncols=2)
    for krpm, colour in zip(flights.krpm[0].T, [BLUE, RED, GREEN, ORANGE], strict=True):
        rotors.stairs(krpm, example.DT * ticks, baseline=None, color=colour, lw=1)
    rotors.axhline(STRONG[1], color=GREY, ls="--", label="limit")
    rotors.set(title="The four rotors in the first flight", xlabel="time (s)", ylabel="speed (krpm)")
    rotors.legend(loc="lower right")
    return figure
