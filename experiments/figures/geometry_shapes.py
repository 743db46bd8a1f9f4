"""Plotly traces that move with a slider.

A trace is plotly's own dictionary, plus `moving`: for each attribute that changes, its value in every frame.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import jquat as jq

Trace = dict[str, Any]

# A paper dart: nose along x, wings along y, fin along z.
DART = np.array([[1, 0, 0], [-0.6, 0.55, 0], [-0.35, 0, 0], [-0.6, -0.55, 0], [0.2, 0, 0], [-0.55, 0, 0.45]])
DART_FACES = {"i": [0, 0, 4], "j": [1, 2, 2], "k": [2, 3, 5]}
DART_EDGES = [0, 1, 2, 3, 0, 2, 5, 4]


def trace(points: ArrayLike, **style: Any) -> Trace:
    """Return a trace through `points`, `(N, 2 or 3)` if it stands still and `(frames, N, 2 or 3)` if not."""
    points = np.asarray(points, dtype=float).round(5)
    coordinates = dict(zip("xyz", np.moveaxis(points, -1, 0).tolist(), strict=False))
    kind = "scatter3d" if points.shape[-1] == 3 else "scatter"
    placed = {"moving": coordinates} if points.ndim == 3 else coordinates
    return {"type": kind, "showlegend": "name" in style, **style, **placed}


def pairs(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


def line(points: ArrayLike, color: str, width: float = 2, dash: str = "solid", **style: Any) -> Trace:
    return trace(points, mode="lines", line={"color": color, "width": width, "dash": dash}, **style)


def dots(points: ArrayLike, color: str, size: float = 10, symbol: str = "circle", **style: Any) -> Trace:
    return trace(points, mode="markers", marker={"color": color, "size": size, "symbol": symbol}, **style)


def label(point: np.ndarray, text: str, color: str) -> Trace:
    font = {"color": color, "size": 15}
    return trace(point[..., None, :], mode="text", text=[text], textfont=font, textposition="middle center")


def curve(x: np.ndarray, y: np.ndarray, color: str, dash: str = "solid", **style: Any) -> list[Trace]:
    """Return a curve with a point for each frame, and a dot on the current one."""
    return [line(pairs(x, y), color, dash=dash, **style), dots(pairs(x, y)[:, None], color)]


def spoke(tip: np.ndarray) -> np.ndarray:
    return np.stack([np.zeros_like(tip), tip], axis=-2)


def arrow(tip: np.ndarray, text: str, color: str, at: ArrayLike = 0) -> list[Trace]:
    side = np.cross(tip, [0.6, 0.55, 0.58])  # any direction that no arrow takes
    side /= np.linalg.norm(side, axis=-1, keepdims=True) + 1e-12  # a product's arrow shrinks to nothing
    sides = np.cross(tip, side), np.linalg.norm(tip, axis=-1, keepdims=True) * side
    head = [point for s in sides for point in (0.9 * tip + 0.03 * s, 0.9 * tip - 0.03 * s, tip)]
    return [
        line(np.stack([0 * tip, tip, *head], axis=-2) + at, color, 7),
        label(1.13 * tip + at, text, color),
    ]


def turned(q: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return `points` as each frame's attitude places them."""
    return points @ np.asarray(jq.to_matrix(q)).mT


def outline(q: np.ndarray, color: str, at: ArrayLike = 0, width: float = 5, **style: Any) -> Trace:
    return line(turned(q, DART[DART_EDGES]) + at, color, width, **style)


def body(q: np.ndarray, color: str, at: ArrayLike = 0, **style: Any) -> list[Trace]:
    skin = trace(turned(q, DART) + at, type="mesh3d", color=color, opacity=0.45, **DART_FACES)
    return [skin, outline(q, color, at, width=3, **style)]


def circle(first: np.ndarray, second: np.ndarray, angle: ArrayLike = 2 * np.pi) -> np.ndarray:
    """Return the arc from `first` towards `second`, or one for each frame's `angle`."""
    phase = np.multiply.outer(angle, np.linspace(0, 1, 49))[..., None]
    return np.cos(phase) * first + np.sin(phase) * second


def view(*traces: Trace, eye: ArrayLike, reach: tuple[float, ...] = (1.5, 1.5, 1.5)) -> Trace:
    """Return a 3-D plot. Its box is fixed, so that nothing is rescaled while the slider moves."""
    scene: dict[str, Any] = {
        "aspectmode": "manual",
        "aspectratio": dict(zip("xyz", reach, strict=True)),
        "camera": {"eye": dict(zip("xyz", np.asarray(eye).tolist(), strict=True))},
        "dragmode": "orbit",  # a turntable ignores drags for 0.5 s after each redraw, so throughout Play
        "hovermode": False,
    }
    for axis, size in zip("xyz", reach, strict=True):
        scene[f"{axis}axis"] = {"visible": False, "range": [-size, size]}
    margin = dict.fromkeys("lrtb", 0)
    legend = {"x": 0, "y": 1, "bgcolor": "rgba(0,0,0,0)"}  # on a phone it overlaps the scene
    return {"traces": traces, "layout": {"scene": scene, "margin": margin, "legend": legend}}


def extent(traces: tuple[Trace, ...], axis: str) -> list[float]:
    values = np.concatenate([np.ravel(t.get("moving", t)[axis]) for t in traces])
    margin = 0.05 * np.ptp(values)
    return [values.min() - margin, values.max() + margin]


def chart(x: str, y: str, *traces: Trace, xaxis: Trace | None = None, yaxis: Trace | None = None) -> Trace:
    """Return a 2-D plot whose axes hold every frame."""
    layout: dict[str, Any] = {
        "margin": {"l": 55, "r": 10, "t": 30, "b": 45},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
        "dragmode": False,
    }
    for axis, title, options in (("x", x, xaxis), ("y", y, yaxis)):
        fixed = {"title": {"text": title}, "range": extent(traces, axis), "zerolinecolor": "#bbb"}
        layout[f"{axis}axis"] = fixed | (options or {})
    return {"traces": traces, "layout": layout}
