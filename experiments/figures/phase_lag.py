"""The phase-lag experiment's figures. Points are measured; the closed forms are drawn as lines over them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from jax import Array
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

import jquat as jq
from experiments.common.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, panels

ByMethod = Mapping[str, Mapping[str, Any]]

LOOKS = {
    "exp": {"label": "exponential step", "color": BLUE, "marker": "s"},
    "normalized_euler": {"label": "normalised Euler", "color": RED, "marker": "o"},
    "midpoint": {"label": "midpoint", "color": GREEN, "marker": "^"},
    "rkmk4": {"label": "RKMK4", "color": PURPLE, "marker": "D"},
    "samples": {"label": "integrate_samples", "color": ORANGE, "marker": "v"},
}
CLOSED_FORM: dict[str, Any] = {"color": "black", "linewidth": 1, "zorder": 3}


def euler_turn(turn: Any) -> Any:
    """Return how far normalised Euler turns when asked for `turn`."""
    return 2 * np.arctan(turn / 2)


def euler_request(turn: Any) -> Any:
    """Return what normalised Euler must be asked for to turn by `turn`."""
    return 2 * np.tan(turn / 2)


def _points(panel: Axes, x: Any, y: Any, look: Mapping[str, Any], **options: Any) -> None:
    stride = 1 + len(x) // 40  # More markers than this merge into a band.
    panel.plot(x[::stride], y[::stride], **{"linestyle": "none", "markersize": 5, **look, **options})


def plot_spin(file: Path, rate: float, dt: float, norms: Any, runs: ByMethod, curves: ByMethod) -> None:
    figure, ((growth, lag), (loss, replay)) = panels(2, 2)
    turn = abs(rate * dt)
    steps = np.arange(len(curves["exp"]["lag"]))
    figure.suptitle(f"A spin at {rate:g} rad/s in steps of {dt:g} s (θ = {turn:.6g} rad per step)")

    shown = steps[: len(norms)]
    _points(growth, shown, norms, {"label": "raw Euler", "color": GREY, "marker": "o"})
    growth.plot(shown, (1 + turn**2 / 4) ** (shown / 2), label=r"$(1 + θ^2/4)^{n/2}$", **CLOSED_FORM)
    growth.set(title="1. Raw Euler's quaternion grows", xlabel="step n", ylabel="norm of q")
    growth.set_yscale("log" if norms[-1] > 100 else "linear")

    for method, run in runs.items():
        look, curve = LOOKS[method], curves[method]
        _points(lag, steps, curve["lag"], look)
        # A loss of exactly zero has no logarithm, so everything below rounding is drawn at that level.
        floor = (np.finfo(float).eps * (turn or 1)) ** 2
        loss.semilogy(np.maximum(curve["loss"], floor), markersize=5, **look)
        label = f"{look['label']}'s fit: {run['fitted_rate']:.7g} rad/s"
        _points(replay, steps, curve["replay_lead"], look, label=label)

    lag.plot(steps, steps * (turn - euler_turn(turn)), label="n (θ − 2 atan(θ/2))", **CLOSED_FORM)
    lag.set(title="2. Normalised, it falls behind", xlabel="step n", ylabel="lag at the true rate (rad)")
    loss.set(title="3. Both fits reach zero loss, to rounding", xlabel="L-BFGS iteration", ylabel="loss (rad²)")
    replay.plot(steps, steps * (euler_request(turn) - turn), label="n (2 tan(θ/2) − θ)", **CLOSED_FORM)
    replay.set(title="4. But Euler's fitted rate is too high", xlabel="step n")
    replay.set_ylabel("lead when replayed exactly (rad)")
    for panel in figure.axes:
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        panel.legend(fontsize=9)
    figure.savefig(file)


def plot_step_size(file: Path, sweep: ByMethod) -> None:
    figure, (lag, bias) = panels(1, 2)
    for method, run in sweep.items():
        _points(lag, run["turn_per_step"], run["relative_lag"], LOOKS[method])
        _points(bias, run["turn_per_step"], run["relative_bias"], LOOKS[method])
    turns = np.linspace(1e-3, sweep["exp"]["turn_per_step"][-1], 200)
    lag.plot(turns, 1 - euler_turn(turns) / turns, label="1 − 2 atan(θ/2) / θ", **CLOSED_FORM)
    bias.plot(turns, euler_request(turns) / turns - 1, label="2 tan(θ/2) / θ − 1", **CLOSED_FORM)
    lag.set(title="Euler's lag grows with the step", ylabel="lag, as a share of the angle turned")
    bias.set(title="So does the bias of its fitted rate", ylabel="excess over the true rate")
    for panel in (lag, bias):
        panel.set_xlabel("turn per step, θ = rate × dt (rad)")
        panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        panel.legend(fontsize=9)
    figure.savefig(file)


def plot_coning(file: Path, runs: ByMethod, curves: ByMethod) -> None:
    figure, (rates, orders) = panels(1, 2)
    figure.set_figheight(4.2)
    for method, run in runs.items():
        curve = curves[method]
        # Methods of one order nearly coincide; hollow markers of two sizes keep both in sight.
        size = 9 if method in ("normalized_euler", "rkmk4") else 5
        look = {**LOOKS[method], "markerfacecolor": "none", "markersize": size, "linewidth": 1}
        rates.plot(curve["time"], curve["coarsest_fit"][:, 0], markevery=20, **{**look, "label": None})
        label = f"{look['label']}: order {run['order']:.2f}"
        orders.loglog(run["dt"], run["rate_error"], **{**look, "label": label})
    rates.plot(curve["time"], curve["true"][:, 0], "--", label="true rate", **CLOSED_FORM)
    rates.set(xlabel="time (s)", ylabel="body rate about x (rad/s)")
    rates.set_title(f"First-order fits run early (coning, dt = 1/{1 / run['dt'][0]:g} s)")
    orders.set(title="The fit's error shows each integrator's order", xlabel="dt (s)")
    orders.set_ylabel("RMS error of the fitted rate (rad/s)")
    orders.set_xticks(run["dt"], [f"1/{1 / dt:g}" for dt in run["dt"]])
    orders.set_xticks([], minor=True)
    figure.legend(loc="outside lower center", ncols=3, fontsize=9, frameon=False)
    figure.savefig(file)


# A dart that points along the body's x axis. It is convex, so hiding its back faces is enough to draw it.
DART = np.array([[1, 0, 0], [-0.5, 0.42, 0], [-0.5, -0.42, 0], [-0.3, 0, 0.3]])
DART_FACES = np.array([[0, 1, 3], [0, 3, 2], [1, 2, 3], [0, 2, 1]])
ELEVATION = np.radians(50)
CAMERA = np.array(  # Rows: the screen's right, its up, and towards the viewer.
    [[1, 0, 0], [0, np.sin(ELEVATION), np.cos(ELEVATION)], [0, -np.cos(ELEVATION), np.sin(ELEVATION)]]
)
LIGHT = np.array([-0.48, 0.6, 0.64])
ANIMATED_STEPS, FRAMES = 30, 76


def _dart_corners(path: Array, instants: np.ndarray) -> np.ndarray:
    """Return the dart's corners as the camera sees them, `(instants, 4, 3)`, at fractional steps."""
    attitudes = jq.interpolate(np.arange(len(path)), path, instants)
    return np.asarray(jq.rotate(attitudes[:, None], DART)) @ CAMERA.T


def _pose_dart(dart: PolyCollection, corners: np.ndarray, color: str) -> None:
    faces = corners[DART_FACES]
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    visible = normals[:, 2] > 0
    dart.set_verts(list(faces[visible, :, :2]))
    dart.set_facecolor([(0.75 + 0.25 * normal @ LIGHT) * np.array(to_rgb(color)) for normal in normals[visible]])


def animate(file: Path, exact: Array, lagging: Array, lags: np.ndarray, dt: float) -> None:
    """Write a GIF of the exact body beside the lagging one, over the first `ANIMATED_STEPS` steps."""
    steps = min(len(exact) - 1, ANIMATED_STEPS)
    instants = np.linspace(0, steps, FRAMES)
    true_corners, late_corners = (_dart_corners(path[: steps + 1], instants) for path in (exact, lagging))

    figure = Figure(figsize=(6.4, 3), dpi=90)
    canvas = FigureCanvasAgg(figure)
    figure.subplots_adjust(left=0.02, right=0.98, bottom=0.12, top=0.88, wspace=0.05)
    left, right = figure.subplots(1, 2)
    around = np.linspace(0, 2 * np.pi, 100)
    for panel, title in ((left, "Exact motion"), (right, "Normalised Euler, same rate")):
        panel.plot(np.cos(around), np.sin(around) * np.sin(ELEVATION), color="#BBBBBB", linewidth=1, zorder=0)
        panel.set(title=title, xlim=(-1.1, 1.1), ylim=(-0.85, 0.85), aspect="equal")
        panel.axis("off")
    true_dart, ghost, late_dart = (PolyCollection([], edgecolor="white", linewidth=0.6) for _ in range(3))
    ghost.set_alpha(0.25)
    left.add_collection(true_dart)
    right.add_collection(ghost)
    right.add_collection(late_dart)
    clock = figure.text(0.255, 0.04, "", ha="center", fontsize=12)
    readout = figure.text(0.745, 0.04, "", ha="center", fontsize=12, color=RED)

    frames = []
    for instant, true, late in zip(instants, true_corners, late_corners, strict=True):
        _pose_dart(true_dart, true, BLUE)
        _pose_dart(ghost, true, BLUE)
        _pose_dart(late_dart, late, RED)
        clock.set_text(f"t = {instant * dt:#.3g} s")
        readout.set_text(f"{np.degrees(np.interp(instant, np.arange(len(lags)), lags)):z.1f}° behind")
        canvas.draw()
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))

    # With one palette for all frames, the file stores only what moves.
    sample = np.vstack([np.asarray(frame) for frame in frames[::8]])
    palette = Image.fromarray(sample).quantize(64, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(file, save_all=True, append_images=rest, duration=[80] * (FRAMES - 1) + [1500], loop=0)
