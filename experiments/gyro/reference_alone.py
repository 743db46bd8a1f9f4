"""Glitches and jumps in a reference, found without a gyroscope: its own median rate stands in for one."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import median_filter

import jquat as jq
from experiments.gyro.glitches import NEIGHBOURS, SMALLEST_GLITCH, stands_out
from experiments.gyro.windows import stretch_of

RATE_STEPS = NEIGHBOURS + 2  # A run of 4 glitches spoils 5 steps, which this many outvote.
# A step is a jump if both its neighbours' rates miss it by this angle, and by this many times the usual miss.
SMALLEST_JUMP, JUMP_RATIO, NEARBY_STEPS = np.radians(5), 20, 101


def find_glitches(times: np.ndarray, attitudes: np.ndarray) -> np.ndarray:
    """Return which of the valid `attitudes` (M, 4) their neighbours contradict."""
    if len(times) <= RATE_STEPS:
        return np.zeros(len(times), bool)
    medians = np.median(np.lib.stride_tricks.sliding_window_view(_rates(times, attitudes), RATE_STEPS, 0), axis=-1)
    rates = np.pad(medians, ((RATE_STEPS // 2,) * 2, (0, 0)), mode="edge")
    path = jq.integrate(jq.identity(), rates, np.diff(times))
    suspect = stands_out(np.asarray(jq.relative(attitudes, path, frame="world")), np.zeros(len(times)))
    # A median flattens the rate's peaks, so clear the suspects that lie on a curve through the other rows.
    curve = CubicSpline(times[~suspect], jq.unflip(attitudes[~suspect]))
    return suspect & ~np.asarray(jq.distance(curve(times), attitudes) <= SMALLEST_GLITCH)


def check_continuous(times: np.ndarray, attitudes: np.ndarray) -> None:
    """Exit if attitudes without glitches still jump: a spline would turn the jump into a rate."""
    if len(times) <= RATE_STEPS:
        return
    rates = np.pad(_rates(times, attitudes), ((1, 1), (0, 0)), mode="reflect")
    changes = np.linalg.norm(np.diff(rates, axis=0), axis=1)
    misses = np.minimum(changes[:-1], changes[1:]) * np.diff(times)
    usual = median_filter(misses, min(NEARBY_STEPS, len(misses)), mode="mirror")
    across_gap = np.diff(stretch_of(times, times)) > 0
    if (jumps := times[1:][(misses > np.maximum(SMALLEST_JUMP, JUMP_RATIO * usual)) & ~across_gap]).size:
        raise SystemExit(
            f"error: the reference jumps, first near {jumps[0]:.2f} s; set its wrong rows to nan, "
            "or cut the file there if it was reset"
        )


def _rates(times: np.ndarray, attitudes: np.ndarray) -> np.ndarray:
    return np.asarray(jq.minus(attitudes[1:], attitudes[:-1])) / np.diff(times)[:, None]
