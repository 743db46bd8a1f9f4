"""Glitches and jumps in a reference, found without a gyroscope: its own median rate stands in for one."""

import numpy as np
from scipy.interpolate import CubicSpline, make_interp_spline
from scipy.ndimage import binary_erosion, median_filter

import jquat as jq
from experiments.gyro.glitches import NEIGHBOURS, SMALLEST_GLITCH, stands_out
from experiments.gyro.windows import stretch_of

RATE_STEPS = NEIGHBOURS + 2  # A run of 4 glitches spoils 5 steps, which this many outvote.
# In fast motion a true row misses the curve through the others by up to this many times the usual change of
# turn from one step to the next. At 3, a tenth of the cuts of BROAD lose an end row. At 6, more glitches of 1° pass.
MOST_CHANGES = 4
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
    # A median flattens the rate's peaks and lags at the ends, so clear the suspects that the other rows predict.
    # A prediction is good for one step, so a run of suspects is cleared from its edges inwards.
    while (edges := suspect & ~binary_erosion(suspect, border_value=1)).any():
        if not (cleared := edges & _predicted(times, attitudes, ~suspect)).any():
            break
        suspect &= ~cleared
    return suspect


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


def _predicted(times: np.ndarray, attitudes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return which attitudes are as near to a curve through the `known` ones as the motion there allows."""
    t, q = times[known], np.asarray(jq.unflip(jq.normalize(attitudes[known])))
    # The cubic follows peaks, and the line amplifies less noise beyond an end.
    curves = CubicSpline(t, q), make_interp_spline(t, q, k=1)
    miss = np.min([jq.distance(curve(times), attitudes) for curve in curves], axis=0)
    changes = np.linalg.norm(np.diff(_rates(t, q), axis=0), axis=1) * np.median(np.diff(times))
    usual = np.interp(times, t[1:-1], median_filter(changes, NEIGHBOURS, mode="mirror"))
    return miss <= np.maximum(MOST_CHANGES * usual, SMALLEST_GLITCH)


def _rates(times: np.ndarray, attitudes: np.ndarray) -> np.ndarray:
    return np.asarray(jq.minus(attitudes[1:], attitudes[:-1])) / np.diff(times)[:, None]
